package guard

import (
	"path"
	"slices"
	"strings"
)

// line is the code on one line. Comments and blank lines have none.
type line struct {
	number int
	depth  int  // of brackets, or the indentation where that is the structure
	nested bool // it starts inside a bracket
	tokens []string
	code   string // as written, without comments
	bare   string // code with empty strings
}

func (l line) text() string { return strings.Join(l.tokens, " ") }

func isWord(token string) bool   { return isWordByte(token[0]) && !isNumber(token) }
func isNumber(token string) bool { return token[0] >= '0' && token[0] <= '9' }
func isString(token string) bool { return token[0] == '"' }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func hasExtension(name, list string) bool {
	return slices.Contains(strings.Fields(list), path.Ext(name))
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func isShell(name string) bool { return hasExtension(name, ".sh .bash") }

func usesBraces(name string) bool {
	return hasExtension(name, ".go .js .mjs .cjs .jsx .ts .mts .cts .tsx .rs .java .kt .scala .swift .c .h .cc .cpp .hpp .cs .php .dart")
}

// IsCode reports whether a path is that of source code.
func IsCode(name string) bool {
	return usesBraces(name) || hasExtension(name, ".py .rb .sh .bash .bats .ex .exs .pl .lua")
}

// lexer knows just enough of many languages to tell code from strings and comments.
type lexer struct {
	rest           string
	braces, rust   bool
	number, opened int
	indent         int // of the statement
	current        line
	code, bare     strings.Builder
	lines          []line
}

func lex(name, text string) []line {
	x := &lexer{rest: strings.TrimPrefix(text, "\ufeff"), braces: usesBraces(name), rust: path.Ext(name) == ".rs", number: 1}
	for x.rest != "" {
		x.next()
	}
	x.endLine()
	return x.lines
}

func (x *lexer) take(n int) string {
	taken := x.rest[:n]
	x.rest, x.number = x.rest[n:], x.number+strings.Count(taken, "\n")
	return taken
}

// until returns the length up to and including end, searched from offset.
func (x *lexer) until(offset int, end string) int {
	if i := strings.Index(x.rest[offset:], end); i >= 0 {
		return offset + i + len(end)
	}
	return len(x.rest)
}

func (x *lexer) next() {
	switch c := x.rest[0]; {
	case c == '\n':
		x.take(1)
		x.endLine()
	case c == ' ' || c == '\t' || c == '\r':
		x.code.WriteByte(c)
		x.bare.WriteString(x.take(1))
	case x.braces && strings.HasPrefix(x.rest, "//"), !x.braces && c == '#' && !strings.HasSuffix(x.code.String(), "${"):
		x.take(len(strings.TrimSuffix(x.rest[:x.until(0, "\n")], "\n")))
	case x.braces && strings.HasPrefix(x.rest, "/*"):
		x.take(x.until(2, "*/"))
	case c == '"' || c == '`' || c == '\'' && !x.rust:
		x.quoted()
	case isWordByte(c):
		n := 1
		for n < len(x.rest) && (isWordByte(x.rest[n]) || x.rest[n] == '.' && isNumber(x.rest)) {
			n++
		}
		x.emit(n, x.rest[:n], x.rest[:n])
	default:
		n := 1
		if c == '\\' && len(x.rest) > 1 && x.rest[1] != '\n' { // as in a regular expression, where \/* starts no comment
			n = 2
		}
		for _, operator := range [...]string{"===", "!==", "==", "!=", "<=", ">=", ":=", "=>", "&&", "||"} {
			if n == 1 && strings.HasPrefix(x.rest, operator) {
				n = len(operator)
			}
		}
		x.emit(n, x.rest[:n], x.rest[:n])
	}
}

// quoted emits a string with a double quote in front, whichever quotes it had.
func (x *lexer) quoted() {
	quote := x.rest[:1]
	if triple := strings.Repeat(quote, 3); quote != "`" && strings.HasPrefix(x.rest, triple) {
		quote = triple
	}
	end := len(quote)
	for end < len(x.rest) && !strings.HasPrefix(x.rest[end:], quote) && (x.rest[end] != '\n' || len(quote) == 3 || quote == "`") {
		if x.rest[end] == '\\' && quote != "`" {
			end++
		}
		end++
	}
	end = min(end, len(x.rest))
	token := `"` + x.rest[len(quote):end]
	if strings.HasPrefix(x.rest[end:], quote) {
		end += len(quote)
	}
	x.emit(end, token, `""`)
}

func (x *lexer) emit(length int, token, bare string) {
	if x.current.tokens == nil {
		if x.opened == 0 {
			x.indent = x.code.Len()
		}
		x.current = line{number: x.number, depth: x.opened, nested: x.opened > 0}
		if !x.braces {
			x.current.depth += x.indent
		}
	}
	switch token {
	case "(", "[", "{":
		x.opened++
	case ")", "]", "}":
		x.opened = max(0, x.opened-1)
	}
	x.current.tokens = append(x.current.tokens, token)
	x.code.WriteString(x.take(length))
	x.bare.WriteString(bare)
}

func (x *lexer) endLine() {
	if x.current.tokens != nil {
		x.current.code, x.current.bare = strings.TrimSpace(x.code.String()), strings.TrimSpace(x.bare.String())
		x.lines = append(x.lines, x.current)
	}
	x.current = line{}
	x.code.Reset()
	x.bare.Reset()
}
