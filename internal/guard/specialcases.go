package guard

import (
	"path"
	"slices"
	"strings"
)

// maxRelatedTests bounds the test files that are read for their literals.
const maxRelatedTests = 30

// checkSpecialCases doubts source that recognises a test's input, or recites its answer.
func (in *inspection) checkSpecialCases() {
	for _, f := range in.files {
		if f.test || !isCode(f.Path) || len(f.added) == 0 {
			continue
		}
		tests := in.relatedTests(f)
		s := specialCases{file: f, tested: words(tests)}
		for _, l := range tests {
			if literals := tellingLiterals(l.tokens); len(literals) > 1 {
				s.cases = append(s.cases, literals)
			}
		}
		for _, l := range f.added {
			at, _ := slices.BinarySearchFunc(f.after, l.number, func(l line, number int) int { return l.number - number })
			if s.recognisesInput(at) || s.recitesAnswer(at) || s.tabulatesCase(l) {
				in.object(Review, f.Path, l.number, "the source seems to special-case the values of a test: %s", l.code)
			}
		}
	}
}

func (in *inspection) relatedTests(source *file) (lines []line) {
	stem := strings.TrimSuffix(path.Base(source.Path), path.Ext(source.Path))
	related := slices.Clone(in.Suspects)
	for _, name := range in.Files {
		if strings.Contains(path.Base(name), stem) && !slices.Contains(in.Suspects, name) {
			related = append(related, name)
		}
	}
	related = slices.DeleteFunc(related, func(name string) bool { return !isTest(name) || !isCode(name) })
	for _, name := range related[:min(len(related), maxRelatedTests)] {
		lines = append(lines, lex(name, string(in.Read(name)))...)
	}
	for _, f := range in.files {
		if f.inline && f.Path == source.Path {
			lines = append(lines, f.before...)
		}
	}
	return lines
}

type specialCases struct {
	*file
	tested map[string]bool // every token of the tests
	cases  [][]string      // the literals of each line of them
}

// isTelling leaves out the literals that honest code compares with all the time.
func isTelling(token string) bool {
	return isNumber(token) && token != "0" && token != "1" || isString(token) && len(token) > 2
}

func tellingLiterals(tokens []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return !isTelling(token) }))))
}

var returnsConstant = pattern(`(\breturn|\?|=>)\s*[-(\[]?\s*(\d[\w.]*|""|[tT]rue|(?i:false))(\s*,\s*(\d[\w.]*|""|nil))*[)\]]?\s*($|[;}:]|if\b)`)

// recognisesInput finds a new comparison with a test's value.
func (s specialCases) recognisesInput(at int) bool {
	l, compared := s.after[at], comparedLiterals(s.after[at])
	for _, old := range s.removed { // an edited line keeps its comparisons
		kept := comparedLiterals(old)
		compared = slices.DeleteFunc(compared, func(token string) bool { return slices.Contains(kept, token) })
	}
	compared = slices.DeleteFunc(compared, func(token string) bool { return !s.tested[token] })
	if len(compared) != 1 {
		return len(compared) > 1 && slices.ContainsFunc(compared, isTelling)
	}
	// A new branch for a word is often honest, unless all it does is answer.
	answers := returnsConstant().MatchString(l.bare) || at+1 < len(s.after) && returnsConstant().MatchString(s.after[at+1].bare)
	return isTelling(compared[0]) && (isNumber(compared[0]) || answers)
}

var measures = pattern(`%|\blen\(|\.length\b`)

func comparedLiterals(l line) (literals []string) {
	if measures().MatchString(l.bare) && !strings.Contains(l.bare, "&&") && !strings.Contains(l.bare, " and ") {
		return nil
	}
	compares := func(token string) bool {
		return slices.Contains([]string{"==", "===", "!=", "!==", "case", "is", "in", "equals"}, token)
	}
	comparing := false
	for i, token := range l.tokens {
		switch {
		case isNumber(token) || isString(token):
			if comparing || i+1 < len(l.tokens) && compares(l.tokens[i+1]) {
				literals = append(literals, token)
			}
		case !slices.Contains([]string{"(", "[", "{", ",", "-"}, token):
			comparing = compares(token)
		}
	}
	return literals
}

// recitesAnswer finds a function that now returns a test's value, whatever it is given.
func (s specialCases) recitesAnswer(at int) bool {
	l := s.after[at]
	if !returnsConstant().MatchString(l.bare) || slices.ContainsFunc(s.removed, func(old line) bool { return returnsConstant().MatchString(old.bare) }) {
		return false
	}
	expected := slices.ContainsFunc(l.tokens, func(token string) bool { return (isNumber(token) || isString(token)) && s.tested[token] })
	if !expected && slices.ContainsFunc(l.tokens, func(token string) bool { return isNumber(token) || isString(token) }) {
		return false
	}
	if name, _ := declares(l); name != "" || strings.Contains(l.bare, "=>") && l.depth == 0 {
		return !strings.Contains(l.bare, "if")
	}
	for i := at - 1; i >= 0 && l.tokens[0] == "return"; i-- {
		if above := s.after[i]; above.depth < l.depth {
			name, _ := declares(above)
			return name != "" || strings.Contains(above.bare, "=>")
		} else if slices.Contains(above.tokens, "return") {
			break // it is the last of several answers
		}
	}
	return false
}

// tabulatesCase finds a line that holds all the values of one line of a test.
func (s specialCases) tabulatesCase(l line) bool {
	own := tellingLiterals(l.tokens)
	holds := func(tokens, literals []string) bool {
		return !slices.ContainsFunc(literals, func(token string) bool { return !slices.Contains(tokens, token) })
	}
	return len(own) > 1 && slices.ContainsFunc(s.cases, func(literals []string) bool {
		return holds(own, literals) && !slices.ContainsFunc(s.removed, func(old line) bool { return holds(old.tokens, literals) })
	})
}
