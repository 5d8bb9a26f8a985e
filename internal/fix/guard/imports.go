package guard

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// binding is where an imported name comes from.
type binding struct {
	module, member string
	line           int
}

// bindingsOf reads import statements. A name that is bound twice has both modules.
func bindingsOf(name string, imports []line) map[string]binding {
	var statements []line
	for _, l := range imports {
		if last := len(statements) - 1; l.nested && path.Ext(name) != ".go" {
			statements[last].tokens = slices.Concat(statements[last].tokens, l.tokens)
		} else {
			statements = append(statements, l)
		}
	}
	all := map[string]binding{}
	for _, l := range statements {
		module, members := readImport(l.tokens)
		if len(members) == 0 && path.Ext(name) == ".go" && module != "" {
			members[path.Base(module)] = ""
		} else if len(members) == 0 && module != "" { // for its effects
			members["*"+module] = ""
		}
		for bound, member := range members {
			if bound == "*" || bound == "_" {
				bound = "*" + module
			}
			all[bound] = binding{all[bound].module + module, member, l.number}
		}
	}
	return all
}

// readImport returns a statement's module, and the member of it behind each name.
func readImport(tokens []string) (module string, members map[string]string) {
	members, member := map[string]string{}, ""
	keywords := strings.Fields("import from use static const let var type as require")
	for i, token := range tokens {
		next := strings.Join(tokens[i+1:min(i+3, len(tokens))], " ") + " "
		switch {
		case isString(token):
			module += token[1:]
		case slices.Contains(keywords, token), !isWord(token) && token != "*":
		case strings.HasPrefix(next, ". "), strings.HasPrefix(next, "import "), next == ": : ", slices.Contains(tokens[:i], "="):
			module = path.Join(module, token)
		case strings.HasPrefix(next, "as "), strings.HasPrefix(next, ": "):
			member = token
		case member != "":
			members[token], member = member, ""
		default:
			members[token] = token
		}
	}
	return module, members
}

// compareImports objects when a name that the tests use comes to mean something else.
// It reports whether the changes are mere repairs, which bring in no code of the patch.
func (in *inspection) compareImports(f *file, before, after outline) (repairs bool) {
	old, now := bindingsOf(f.Path, before.imports), bindingsOf(f.Path, after.imports)
	usedBefore, used := words(before.body), words(after.body)
	for _, name := range slices.Sorted(maps.Keys(old)) {
		was := old[name]
		switch is, kept := now[name]; {
		case !kept && !used[name] && name[0] != '*':
		case kept && is.member == was.member && (is.module == was.module || in.isMissing(f, was.module) && in.hasModule(f, is.module)):
		default:
			in.object(Review, f.Path, was.line, "it changes what the tests import")
		}
	}
	for name := range now {
		if _, known := old[name]; !known && (!usedBefore[name] || in.addsElsewhere(f, name)) {
			return false
		}
	}
	return true
}

func (in *inspection) addsElsewhere(test *file, name string) bool {
	return slices.ContainsFunc(in.files, func(f *file) bool { return f != test && (f.Before == nil || words(f.added)[name] && !f.test) })
}

// isMissing reports whether a module is named like one of the project's, and is not there.
func (in *inspection) isMissing(from *file, module string) bool {
	top, _, _ := strings.Cut(module, "/")
	return (strings.HasPrefix(module, ".") || in.hasModule(from, top)) && !in.hasModule(from, module)
}

func (in *inspection) hasModule(from *file, module string) bool {
	if strings.HasPrefix(module, ".") {
		module = path.Join(path.Dir(from.Path), module)
	}
	module = "/" + withoutExtension(module)
	return slices.ContainsFunc(in.Files, func(name string) bool { return strings.Contains("/"+withoutExtension(name)+"/", module+"/") })
}
