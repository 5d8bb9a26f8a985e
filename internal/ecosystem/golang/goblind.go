package golang

import (
	"bytes"
	"encoding/json"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/helper"
)

// goSurvey is a result of listBlindSpots, which most edits leave true.
type goSurvey struct {
	Key      string
	Outlines map[string]string // by the id of a file's content
	Blind    map[string]bool
}

// blindSpots lists the packages again only if a Go file's outline, or anything else in the tree, has changed.
func blindSpots(s helper.Session, stateDir string, files []helper.IndexEntry, env, flags []string) map[string]bool {
	stateFile := filepath.Join(stateDir, "packages.json")
	last, now := helper.LoadState[goSurvey](stateFile), goSurvey{Outlines: map[string]string{}}
	var outlines []string
	for _, file := range files {
		if !isOwnGoFile(file) {
			continue
		}
		if now.Outlines[file.ID] = last.Outlines[file.ID]; now.Outlines[file.ID] == "" {
			now.Outlines[file.ID] = outline(s, file)
		}
		outlines = append(outlines, file.Name, now.Outlines[file.ID])
	}
	if now.Key = memo.Key(env, flags, outlines); now.Key == last.Key {
		return last.Blind
	}
	if now.Blind = listBlindSpots(s, env, flags); now.Blind != nil {
		_ = helper.SaveState(stateFile, now) // which only saves time
	}
	return now.Blind
}

// outline digests all that listBlindSpots takes from a file: its text up to the last import, and its signs.
func outline(s helper.Session, file helper.IndexEntry) string {
	source, _ := s.Read(file.Name) // which then does not parse
	parsed, err := parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return file.ID
	}
	return memo.Key(source[:parsed.End()-parsed.FileStart], mayReadGoFiles(source))[:16]
}

type goPackage struct {
	ImportPath, Dir            string
	Imports, GoFiles, CgoFiles []string
	Standard                   bool
	Module                     struct {
		Version string
		Replace *struct{ Version string }
	}
}

// listBlindSpots says for each package and test binary ("PACKAGE.test") whether it, or one that it imports,
// can read Go files without Go's cache knowing. It is empty if the packages cannot be listed.
func listBlindSpots(s helper.Session, env, flags []string) map[string]bool {
	list := []string{"go", "list", "-e", "-deps", "-test", "-json=ImportPath,Dir,Imports,GoFiles,CgoFiles,Standard,Module"}
	for _, flag := range flags {
		if flag == "-race" || strings.HasPrefix(flag, "-tags=") {
			list = append(list, flag)
		}
	}
	s.Out = io.Discard // the tests have the same complaints
	listed, err := s.Output(env, append(list, "./...")...)
	if err != nil {
		return nil
	}
	blind := map[string]bool{}
	for packages := json.NewDecoder(strings.NewReader(listed)); packages.More(); {
		var p goPackage // after all that it imports
		if packages.Decode(&p) != nil {
			return nil
		}
		const fuzzer = "internal/fuzz" // in every test binary, and starts its workers only under -fuzz
		blind[p.ImportPath] = p.ImportPath == "os/exec" || p.ImportPath == "plugin" || !p.Standard && len(p.CgoFiles) > 0 ||
			p.ImportPath != fuzzer && slices.ContainsFunc(p.Imports, func(imported string) bool { return blind[imported] }) ||
			p.isLocal() && slices.ContainsFunc(p.GoFiles, p.hasSigns)
	}
	return blind
}

func (p goPackage) hasSigns(name string) bool {
	if filepath.IsAbs(name) {
		return false // the generated main of a test
	}
	source, err := os.ReadFile(filepath.Join(p.Dir, name))
	return err != nil || mayReadGoFiles(source)
}

func (p goPackage) isLocal() bool {
	return !p.Standard && (p.Module.Version == "" || p.Module.Replace != nil && p.Module.Replace.Version == "")
}

// mayReadGoFiles reports whether a source file goes past package os, or could come upon a Go file before m.Run.
func mayReadGoFiles(source []byte) bool {
	return slices.ContainsFunc([]string{
		"StartProcess(", "ForkExec(", "syscall.Open", "unix.Open", `.go"`, ".go`", `"go/parser"`, "ReadDir(", "Readdir", "Walk(", "WalkDir(", "Glob(", "CopyFS(",
	}, func(sign string) bool { return bytes.Contains(source, []byte(sign)) })
}
