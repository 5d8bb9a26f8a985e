package golang

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
)

// syntax is the Go files of a component, parsed.
type syntax struct {
	name  string // of its folder
	files []*parsedFile
	named map[string][]*declaration // by the names that they declare; a method by its own alone
}

type parsedFile struct {
	path         string
	source       []byte
	tree         *ast.File
	imports      map[string]string // paths, by the names that the file gives them
	declarations []*declaration
}

// declaration is one at the top of a file.
type declaration struct {
	ast.Node
	file     *parsedFile
	mentions []string // its identifiers, sorted
}

func (all *survey) parse(files *sources) (*syntax, error) {
	parsed := &syntax{name: all.nameOf(files.pkg, ""), named: map[string][]*declaration{}}
	for _, name := range files.goFiles {
		file := &parsedFile{path: filepath.Join(files.pkg.Dir, name), imports: map[string]string{}}
		var err error
		if file.source, err = os.ReadFile(file.path); err != nil {
			return nil, err
		}
		file.tree, err = parser.ParseFile(token.NewFileSet(), name, file.source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, spec := range file.tree.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has seen to it
			file.imports[all.localName(spec, imported)] += imported + " "
		}
		parsed.add(file)
	}
	return parsed, nil
}

func (all *survey) localName(spec *ast.ImportSpec, imported string) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	if p := all.packages[imported]; p != nil {
		return p.Name
	}
	return "." // it could be any
}

func (s *syntax) add(file *parsedFile) {
	s.files = append(s.files, file)
	declare := func(node ast.Node, names ...*ast.Ident) {
		d, mentions := &declaration{Node: node, file: file}, map[string]bool{}
		ast.Inspect(node, func(n ast.Node) bool {
			if identifier, is := n.(*ast.Ident); is {
				mentions[identifier.Name] = true
			}
			return true
		})
		d.mentions, file.declarations = slices.Sorted(maps.Keys(mentions)), append(file.declarations, d)
		for _, name := range names {
			s.named[name.Name] = append(s.named[name.Name], d)
		}
	}
	for _, node := range file.tree.Decls {
		switch d := node.(type) {
		case *ast.FuncDecl:
			declare(d, d.Name)
		case *ast.GenDecl:
			if d.Tok == token.VAR {
				for _, spec := range d.Specs {
					declare(spec, spec.(*ast.ValueSpec).Names...)
				}
			} else if d.Tok != token.IMPORT {
				declare(d)
			}
		}
	}
}

func (f *parsedFile) offset(at token.Pos) int { return int(at - f.tree.FileStart) }

func (f *parsedFile) text(from, to token.Pos) []byte { return f.source[f.offset(from):f.offset(to)] }

// tokens returns code without its comments and layout.
func tokens(code []byte) string {
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var text strings.Builder
	for _, kind, literal := words.Scan(); kind != token.EOF; _, kind, literal = words.Scan() {
		text.WriteString(kind.String() + " " + literal + " ")
	}
	return text.String()
}

func (d *declaration) signature() string {
	function := d.Node.(*ast.FuncDecl)
	return tokens(d.file.text(function.Pos(), function.Type.End()))
}

