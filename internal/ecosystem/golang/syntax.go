package golang

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
		const mode = parser.ParseComments | parser.SkipObjectResolution
		if file.tree, err = parser.ParseFile(token.NewFileSet(), name, file.source, mode); err != nil {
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

func (d *declaration) code() []byte { return d.file.text(d.Pos(), d.End()) }
