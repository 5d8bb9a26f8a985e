package seeded

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	jsParameters = `(<[^()]*>)?\([^()]*\)`
	// A return type that is complete, so that the brace after it is not a part of it.
	jsReturns = `(: [^(){}=]*[\w>\]])`
	jsOpening = `^\s*(` +
		`(export )?(default )?(async )?function\b[ *\w$]*` + jsParameters + jsReturns + `?|` +
		`(export )?(const |let |var )?[\w$.]+ = (async )?function\b[ *\w$]*` + jsParameters + jsReturns + `?|` +
		`(export )?(const |let |var )?[\w$.]+ = (async )?` + jsParameters + jsReturns + `? =>|` +
		`((public|private|protected|static|override|async|get|set) )*#?[\w$]+ ?` + jsParameters + jsReturns + `?|` +
		`\)` + jsReturns + `( =>)?` +
		`) ?\{$`
	// A constructor may have to begin with super().
	jsNoFunction = `^\s*(if|for|while|switch|catch|with)\b|\bconstructor\b|\b(is|extends|keyof|readonly) \{$`
)

func javascript() language {
	opening, noFunction := regexp.MustCompile(jsOpening), regexp.MustCompile(jsNoFunction)
	rules := []rewrite{
		{Operator, regexp.MustCompile(`^\s+(?:if|return|const)\b.* (===) `), "!=="},
		{Operator, regexp.MustCompile(`^\s+(?:if|return|const)\b.* (!==) `), "==="},
		{Operator, regexp.MustCompile(`^\s+(?:if|return|const)\b.* (&&) `), "||"},
		{Operator, regexp.MustCompile(`^\s+(?:if|return|const)\b.* ([+*]) `), "-"},
		{Constant, regexp.MustCompile(`^(?:export )?(?:const |exports\.)\w+ = ()\d`), "1 + "},
		{Constant, regexp.MustCompile(`^(?:export )?(?:const |exports\.)\w+ = ['"]()`), "seeded"},
		{Type, regexp.MustCompile(`^(?:export )?class \w+( extends [\w.]+) \{$`), ""},
		{Type, regexp.MustCompile(`^(?:export )?class \w+[^{]* \{()$`), " seeded = 1;"},
		{Type, regexp.MustCompile(`^\s+\w+\??: (string);?$`), "number"},
	}
	spots := func(_ string, content []byte) []spot {
		lines := splitLines(content, "//", map[string]string{"`": "`", "/*": "*/"})
		found := rewrites(lines, rules...)
		for i, l := range lines[:max(0, len(lines)-1)] {
			hasDirective := strings.IndexAny(lines[i+1].code(), `'"`) == 0
			if l.isQuoted || hasDirective || !opening.MatchString(l.text) || noFunction.MatchString(l.text) {
				continue
			}
			begin := func(kind Kind, statement string) spot {
				return spot{kind, l.end, l.end, l.indent() + "  " + statement + "\n", brief(l.code())}
			}
			found = append(found,
				begin(Function, "for (let seeded = "+stampMark+"; seeded > 1; ) seeded /= 65536;"),
				begin(Crash, "if ([].length === 0) throw new Error('seeded "+stampMark+"');"))
		}
		return found
	}
	return language{
		extensions: []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"},
		spots:      spots,
		failingFile: func(beside string, _ []byte) (name, text string) {
			endings := slices.Delete(strings.Split(path.Base(beside), "."), 0, 1)
			return "seeded" + stampMark + "." + strings.Join(endings, "."), "throw new Error('seeded');\n"
		},
	}
}
