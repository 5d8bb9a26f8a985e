package guard

import (
	"slices"
	"strings"
)

var (
	namesValue       = pattern(`^(?:export )?(?:(?:const|let|var) )?(?:(?:module\.)?exports\.)?([\w$]+)(?:(?::| )[^=(]*)? ?=[^=]`)
	tolerance        = pattern(`(?i)toleran|epsilon|\b(eps|[ar]?tol|(abs|rel)_tol)\b`)
	takesExpectation = pattern(`\b(?:want|expected)\w* :?= (?:\w+\.)?([\w$]+)\(`)
	called           = pattern(`([\w$]+)\(`)
	reads            = pattern(`^(len|get|includes|length|to(Be|Equal|Strict|Contain|Have)\w*|(deep|strict|deepStrict|Deep)?[eE]qual|ok|it|[tT]est\w*|assert\w*|expect|Errorf?|Fatalf?|Logf?)$`)
)

// checkYardsticks doubts a change to what the tests measure by, where that lies in the source.
func (in *inspection) checkYardsticks() {
	for _, f := range in.files {
		if f.test || !IsCode(f.Path) || f.After == nil {
			continue
		}
		for _, l := range f.removed {
			if tolerance().MatchString(l.bare) && slices.ContainsFunc(f.added, func(now line) bool { return now.shape() == l.shape() }) {
				in.object(Review, f.Path, l.number, "it changes a tolerance: %s", l.code)
			}
		}
		before, after, edited := valuesOf(f.before), valuesOf(f.after), editedFunctions(f)
		for _, l := range in.judgesOf(f) {
			if match := takesExpectation().FindStringSubmatch(l.bare); match != nil && edited[match[1]] {
				in.object(Review, f.Path, 0, "it changes %s, from which a test takes what it expects: %s", match[1], l.code)
			}
			for _, name := range l.tokens {
				if before[name] != after[name] && before[name] != "" && after[name] != "" && steersTest(l) {
					in.object(Review, f.Path, 0, "it changes %s, which steers a test or says what it expects: %s", name, l.code)
				}
			}
		}
	}
}

func editedFunctions(f *file) map[string]bool {
	o, names := outlineOf(f.after), map[string]bool{}
	for _, l := range f.added {
		if part := o.parts[o.owners[l.number]]; part != nil {
			names[part.name] = true
		}
	}
	return names
}

// valuesOf returns the text of each top-level constant and variable that is no function.
func valuesOf(lines []line) map[string]string {
	values, name, grouped := map[string]string{}, "", false
	for _, l := range lines {
		if l.depth == 0 {
			grouped = l.bare == "const (" || l.bare == "var ("
		}
		if l.depth == 0 || grouped && l.depth == 1 {
			name = ""
			if match := namesValue().FindStringSubmatch(l.bare); match != nil && !slices.ContainsFunc(l.tokens, startsFunction) {
				name = match[1]
			}
		}
		if name != "" {
			values[name] += l.text()
		}
	}
	return values
}

func startsFunction(token string) bool {
	return slices.Contains([]string{"=>", "func", "function", "lambda", "class"}, token)
}

// steersTest reports whether a line of a test does more with a value than import it or check it against a literal.
func steersTest(l line) bool {
	if importLine().MatchString(l.bare) || strings.Trim(l.bare, ",") == l.tokens[0] {
		return false
	}
	computes := slices.ContainsFunc(called().FindAllStringSubmatch(l.bare, -1), func(call []string) bool { return !reads().MatchString(call[1]) })
	return computes || l.tokens[0] == "for" || !slices.ContainsFunc(l.tokens, isLiteral) && !asserts().MatchString(l.bare)
}
