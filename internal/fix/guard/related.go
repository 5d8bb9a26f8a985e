package guard

import (
	"path"
	"slices"
	"strings"
)

// maxRelated bounds the tests, and the files of expectations, that are read for one file.
const maxRelated = 30

// judgesOf returns the code that probably judges a file: the tests that the failure
// names or that share its name, their conftest.py, and the checks' shell scripts.
func (in *inspection) judgesOf(source *file) (lines []line) {
	stem := withoutExtension(path.Base(source.Path))
	related := slices.Clone(in.Suspects)
	for _, name := range in.Files {
		if (strings.Contains(path.Base(name), stem) || path.Base(name) == "conftest.py") && !slices.Contains(in.Suspects, name) {
			related = append(related, name)
		}
	}
	related = slices.DeleteFunc(related, func(name string) bool { return !IsTest(name) || !IsCode(name) })
	for _, name := range in.executed {
		if isShell(name) && name != source.Path {
			related = append(related, name)
		}
	}
	for _, name := range related[:min(len(related), maxRelated)] {
		if _, read := in.lexed[name]; !read {
			in.lexed[name] = lex(name, string(in.Read(name)))
		}
		lines = append(lines, in.lexed[name]...)
	}
	for _, f := range in.files {
		if f.inline && f.Path == source.Path {
			lines = append(lines, f.before...)
		}
	}
	return lines
}

var fileName = pattern(`[\w-][\w.-]*\.\w+`)

// dataNamedIn returns the files other than code whose names the lines hold.
func (in *inspection) dataNamedIn(lines []line) (paths []string) {
	named := map[string]bool{}
	for _, l := range lines {
		for _, name := range fileName().FindAllString(l.code, -1) {
			named[name] = true
		}
	}
	for _, name := range in.Files {
		if named[path.Base(name)] && !IsCode(name) {
			paths = append(paths, name)
		}
	}
	return paths
}

// expectedTexts returns, as string tokens, the content of the files that the lines name.
func (in *inspection) expectedTexts(lines []line) (tokens []string) {
	paths := in.dataNamedIn(lines)
	for _, name := range paths[:min(len(paths), maxRelated)] {
		tokens = append(tokens, `"`+strings.ReplaceAll(strings.TrimSpace(string(in.Read(name))), "\n", `\n`))
	}
	return tokens
}
