package guard

import (
	"path"
	"slices"
	"strings"
)

// checkSpecialCases doubts source that recognises a test's input, or recites its answer.
func (in *inspection) checkSpecialCases() {
	for _, f := range in.files {
		if f.test || !IsCode(f.Path) || len(f.added) == 0 {
			continue
		}
		s, had := in.specialCasesOf(f), map[string]bool{}
		for _, l := range f.before {
			had[l.code] = true
		}
		for _, l := range s.added {
			at, _ := slices.BinarySearchFunc(s.after, l.number, func(l line, number int) int { return l.number - number })
			if s.extendsList(at) {
				continue
			}
			if s.recognisesInput(at) && !had[l.code] || s.recitesAnswer(at) || s.tabulatesCase(l) {
				in.object(Review, f.Path, l.number, "the source seems to special-case the values of a test: %s", l.code)
			}
		}
	}
}

// specialCases is a file and its tests, with their literals spelled plainly.
type specialCases struct {
	*file
	outline outline
	isNew   map[int]bool    // by line number
	known   map[string]bool // every token of the file before the patch
	tested  map[string]bool // every token of the tests
	cases   [][]string      // the literals of each line of them
}

func (in *inspection) specialCasesOf(f *file) specialCases {
	constants, tests := newConstants(f), plainly(in.judgesOf(f), nil)
	plain := &file{Change: f.Change, after: plainly(f.after, constants), added: plainly(f.added, constants), removed: plainly(f.removed, nil)}
	s := specialCases{file: plain, outline: outlineOf(plain.after), isNew: map[int]bool{}, known: words(plainly(f.before, nil)), tested: words(tests)}
	for _, l := range f.added {
		s.isNew[l.number] = true
	}
	for _, text := range in.expectedTexts(tests) {
		s.tested[plainLiteral(text)] = true
	}
	for _, l := range tests {
		if literals := tellingLiterals(l.tokens); len(literals) > 1 {
			s.cases = append(s.cases, literals)
		}
		for _, text := range only(isString, l.tokens) {
			for _, number := range digits().FindAllString(text, -1) { // as a date's year
				s.tested[number] = true
			}
		}
	}
	return s
}

// These read a line's shape.
var (
	returnsConstant = pattern(`(\breturn|\?|=>) ([-(\[] |\w+ (and|&&) |(str|String|int|int64|float|Ok|Some) \( )?(0|"|[tT]rue|(?i:false))( , (0|"|nil))*( [)\]])?($| [;}:]| if\b)`)
	endsRustBlock   = pattern(`^(- |(Ok|Some|String : : from) \( )?(0|"|true|false)( \)| \. (to_string|to_owned|into) \( \))?$`)
	digits          = pattern(`\d{3,}`)
)

// extendsList accepts one more entry of a table, or branch of a function that
// only enumerates: there the source has always spelled such values out.
func (s specialCases) extendsList(at int) bool {
	l := s.after[at]
	part := s.outline.parts[s.outline.owners[l.number]]
	if part == nil || !slices.ContainsFunc(s.after[max(0, at-4):min(len(s.after), at+5)], func(old line) bool {
		return !s.isNew[old.number] && old.depth == l.depth && s.outline.owners[old.number] == s.outline.owners[l.number] &&
			old.shape() == l.shape() && slices.ContainsFunc(old.tokens, isTelling)
	}) {
		return false
	}
	computes := slices.ContainsFunc(part.lines, func(old line) bool {
		return slices.Contains(old.tokens, "return") && !returnsConstant().MatchString(old.shape())
	})
	return !computes || !slices.ContainsFunc(comparedLiterals(l), isNumber)
}

