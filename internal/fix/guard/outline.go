package guard

import (
	"cmp"
	"slices"
	"strings"
)

// outline sorts a file's lines by the function, class or test that they belong to.
type outline struct {
	parts   map[string]*part // by a path of names; "" is the top level
	order   []string
	owners  map[int]string // by line number
	imports []line
	body    []line // all but the imports
}

type part struct {
	name   string
	test   bool
	copies int // how often it is declared
	lines  []line
}

var (
	declaration = pattern(`^(?:(?:export|default|async|pub|pub\(crate\)|public|private|static|final)\s+)*(?:func(?: \([^)]*\))?|def|function\*?|fn|class|void|mod)\s+([\w$]+)`)
	titled      = pattern("^(?:await )?(?:t\\.)?(it|test|describe|suite|context|Run)(?:\\.\\w+)?[( ]\\s*[\"'`]")
	testName    = pattern(`^(Test|Example|Fuzz|test)`)
	importLine  = pattern(`^(import\b|from \S+ import\b|use\s|(const|let|var)\s[^=]*=\s*require\(""\)[\w.]*;?$)`)
)

// declares returns the name that a line gives to what follows it.
func declares(l line) (name string, test bool) {
	if match := declaration().FindStringSubmatch(l.bare); match != nil {
		return match[1], testName().MatchString(match[1])
	}
	if match := titled().FindStringSubmatch(l.code); match != nil {
		for _, token := range l.tokens {
			if isString(token) {
				return token + `"`, true
			}
		}
	}
	return "", false
}

func isDecorator(l line) bool { return l.tokens[0] == "@" || strings.HasPrefix(l.bare, "#[") }

func outlineOf(lines []line) outline {
	o := outline{parts: map[string]*part{"": {}}, order: []string{""}, owners: map[int]string{}}
	type scope struct {
		path  string
		depth int
	}
	scopes, importDepth := []scope{{"", -1}}, -1
	var decorators []line
	for _, l := range lines {
		if importDepth >= 0 && l.nested && l.depth > importDepth {
			o.imports = append(o.imports, l)
			continue
		}
		if importDepth = -1; l.depth == 0 && importLine().MatchString(l.bare) && !slices.Contains(l.tokens[:len(l.tokens)-1], ";") {
			o.imports, importDepth = append(o.imports, l), l.depth
			continue
		}
		o.body = append(o.body, l)
		for l.depth <= scopes[len(scopes)-1].depth {
			scopes = scopes[:len(scopes)-1]
		}
		if isDecorator(l) || len(decorators) > 0 && l.depth > decorators[0].depth {
			decorators = append(decorators, l)
			continue
		}
		owner := scopes[len(scopes)-1].path
		if name, test := declares(l); name != "" {
			owner += "/" + name
			scopes = append(scopes, scope{owner, l.depth})
			if o.parts[owner] == nil {
				o.order = append(o.order, owner)
			}
			o.parts[owner] = cmp.Or(o.parts[owner], &part{name: name, test: test || len(decorators) > 0 && strings.HasSuffix(strings.ToLower(strings.Trim(decorators[0].bare, "]")), "test")})
			o.parts[owner].copies++
		}
		for _, member := range append(decorators, l) {
			o.parts[owner].lines, o.owners[member.number] = append(o.parts[owner].lines, member), owner
		}
		decorators = nil
	}
	return o
}