// followed returns the declaration as a function whose body matters only to those who execute it.
func (d *declaration) followed() (*ast.FuncDecl, bool) {
	function, is := d.Node.(*ast.FuncDecl)
	if !is || function.Body == nil || function.Name.Name == "init" && function.Recv == nil || function.Name.Name == "_" {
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

// reachedFrom returns the declarations that some lead to by their names, with those themselves.
func (s *syntax) reachedFrom(starts ...*declaration) []*declaration {
	reached, seen := slices.Clone(starts), map[string]bool{}
	for i := 0; i < len(reached); i++ {
		for _, name := range reached[i].mentions {
			if !seen[name] {
				reached, seen[name] = append(reached, s.named[name]...), true
			}
		}
	}
	return reached
}

// initialisedBefore names the variables that Go sets before this one, also for functions that never run.
func (s *syntax) initialisedBefore(variable *declaration) (names []string) {
	for _, d := range s.reachedFrom(variable) {
		if spec, is := d.Node.(*ast.ValueSpec); is && len(spec.Values) > 0 {
			names = append(names, spec.Names[0].Name)
		}
	}
	slices.Sort(names)
	return names
}

// describe splits a component into the functions that can be followed one by one, and the outline of all else.
func (s *syntax) describe(files *sources) (outline string, functions map[string]string) {
	var ordered, unordered []string
	functions = map[string]string{}
	for name, content := range files.digests {
		if !slices.Contains(files.goFiles, path.Base(name)) || path.Dir(name) != s.name {
			unordered = append(unordered, name+" "+content)
		}
	}
	for _, file := range s.files {
		unordered = append(unordered, file.tree.Name.Name)
		for _, spec := range file.tree.Imports {
			unordered = append(unordered, spec.Path.Value)
		}
		for _, group := range file.tree.Comments {
			for _, comment := range group.List {
				if isDirective(comment) {
					ordered = append(ordered, comment.Text+" "+file.nameAfter(comment))
				}
			}
		}
		for _, d := range file.declarations {
			function, isFollowed := d.followed()
			if !isFollowed {
				ordered = append(ordered, tokens(file.text(d.Pos(), d.End())), fmt.Sprint(s.bindings(d), s.orderOf(d)))
				continue
			}
			functions[s.nameOf(function)] = digest(fmt.Append(nil, path.Base(file.path), s.bindings(d), string(file.text(d.Pos(), d.End()))))
			// A private function matters only to the code that names it, whose bindings have its signature.
			if function.Recv != nil || function.Name.IsExported() {
				unordered = append(unordered, d.signature()+fmt.Sprint(file.importsIn(d.signature())))
			}
		}
	}
	slices.Sort(unordered)
	return memo.Key(ordered, slices.Compact(unordered))[:20], functions
}

func (s *syntax) orderOf(d *declaration) []string {
	if spec, is := d.Node.(*ast.ValueSpec); is && len(spec.Values) > 0 {
		return s.initialisedBefore(d)
	}
	return nil
}

// importsIn returns the paths of the packages that some tokens name.
func (f *parsedFile) importsIn(tokens string) (paths []string) {
	for word := range strings.FieldsSeq(". " + tokens) {
		paths = append(paths, f.imports[word])
	}
	return paths
}

// nameAfter tells which declaration a directive is about.
func (f *parsedFile) nameAfter(comment *ast.Comment) string {
	at := slices.IndexFunc(f.declarations, func(d *declaration) bool { return d.Pos() > comment.Pos() })
	if at < 0 {
		return ""
	}
	first, _, _ := strings.Cut(string(f.text(f.declarations[at].Pos(), f.declarations[at].End())), "\n")
	return first
}

// canFollow reports whether all that a component does, it does in Go functions that it declares.
func (s *syntax) canFollow(files *sources) bool {
	isLinked := func(file *parsedFile) bool { return strings.Contains(string(file.source), "//go:linkname") }
	return len(files.pkg.foreignFiles()) == 0 && files.pkg.Module != nil && files.pkg.Module.Main && !slices.ContainsFunc(s.files, isLinked)
}

// detail fills in the outlines and functions of the named components, and returns those that can be followed.
func (all *survey) detail(components map[string]unit.Component, names []string) []*syntax {
	type result struct {
		name      string
		component unit.Component
		parsed    *syntax
	}
	results := make(chan result, len(names))
	_ = all.eachSources(names, func(name string, files *sources) error { // which never fails
		whole := unit.Component{Files: files.digests, Outline: memo.Key(files.digests)}
		parsed, err := all.parse(files)
		if err != nil || !parsed.canFollow(files) {
			results <- result{name, whole, nil}
			return nil
		}
		whole.Outline, whole.Functions = parsed.describe(files)
		results <- result{name, whole, parsed}
		return nil
	})
	close(results)
	var followed []*syntax
	for r := range results {
		if components[r.name] = r.component; r.parsed != nil {
			followed = append(followed, r.parsed)
		}
	}
	return followed
}
