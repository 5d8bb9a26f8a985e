package seeded

import (
	"regexp"
	"slices"
	"strings"
)

func python() language {
	definition := regexp.MustCompile(`^\s*(?:async )?def (\w+)`)
	noStatement := regexp.MustCompile(`^($|#|[rRuU]?["'])`)
	isStatement := func(l line) bool { return !l.isQuoted && !noStatement.MatchString(l.code()) }
	rules := []rewrite{
		{Operator, regexp.MustCompile(`^\s+(?:if|elif|return)\b.* (==) `), "!="},
		{Operator, regexp.MustCompile(`^\s+(?:if|elif|return)\b.* (is not) `), "is"},
		{Operator, regexp.MustCompile(`^\s+(?:if|elif|return)\b.* (and) `), "or"},
		{Operator, regexp.MustCompile(`^\s+(?:if|elif|return)\b.* ([+*]) `), "-"},
		{Constant, regexp.MustCompile(`^\w+(?:: \w+)? = ()\d`), "1 + "},
		{Constant, regexp.MustCompile(`^\w+(?:: \w+)? = ['"]()[^'"]`), "seeded"},
		{Type, regexp.MustCompile(`^class \w+(\(.+\)):$`), ""},
	}
	spots := func(_ string, content []byte) []spot {
		lines := splitLines(content, "#", map[string]string{`"""`: `"""`, "'''": "'''"})
		found := rewrites(lines, rules...)
		for i, l := range lines {
			name := definition.FindStringSubmatch(l.text)
			if name == nil || l.isQuoted {
				continue
			}
			body := pythonBody(lines[i:])
			first := slices.IndexFunc(body, isStatement)
			if first < 0 || len(body[first].indent()) <= len(l.indent()) || body[first].code() == "..." {
				continue
			}
			begin := func(kind Kind, statement string) spot {
				at := body[first]
				return spot{kind, at.start, at.start, at.indent() + statement + "\n", name[1]}
			}
			found = append(found,
				begin(Function, "("+stampMark+").bit_length()"), // a call, which the compiler cannot drop
				begin(Crash, `raise RuntimeError("seeded `+stampMark+`")`))
		}
		return found
	}
	return language{
		extensions: []string{".py"},
		spots:      spots,
		failingFile: func(string, []byte) (name, text string) {
			return "test_seeded" + stampMark + ".py", "def test_seeded():\n    assert False\n"
		},
	}
}

// pythonBody returns the lines after a signature, or none if the body is on the signature's own line.
func pythonBody(lines []line) []line {
	depth := 0
	for i, l := range lines {
		if depth += strings.Count(l.text, "(") - strings.Count(l.text, ")"); depth > 0 {
			continue
		}
		if strings.HasSuffix(l.text, ":") {
			return lines[i+1:]
		}
		break
	}
	return nil
}
