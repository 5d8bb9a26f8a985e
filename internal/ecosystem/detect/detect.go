// Package detect finds the checks that a tree calls for without configuration.
package detect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/git"
)

const (
	maxManifestSize = 16 << 20
	maxProjects     = 200
	// OutputDir, inside a project's folder in the workspace, takes reports and binaries.
	OutputDir = ".actiond-out"
)

// Detector holds one tree's detection. After a failed read it goes on, and err has the last word.
type Detector struct {
	*Catalog
	Tree     *git.Tree
	Suite    check.Suite         // its checks are still in the projects
	Folders  map[string][]string // by manifest name, where it occurs; parents first
	Projects []*Project

	// MachineHas reports whether a program is on the caller's PATH.
	MachineHas func(program string) bool

	ctx        context.Context
	err        error
	current    Rules
	names      map[string]bool
	automation *string
}

// Detect returns the checks that the tree's CI runs, and the built-ins that apply to it.
func (c *Catalog) Detect(ctx context.Context, tree *git.Tree, automation Automation) (check.Suite, error) {
	d := &Detector{Catalog: c, Tree: tree, ctx: ctx, names: map[string]bool{}, MachineHas: automation.Has}
	if d.MachineHas == nil {
		d.MachineHas = func(string) bool { return false }
	}
	d.Folders = findManifests(tree, c.Manifests)
	found := 0
	for _, d.current = range c.rules {
		if d.current.Find != nil {
			d.current.Find(d)
		}
		if d.current.Manifests != nil {
			found = len(d.Projects)
		}
	}
	if found > maxProjects {
		return check.Suite{}, fault.New(fault.Usage, "this tree has %d projects, and detection stops at %d; "+
			"put `detect: false` and your checks in .actiond.yml", found, maxProjects)
	}
	d.detectUnrun()
	d.followCI(automation)
	for _, p := range d.Projects {
		for _, added := range p.Checks {
			d.Suite.Checks = append(d.Suite.Checks, *added)
		}
	}
	d.Suite.LooseLockfiles = d.looseLockfiles()
	c.DropCovered(ctx, tree, &d.Suite)
	return d.Suite, d.err
}

func findManifests(tree *git.Tree, manifests []string) map[string][]string {
	folders := map[string][]string{}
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

// Candidates lists the folders that hold one of the manifests and may be projects, parents first.
func (d *Detector) Candidates(manifests ...string) (dirs []string) {
	for _, name := range manifests {
		dirs = append(dirs, d.Folders[name]...)
	}
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return !d.MayBeProject(dir) })
}

// MayBeProject rules out fixtures, examples, documentation and other people's code.
func (c *Catalog) MayBeProject(dir string) bool {
	inTests := false
	for name := range strings.SplitSeq(dir, "/") {
		if inTests || c.IsSideFolder(name) || name == "doc" || name == "docs" {
			return false
		}
		inTests = name == "test" || name == "tests"
	}
	return !Mentions("/"+dir+"/", "/src/it/", "/src/main/")
}

// IsSideFolder reports whether a folder of that name holds no code of the project's own.
func (c *Catalog) IsSideFolder(name string) bool {
	switch name {
	case "testdata", "test-data", "test_data", "example", "examples", "sample", "samples", "demos", "templates",
		"vendor", "vendored", "third_party", "third-party", "thirdparty", "dist":
		return true
	}
	return slices.Contains(c.installed, name) || strings.Contains(name, "fixture") ||
		strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && name != "__tests__"
}

// Within reports whether name is the folder dir or lies below it.
func Within(name, dir string) bool {
	return dir == "" || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// Relative returns the path of name from dir, which contains it.
func Relative(name, dir string) string { return strings.TrimPrefix(name[len(dir):], "/") }

// Below lists those of dirs that lie strictly below dir.
func Below(dirs []string, dir string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(other string) bool { return other == dir || !Within(other, dir) })
}

// Upward lists dir and the folders above it.
func Upward(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
		dirs = append(dirs, dir)
	}
	return dirs
}

// Read returns a file's text, or "" when there is none.
func (d *Detector) Read(elements ...string) string {
	content, err := d.Tree.Read(d.ctx, path.Join(elements...), maxManifestSize)
	if err == nil {
		content, err = usertext.Decode(content)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && d.err == nil {
		d.err = fmt.Errorf("cannot detect the checks: %w", err)
	}
	return string(content)
}

// First returns the first of the names that exists in dir, or "".
func (d *Detector) First(dir string, names ...string) string {
	for _, name := range names {
		if d.Tree.Has(path.Join(dir, name)) {
			return name
		}
	}
	return ""
}

// Has reports whether dir has one of the files.
func (d *Detector) Has(dir string, names ...string) bool { return d.First(dir, names...) != "" }

// Inherits reports whether dir or a folder above it has one of the files.
func (d *Detector) Inherits(dir string, names ...string) bool {
	return slices.ContainsFunc(Upward(dir), func(dir string) bool { return d.Has(dir, names...) })
}

// AnyFile reports whether a file of dir matches, outside the nested projects and
// the folders that skip names. match gets the path from dir.
func (d *Detector) AnyFile(dir string, nested []string, skip, match func(name string) bool) bool {
	return slices.ContainsFunc(d.Tree.Under(dir), func(file git.File) bool {
		return match(Relative(file.Path, dir)) && Owns(dir, nested, skip, file.Path)
	})
}

// Owns reports whether a file below dir is outside the nested projects and the folders that skip names.
func Owns(dir string, nested []string, skip func(folder string) bool, file string) bool {
	folders := strings.Split(Relative(file, dir), "/")
	return !slices.ContainsFunc(nested, func(other string) bool { return Within(file, other) }) &&
		(skip == nil || !slices.ContainsFunc(folders[:len(folders)-1], skip))
}

// EndsIn returns a test for names with one of the suffixes.
func EndsIn(suffixes ...string) func(string) bool {
	return func(name string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
}

// Mentions reports whether the text holds one of the phrases.
func Mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// IsAmong reports whether the word is one of those that spaces separate in the list.
func IsAmong(word, list string) bool {
	return word != "" && strings.Contains(list, word) && slices.Contains(strings.Fields(list), word)
}

// searched makes a new tree cost only its changed files.
var searched = sync.OnceValue(func() memo.Table[[2]string, bool] { return memo.New[[2]string, bool](50_000) })

// Contains reports whether a file holds the phrase.
func (d *Detector) Contains(file git.File, phrase string) bool {
	found, _ := searched().Load([2]string{file.ID, phrase}, func() (bool, error) {
		text := d.Read(file.Path)
		return strings.Contains(text, phrase), d.err
	})
	return found
}
