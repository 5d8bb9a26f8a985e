package golang

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/unit"
)

const outlined = `package p

import (
	"html/template"
	"os"
)

const limit = 1

type T struct{ n int }

var first, second = start(), 2

var third = 3

//go:embed data.txt
var data string

func init() { os.Exit(0) }

func start() int { return 1 }

func Page() any { return template.New("") }

func Size(text string) int { return len(text) }

func (t *T) Get() int { return t.n }

func (t T) hidden() {}

func Logf(format string, args ...any) { println(format) }

//go:noinline
func Pinned() int { return 4 }
`

// componentOf describes a package of the main module with these files, as a second Ask does.
func componentOf(t *testing.T, files map[string]string) unit.Component {
	t.Helper()
	dir := t.TempDir()
	p := &listedPackage{ImportPath: "p", Dir: dir, Module: &listedModule{Main: true}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(files[name]), 0o600); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, ".go") {
			p.GoFiles = append(p.GoFiles, name)
		} else {
			p.EmbedFiles = append(p.EmbedFiles, name)
		}
	}
	all := &survey{dir: dir, sources: map[string]*sources{}, packages: map[string]*listedPackage{
		"os": {Name: "os"}, "html/template": {Name: "template"}, "text/template": {Name: "template"},
	}}
	all.addSources("p", p, p.GoFiles, p.EmbedFiles)
	components, err := all.components()
	if err != nil {
		t.Fatal(err)
	}
	all.detail(components, []string{"p"})
	return components["p"]
}

func TestAnEditChangesTheOutlineOrOnlySomeFunctions(t *testing.T) {
	const all = "the outline"
	base := map[string]string{
		"p.go": outlined, "data.txt": "1",
		"q.go": "package p\n\nimport (\n\th \"html/template\"\n\tx \"text/template\"\n)\n" +
			"func q() any { return h.New }\n",
	}
	before := componentOf(t, base)
	for name, c := range map[string]struct{ file, old, new, want string }{
		"a body":                     {"p.go", "len(text)", "0", "Size"},
		"a method's body":            {"p.go", "return t.n", "return 0", "T.Get"},
		"a comment":                  {"p.go", "const limit", "// The limit.\nconst limit", ""},
		"a private function":         {"new.go", "", "package p\nfunc unused() {}", ""},
		"a name that hides Go's":     {"new.go", "", "package p\nfunc len(string) int { return 0 }", "Size"},
		"an import under a name":     {"q.go", "h \"html/template\"\n\tx", "x \"html/template\"\n\th", "q"},
		"an import of the same name": {"p.go", "html/template", "text/template", "Page"},
		"a new import":               {"p.go", `"os"`, `"os"; _ "image/png"`, all},
		"a constant":                 {"p.go", "limit = 1", "limit = 2", all},
		"a type":                     {"p.go", "n int", "n int `json:\"n\"`", all},
		"a variable":                 {"p.go", "third = 3", "third = 4", all},
		"the order of variables":     {"p.go", "return 1", "return third", all},
		"a new method":               {"new.go", "", "package p\nfunc (T) String() string { return \"\" }", all},
		"a private method":           {"p.go", "hidden()", "other()", all},
		"a receiver":                 {"p.go", "(t *T) Get", "(t T) Get", all},
		"a signature":                {"p.go", "text string", "text []byte", all},
		"init":                       {"p.go", "Exit(0)", "Exit(1)", all},
		"a new init":                 {"new.go", "", "package p\nfunc init() {}", all},
		"a build constraint":         {"p.go", "package p", "//go:build go1.21\n\npackage p", all},
		"an embedded file":           {"data.txt", "1", "2", all},
		"what is embedded":           {"p.go", "embed data.txt", "embed *.txt", all},
		"a wrapper of printf":        {"p.go", "println(format)", "print(format)", all},
		"a body under a directive":   {"p.go", "return 4", "return 5", all},
		"a link to another package":  {"new.go", "", "package p\n//go:linkname start\n", all},
		"a syntax error":             {"p.go", "len(text)", "len(", all},
	} {
		edited := maps.Clone(base)
		edited[c.file] = strings.Replace(base[c.file], c.old, c.new, 1)
		after, got := componentOf(t, edited), all
		if after.Outline == before.Outline {
			var changed []string
			for function, digest := range before.Functions {
				if after.Functions[function] != digest {
					changed = append(changed, strings.TrimSuffix(function, " in ."))
				}
			}
			got = strings.Join(changed, " ")
		}
		if got != c.want {
			t.Errorf("%s changes %q, want %q", name, got, c.want)
		}
	}
}
