package seeded

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"path"
	"strings"
)

func golang() language {
	return language{extensions: []string{".go"}, spots: goSpots, failingFile: failingGoFile}
}

type goFile struct {
	content []byte
	start   token.Pos
	spots   []spot
}

func goSpots(name string, content []byte) []spot {
	host := build.Default
	host.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	isBuilt, _ := host.MatchFile(path.Split(name)) // a file that cannot be read is not built
	syntax, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ParseComments|parser.SkipObjectResolution)
	if !isBuilt || err != nil || ast.IsGenerated(syntax) {
		return nil
	}
	file := goFile{content: content, start: syntax.FileStart}
	for _, declaration := range syntax.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			file.addFunction(d)
		case *ast.GenDecl:
			file.addDeclaration(d)
		}
	}
	return file.spots
}

func (f *goFile) add(kind Kind, at token.Pos, old, text, what string) {
	start := int(at - f.start)
	f.spots = append(f.spots, spot{kind, start, start + len(old), text, what})
}

func (f *goFile) addFunction(function *ast.FuncDecl) {
	if function.Body == nil {
		return
	}
	name, top, end := function.Name.Name, function.Body.Lbrace+1, ""
	if f.content[top-f.start] != '\n' {
		end = "\n"
	}
	// The compiler drops an unused value or a dead branch, but keeps a loop.
	f.add(Function, top, "", "\n\tfor seeded := uint64("+stampMark+"); seeded != 0; seeded >>= 16 {\n\t}"+end, name)
	f.add(Crash, top, "", "\n\tif true {\n\t\tpanic(\"seeded "+stampMark+"\")\n\t}"+end, name)
	opposites := map[string]string{"==": "!=", "!=": "==", "<": ">=", ">": "<=", "&&": "||", "-": "+", "*": "+"}
	ast.Inspect(function.Body, func(node ast.Node) bool {
		if binary, isBinary := node.(*ast.BinaryExpr); isBinary && opposites[binary.Op.String()] != "" {
			old := binary.Op.String()
			f.add(Operator, binary.OpPos, old, opposites[old], name+": "+old+" to "+opposites[old])
		}
		return true
	})
}

func (f *goFile) addDeclaration(declaration *ast.GenDecl) {
	switch declaration.Tok {
	case token.CONST, token.VAR:
		ast.Inspect(declaration, f.addConstant)
	case token.TYPE:
		ast.Inspect(declaration, f.addType)
	}
}

func (f *goFile) addConstant(node ast.Node) bool {
	literal, isLiteral := node.(*ast.BasicLit)
	switch {
	case isLiteral && literal.Kind == token.INT:
		f.add(Constant, literal.Pos(), literal.Value, "("+literal.Value+" + 1)", literal.Value+" + 1")
	case isLiteral && literal.Kind == token.STRING:
		f.add(Constant, literal.Pos()+1, "", "seeded", "a longer string")
	}
	return true
}

// addType prefers changes that still compile, since only those put the reuse of tests to the proof.
func (f *goFile) addType(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StructType:
		f.add(Type, n.Fields.Opening+1, "", "\n\tSeeded"+stampMark+" int\n", "a field more")
	case *ast.Field:
		if n.Tag != nil && strings.Contains(n.Tag.Value, `:"`) {
			f.add(Type, n.Tag.Pos()+token.Pos(strings.Index(n.Tag.Value, `:"`)+2), "", "seeded", "another tag")
		}
	case *ast.Ident:
		if n.Name == "int" || n.Name == "int64" {
			f.add(Type, n.Pos(), n.Name, "int8", n.Name+" to int8")
		}
	}
	return true
}

func failingGoFile(beside string, content []byte) (name, text string) {
	clause := "package seeded\n\n"
	if syntax, err := parser.ParseFile(token.NewFileSet(), beside, content, parser.PackageClauseOnly); err == nil {
		clause = "package " + syntax.Name.Name + "\n\n"
	}
	if strings.HasSuffix(beside, "_test.go") {
		return "seeded" + stampMark + "_test.go",
			clause + "import \"testing\"\n\nfunc TestSeeded(t *testing.T) { t.Fatal(\"seeded\") }\n"
	}
	return "seeded" + stampMark + ".go", clause + "func init() { panic(\"seeded\") }\n"
}
