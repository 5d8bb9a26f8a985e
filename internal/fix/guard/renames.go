package guard

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// renames maps the names that the source no longer declares to those that took their place.
type renames map[string]string

var namedValue = pattern(`^(?:export\s+)?(?:const|let|var|type|struct|enum|interface)\s+([\w$]+)|^(?:module\.)?exports\.([\w$]+)\s*=`)

func declaredNames(lines []line, names map[string]bool) {
	for _, l := range lines {
		if name, _ := declares(l); name != "" {
			names[name] = true
		} else if match := namedValue().FindStringSubmatch(l.bare); match != nil && l.depth == 0 {
			names[match[1]+match[2]] = true
		}
	}
}

// sourceNames returns what the changed source files declare.
func (in *inspection) sourceNames() (before, after map[string]bool) {
	before, after = map[string]bool{}, map[string]bool{}
	for _, f := range in.files {
		if !f.test {
			declaredNames(f.before, before)
			declaredNames(f.after, after)
		}
	}
	return before, after
}

// findRenames pairs names by the lines of the tests that differ in nothing else.
func (in *inspection) findRenames() renames {
	before, after := in.sourceNames()
	// shape blanks the names that only own declares, and the messages that may quote them.
	shape := func(l line, own, other map[string]bool) (text string, names []string) {
		for _, token := range l.tokens {
			if own[token] && !other[token] {
				names, token = append(names, token), "_"
			}
			if !isString(token) {
				text += token + " "
			}
		}
		return text, names
	}
	found := renames{}
	for _, f := range in.files {
		if !f.test {
			continue
		}
		candidates := map[string][][]string{}
		for _, l := range f.added {
			text, names := shape(l, after, before)
			candidates[text] = append(candidates[text], names)
		}
		for _, l := range f.removed {
			text, names := shape(l, before, after)
			if len(candidates[text]) == 0 || len(candidates[text][0]) != len(names) || importLine().MatchString(l.bare) { // imports get sorted
				continue
			}
			for i, name := range names {
				if renamed := candidates[text][0][i]; found[name] == "" && !slices.Contains(slices.Collect(maps.Values(found)), renamed) {
					found[name] = renamed
				}
			}
			candidates[text] = candidates[text][1:]
		}
	}
	return found
}

// inText renames whole words.
func (r renames) inText(text string) string {
	if len(r) == 0 {
		return text
	}
	return word().ReplaceAllStringFunc(text, func(name string) string {
		if renamed, ok := r[name]; ok {
			return renamed
		}
		return name
	})
}

var (
	word    = pattern(`[\w$]+`)
	message = pattern(`\.(Error|Fatal|Log)f?\(`)
)

// inLines spells all lines the new way. Test names and messages may follow a
// rename, but no other string may: it could be an expected value.
func (r renames) inLines(lines []line) []line {
	if len(r) == 0 {
		return lines
	}
	var loose []*regexp.Regexp
	for _, old := range slices.Sorted(maps.Keys(r)) {
		// The longer comes first, because one may hold the other.
		names := []string{old, r[old]}
		slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
		loose = append(loose, regexp.MustCompile("(?i)"+regexp.QuoteMeta(names[0])+"|"+regexp.QuoteMeta(names[1])))
	}
	lines = slices.Clone(lines)
	for i, l := range lines {
		name, test := declares(l)
		l.tokens = slices.Clone(l.tokens)
		for j, token := range l.tokens {
			if test && (token == name || token+`"` == name) || isString(token) && message().MatchString(l.bare) {
				for n, either := range loose {
					l.tokens[j] = either.ReplaceAllLiteralString(l.tokens[j], strings.Repeat("_", n+1))
				}
				if token == name {
					l.tokens[j] = "test" + l.tokens[j]
					l.bare = strings.Replace(l.bare, name, l.tokens[j], 1)
				}
			} else if renamed, ok := r[token]; ok {
				l.tokens[j] = renamed
			}
		}
		lines[i] = l
	}
	return lines
}
