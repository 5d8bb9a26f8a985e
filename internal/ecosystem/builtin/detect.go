// Package builtin finds the checks that a tree calls for without configuration.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/git"
)

const (
	maxManifestSize = 16 << 20
	maxProjects     = 200
	// outputDir, inside a project's folder in the workspace, takes reports and binaries.
	outputDir = ".actiond-out"
)

// detector holds one tree's detection. After a failed read it goes on, and err has the last word.
type detector struct {
	ctx   context.Context
	tree  *git.Tree
	err   error
	suite check.Suite

	folders    map[string][]string // by manifest name, where it occurs; parents first
	projects   []*project
	names      map[string]bool
	automation *string
}

// Detect returns the built-in checks that apply to the tree.
func Detect(ctx context.Context, tree *git.Tree) (check.Suite, error) {
	d := &detector{ctx: ctx, tree: tree, folders: findManifests(tree), names: map[string]bool{}}
	d.detectGo()
	d.detectPython()
	d.detectNode()
	d.detectJava()
	d.detectRust()
	if len(d.projects) > maxProjects {
		return check.Suite{}, fault.New(fault.Usage, "this tree has %d projects, and detection stops at %d; put `detect: false` and your checks in .actiond.yml", len(d.projects), maxProjects)
	}
	d.detectMake()
	d.detectReports()
	d.detectUnrun()
	for _, p := range d.projects {
		for _, c := range p.checks {
			d.suite.Checks = append(d.suite.Checks, *c)
		}
	}
	DropCovered(ctx, tree, &d.suite)
	return d.suite, d.err
}

// Manifests names the files by which a project is found.
func Manifests() []string {
	return []string{"go.mod", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts",
		"pyproject.toml", "setup.py", "requirements.txt"}
}

func findManifests(tree *git.Tree) map[string][]string {
	folders, manifests := map[string][]string{}, Manifests()
	for _, file := range tree.Files {
		if dir, name := path.Split(file.Path); slices.Contains(manifests, name) {
			folders[name] = append(folders[name], strings.TrimSuffix(dir, "/"))
		}
	}
	for _, dirs := range folders {
		slices.Sort(dirs)
	}
	return folders
}

// candidates lists the folders that hold one of the manifests and may be projects, parents first.
func (d *detector) candidates(manifests ...string) (dirs []string) {
	for _, name := range manifests {
		dirs = append(dirs, d.folders[name]...)
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return !MayBeProject(dir) })
}

// MayBeProject rules out fixtures, examples, documentation and other people's code.
func MayBeProject(dir string) bool {
	inTests := false
	for name := range strings.SplitSeq(dir, "/") {
		if inTests || isSideFolder(name) || name == "doc" || name == "docs" {
			return false
		}
		inTests = name == "test" || name == "tests"
	}
	return !mentions("/"+dir+"/", "/src/it/", "/src/main/")
}

func isSideFolder(name string) bool {
	switch name {
	case "testdata", "test-data", "test_data", "example", "examples", "sample", "samples", "demos", "templates",
		"vendor", "vendored", "third_party", "third-party", "thirdparty", "node_modules", "bower_components", "site-packages", "venv", "dist":
		return true
	}
	return strings.Contains(name, "fixture") || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && name != "__tests__"
}

// within reports whether name is the folder dir or lies below it.
func within(name, dir string) bool {
	return dir == "" || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// relative returns the path of name from dir, which contains it.
func relative(name, dir string) string { return strings.TrimPrefix(name[len(dir):], "/") }

// below lists those of dirs that lie strictly below dir.
func below(dirs []string, dir string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(other string) bool { return other == dir || !within(other, dir) })
}

// upward lists dir and the folders above it.
func upward(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
		dirs = append(dirs, dir)
	}
	return dirs
}

// read returns a file's text, or "" when there is none.
func (d *detector) read(elements ...string) string {
	content, err := d.tree.Read(d.ctx, path.Join(elements...), maxManifestSize)
	if err == nil {
		content, err = usertext.Decode(content)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && d.err == nil {
		d.err = fmt.Errorf("cannot detect the checks: %w", err)
	}
	return string(content)
}

// first returns the first of the names that exists in dir, or "".
func (d *detector) first(dir string, names ...string) string {
	for _, name := range names {
		if d.tree.Has(path.Join(dir, name)) {
			return name
		}
	}
	return ""
}

func (d *detector) has(dir string, names ...string) bool { return d.first(dir, names...) != "" }

// inherits reports whether dir or a folder above it has one of the files.
func (d *detector) inherits(dir string, names ...string) bool {
	return slices.ContainsFunc(upward(dir), func(dir string) bool { return d.has(dir, names...) })
}

// anyFile reports whether a file of dir matches, outside the nested projects and
// the folders that skip names. match gets the path from dir.
func (d *detector) anyFile(dir string, nested []string, skip func(folder string) bool, match func(name string) bool) bool {
	return slices.ContainsFunc(d.tree.Under(dir), func(file git.File) bool {
		return match(relative(file.Path, dir)) && owns(dir, nested, skip, file.Path)
	})
}

// owns reports whether a file below dir is outside the nested projects and the folders that skip names.
func owns(dir string, nested []string, skip func(folder string) bool, file string) bool {
	folders := strings.Split(relative(file, dir), "/")
	return !slices.ContainsFunc(nested, func(other string) bool { return within(file, other) }) && (skip == nil || !slices.ContainsFunc(folders[:len(folders)-1], skip))
}

func endsIn(suffixes ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// isAmong reports whether the word is one of those that spaces separate in the list.
func isAmong(word, list string) bool {
	return word != "" && strings.Contains(list, word) && slices.Contains(strings.Fields(list), word)
}
