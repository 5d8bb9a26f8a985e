package golang

import (
	"bytes"
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
)

// followed returns the declaration as a function whose body matters only to those who execute it.
func (d *declaration) followed() (*ast.FuncDecl, bool) {
	function, is := d.Node.(*ast.FuncDecl)
	if !is || function.Body == nil {
		return nil, false
	}
	if name := function.Name.Name; name == "_" || name == "init" && function.Recv == nil {
		return nil, false
	}
	if function.Doc != nil && slices.ContainsFunc(function.Doc.List, isDirective) {
		return nil, false
	}
	// By the body of such a function, vet tells whether to check the formats of its callers.
	signature := d.signature()
	return function, !strings.Contains(signature, "...  IDENT any") && !strings.Contains(signature, "...  interface")
}

func isDirective(comment *ast.Comment) bool {
	return strings.HasPrefix(comment.Text, "//go:") && !strings.HasPrefix(comment.Text, "//go:generate")
}

func (s *syntax) nameOf(function *ast.FuncDecl) string {
	name := function.Name.Name
	if function.Recv != nil && len(function.Recv.List) > 0 {
		ast.Inspect(function.Recv.List[0].Type, func(n ast.Node) bool {
			if receiver, is := n.(*ast.Ident); is && name == function.Name.Name {
				name = receiver.Name + "." + name
			}
			return true
		})
	}
	return name + " in " + s.name
}

// bindings says what the names in a declaration stand for, where that can change while its text does not.
func (s *syntax) bindings(d *declaration) (bound []string) {
	for _, name := range append([]string{"."}, d.mentions...) {
		bound = append(bound, d.file.imports[name])
		for _, other := range s.named[name] {
			if function, is := other.Node.(*ast.FuncDecl); is && function.Recv == nil && other != d {
				bound = append(bound, other.signature())
			}
		}
	}
	return bound
}

// importsIn returns the paths of the packages that some tokens name.
func (f *parsedFile) importsIn(tokens string) (paths []string) {
	for word := range strings.FieldsSeq(". " + tokens) {
		paths = append(paths, f.imports[word])
	}
	return paths
}

// outline is all of a component that matters to each test that links it.
type outline struct {
	ordered   []string // where the order counts, as it does for variables
	unordered []string
}

// describe splits a component into the functions that can be followed one by one, and the outline of all else.
func (s *syntax) describe(files *sources) (outlineDigest string, functions map[string]string) {
	var rest outline
	functions = map[string]string{}
	for name, content := range files.digests {
		if !slices.Contains(files.goFiles, path.Base(name)) || path.Dir(name) != s.name {
			rest.unordered = append(rest.unordered, name+" "+content)
		}
	}
	for _, file := range s.files {
		rest.addHeading(file)
		for _, d := range file.declarations {
			function, isFollowed := d.followed()
			if !isFollowed {
				rest.ordered = append(rest.ordered, tokens(d.code()), fmt.Sprint(s.bindings(d), s.initialisedBefore(d)))
				continue
			}
			functions[s.nameOf(function)] = digest(fmt.Append(nil, path.Base(file.path), s.bindings(d), string(d.code())))
			// A private function matters only to the code that names it, whose bindings have its signature.
			if function.Recv != nil || function.Name.IsExported() {
				rest.unordered = append(rest.unordered, d.signature()+fmt.Sprint(file.importsIn(d.signature())))
			}
		}
	}
	slices.Sort(rest.unordered)
	return memo.Key(rest.ordered, slices.Compact(rest.unordered))[:20], functions
}

// addHeading adds what a file has beside its declarations.
func (o *outline) addHeading(file *parsedFile) {
	o.unordered = append(o.unordered, file.tree.Name.Name)
	for _, spec := range file.tree.Imports {
		o.unordered = append(o.unordered, spec.Path.Value)
	}
	for _, group := range file.tree.Comments {
		for _, comment := range group.List {
			if isDirective(comment) {
				o.ordered = append(o.ordered, comment.Text+" "+file.nameAfter(comment))
			}
		}
	}
}

// nameAfter tells which declaration a directive is about.
func (f *parsedFile) nameAfter(comment *ast.Comment) string {
	at := slices.IndexFunc(f.declarations, func(d *declaration) bool { return d.Pos() > comment.Pos() })
	if at < 0 {
		return ""
	}
	first, _, _ := strings.Cut(string(f.declarations[at].code()), "\n")
	return first
}

// initialisedBefore names the variables that Go sets before this one, also for functions that never run.
func (s *syntax) initialisedBefore(variable *declaration) (names []string) {
	if variable.initialises() == "" {
		return nil
	}
	for _, d := range s.reachedFrom(variable) {
		if name := d.initialises(); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// initialises names the first variable to which the declaration gives a value, if there is one.
func (d *declaration) initialises() string {
	if spec, is := d.Node.(*ast.ValueSpec); is && len(spec.Values) > 0 {
		return spec.Names[0].Name
	}
	return ""
}

// canFollow reports whether all that a component does, it does in Go functions that it declares.
func (s *syntax) canFollow(p *listedPackage) bool {
	isLinked := func(file *parsedFile) bool { return bytes.Contains(file.source, []byte("//go:linkname")) }
	return len(p.foreignFiles()) == 0 && p.Module != nil && p.Module.Main && !slices.ContainsFunc(s.files, isLinked)
}

// detail fills in the outlines and functions of the named components, and returns those that can be followed.
func (all *survey) detail(components map[string]unit.Component, names []string) (followed []*syntax) {
	var mu sync.Mutex
	_ = all.eachSources(names, func(name string, files *sources) error { // which never fails
		component := unit.Component{Files: files.digests, Outline: memo.Key(files.digests)}
		parsed, err := all.parse(files)
		isFollowed := err == nil && parsed.canFollow(files.pkg)
		if isFollowed {
			component.Outline, component.Functions = parsed.describe(files)
		}
		mu.Lock()
		defer mu.Unlock()
		components[name] = component
		if isFollowed {
			followed = append(followed, parsed)
		}
		return nil
	})
	return followed
}