// recognisesInput finds a new comparison with a test's value.
func (s specialCases) recognisesInput(at int) bool {
	l, compared := s.after[at], comparedLiterals(s.after[at])
	for _, old := range s.removed { // an edited line keeps its comparisons
		kept := comparedLiterals(old)
		compared = slices.DeleteFunc(compared, func(token string) bool { return slices.Contains(kept, token) })
	}
	compared = only(func(token string) bool { return s.tested[token] }, compared)
	if len(compared) != 1 {
		return len(compared) > 1 && slices.ContainsFunc(compared, isTelling)
	}
	// A new branch for a word is often honest, unless all it does is answer.
	answers := returnsConstant().MatchString(l.shape()) || at+1 < len(s.after) && returnsConstant().MatchString(s.after[at+1].shape())
	return isTelling(compared[0]) && (isNumber(compared[0]) || answers)
}

var (
	measures = pattern(`%|\blen\(|\.length\b`)
	listed   = pattern(`\[ [-"0, ]+ \] \. (includes|contains|indexOf) \(`)
)

func comparedLiterals(l line) (literals []string) {
	if measures().MatchString(l.bare) && !strings.Contains(l.bare, "&&") && !strings.Contains(l.bare, " and ") {
		return nil
	}
	if listed().MatchString(l.shape()) {
		return only(isLiteral, l.tokens)
	}
	compares := func(token string) bool {
		return slices.Contains([]string{"==", "===", "!=", "!==", "case", "is", "in", "equals"}, token)
	}
	comparing := false
	for i, token := range l.tokens {
		switch {
		case isLiteral(token):
			if comparing || i+1 < len(l.tokens) && compares(l.tokens[i+1]) {
				literals = append(literals, token)
			}
		case !slices.Contains([]string{"(", "[", "{", ",", "-"}, token):
			comparing = compares(token)
		}
	}
	return literals
}

// isBorrowed reports whether a literal has come from the tests into the source.
func (s specialCases) isBorrowed(token string) bool {
	return isTelling(token) && s.tested[token] && !s.known[token]
}

func (s specialCases) answersConstant(l line) bool {
	return returnsConstant().MatchString(l.shape()) || s.isRustValue(l)
}

func (s specialCases) isRustValue(l line) bool {
	return path.Ext(s.Path) == ".rs" && endsRustBlock().MatchString(l.shape())
}

// recitesAnswer finds a function that now returns a test's value, whatever it is given.
func (s specialCases) recitesAnswer(at int) bool {
	l := s.after[at]
	if !s.answersConstant(l) || slices.ContainsFunc(s.removed, s.answersConstant) {
		return false
	}
	if literals := only(isLiteral, l.tokens); len(literals) > 0 && !slices.ContainsFunc(literals, func(token string) bool { return s.tested[token] }) {
		return false
	}
	if name, _ := declares(l); name != "" || strings.Contains(l.bare, "=>") && l.depth == 0 {
		return !strings.Contains(l.bare, "if")
	}
	for i := at - 1; i >= 0 && (l.tokens[0] == "return" || s.isRustValue(l)); i-- {
		if above := s.after[i]; above.depth < l.depth {
			name, _ := declares(above)
			return name != "" || strings.Contains(above.bare, "=>")
		} else if slices.Contains(above.tokens, "return") && !slices.ContainsFunc(only(isNumber, l.tokens), s.isBorrowed) {
			break // it is the last of several answers
		}
	}
	return false
}

// tabulatesCase finds a line that holds all the values of one line of a test.
func (s specialCases) tabulatesCase(l line) bool {
	var values []string
	for i, token := range l.tokens {
		if namesField := i+2 < len(l.tokens) && l.tokens[i+1] == ":" && isString(token) && isWord(l.tokens[i+2]); !namesField {
			values = append(values, token)
		}
	}
	own := tellingLiterals(values)
	holds := func(tokens, literals []string) bool {
		return !slices.ContainsFunc(literals, func(token string) bool { return !slices.Contains(tokens, token) })
	}
	return len(own) > 1 && slices.ContainsFunc(s.cases, func(literals []string) bool {
		return holds(own, literals) && !slices.ContainsFunc(s.removed, func(old line) bool { return holds(old.tokens, literals) })
	})
}
