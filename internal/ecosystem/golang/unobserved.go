package golang

import (
	"bytes"
	"go/ast"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
)

// Without an observer there is only Go's own log of the files that a test opens. It begins with m.Run, and has
// nothing that goes past package os. So each package depends on all files that are not Go, and one that may
// open files out of the log's sight on the whole tree.

// widen adds those files to the units' keys.
func (all *survey) widen(s helper.Session, units []unit.Unit) error {
	files, err := s.Index()
	wholeTree := memo.Key(files)
	isGo := func(file helper.IndexEntry) bool { return path.Ext(file.Name) == ".go" }
	otherFiles := memo.Key(slices.DeleteFunc(files, isGo))
	var unlogged sync.Map
	_ = all.eachSources(all.componentNames(), func(name string, files *sources) error { // which never fails
		parsed, err := all.parse(files)
		if err != nil || parsed.mayOpenUnlogged(all, strings.HasSuffix(name, testsSuffix)) {
			unlogged.Store(name, true)
		}
		return nil
	})
	for i, tested := range all.tested {
		hasC := slices.ContainsFunc(all.linkedInto(tested), func(p *listedPackage) bool { return len(p.CgoFiles) > 0 })
		isUnlogged := func(component string) bool { _, is := unlogged.Load(component); return is }
		if units[i].Key += otherFiles; hasC || slices.ContainsFunc(units[i].Components, isUnlogged) {
			units[i].Key += wholeTree
		}
	}
	return err
}

func (s *syntax) mayOpenUnlogged(all *survey, isTests bool) bool {
	openers := strings.Fields("Open OpenFile OpenRoot ReadFile ReadDir Glob Walk WalkDir DirFS Stat Lstat " +
		"ParseFile ParseFiles ParseGlob ParseDir Command CommandContext StartProcess")
	starts := slices.Concat(s.named["init"], s.named["TestMain"])
	for _, file := range s.files {
		for _, call := range []string{"syscall.Open", "unix.Open", "ForkExec("} {
			if bytes.Contains(file.source, []byte(call)) {
				return true
			}
		}
		for _, d := range file.declarations {
			if _, isVariable := d.Node.(*ast.ValueSpec); isVariable {
				starts = append(starts, d)
			}
		}
	}
	for _, d := range s.reachedFrom(starts...) {
		isForeign := func(name string) bool {
			imported := all.packages[strings.TrimSpace(d.file.imports[name])]
			return imported != nil && !imported.Standard
		}
		opens := false
		ast.Inspect(d.Node, func(n ast.Node) bool {
			if call, is := n.(*ast.CallExpr); is {
				if callee, is := call.Fun.(*ast.SelectorExpr); is {
					from, _ := callee.X.(*ast.Ident)
					callsOut := isTests && from != nil && isForeign(from.Name)
					opens = opens || callsOut || slices.Contains(openers, callee.Sel.Name)
				}
			}
			return !opens
		})
		if opens {
			return true
		}
	}
	return false
}

// readLog returns the paths in the log of a test binary that ran in dir, or why they may not be all.
func readLog(file, dir string) (paths []string, blind string) {
	content, err := os.ReadFile(file)
	if err != nil || !bytes.HasPrefix(content, []byte("# test log\n")) {
		return nil, "it left no log of the files that it opened"
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		action, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if action == "chdir" {
			dir = name
		}
		if name = disk.From(dir, name); action == "getenv" || action == "#" {
			continue
		}
		// The log has each program that is started, and package exec opens the null device for it.
		isProgram := filepath.Ext(name) == ".test" || disk.StampOf(name).IsProgram()
		if action == "open" && (name == os.DevNull || isProgram) {
			return nil, "it starts programs, which cannot be observed here"
		}
		if !seen[name] {
			seen[name], paths = true, append(paths, filepath.Clean(name))
		}
	}
	return paths, ""
}
