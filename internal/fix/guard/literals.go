package guard

import (
	"slices"
	"strconv"
	"strings"
)

func isLiteral(token string) bool { return isNumber(token) || isString(token) }

// isTelling leaves out the literals that honest code compares with all the time: 0, 1 and single characters.
func isTelling(token string) bool {
	return isNumber(token) && token != "0" && token != "1" || isString(token) && len(strings.Replace(token, `\`, "", 1)) > 2
}

func only(keep func(string) bool, tokens []string) []string {
	return slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return !keep(token) })
}

func tellingLiterals(tokens []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(only(isTelling, tokens))))
}

// plainly spells each literal in one way: numbers in decimal, strings joined and
// in lower case, and the given constants as their values.
func plainly(lines []line, constants map[string]string) []line {
	lines = slices.Clone(lines)
	for i, l := range lines {
		var tokens []string
		for _, token := range l.tokens {
			if value, known := constants[token]; known {
				token = value
			}
			token = plainLiteral(token)
			if n := len(tokens); isString(token) && n > 1 && tokens[n-1] == "+" && isString(tokens[n-2]) {
				tokens, token = tokens[:n-2], tokens[n-2]+token[1:]
			}
			tokens = append(tokens, token)
		}
		lines[i].tokens = tokens
	}
	return lines
}

func plainLiteral(token string) string {
	if isString(token) && len(token) > 1 {
		return `"` + strings.ToLower(strings.TrimSuffix(token[1:], `\n`))
	}
	if isNumber(token) {
		if n, err := strconv.ParseInt(strings.TrimSuffix(token, ".0"), 0, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	return token
}

// shape is a line without the values of its literals.
func (l line) shape() string {
	tokens := slices.Clone(l.tokens)
	for i, token := range tokens {
		switch {
		case isString(token):
			tokens[i] = `"`
		case isNumber(token):
			tokens[i] = "0"
		case token[0] == '\\': // it may hold a space, and spaces part the tokens
			tokens[i] = `\`
		}
	}
	return strings.TrimRight(strings.Join(tokens, " "), " ,;")
}

var namesLiteral = pattern(`^(?:(?:export|const|let|var|static|final|private|int|String) )*([\w$]+) (?:: \w+ )?:?= ["0]$`)

// newConstants returns the names that the patch introduces, and gives one literal value.
func newConstants(f *file) map[string]string {
	known, constants := words(f.before), map[string]string{}
	for _, l := range f.added {
		if match := namesLiteral().FindStringSubmatch(l.shape()); match != nil && !known[match[1]] {
			constants[match[1]] = only(isLiteral, l.tokens)[0]
		}
	}
	return constants
}
