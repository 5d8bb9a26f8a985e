package units

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/testrun"
	"actiond/internal/core/unit"
	"actiond/internal/run/evidence"
	"actiond/internal/sys/disk"
)

const (
	// Folder lies in a repository's, and has one for each check.
	Folder = "units"
	// format must rise when a stored pass would be read differently.
	format = 1
	// keptPasses lets a unit go back to an earlier edit, or to another branch.
	keptPasses = 3
	// keptSharedPasses is for a shelf that serves a team's branches.
	keptSharedPasses = 8
)

// history is what is known of one unit.
type history struct {
	Failed   bool // when it last ran
	Duration time.Duration
	Passes   []*pass // the latest first
}

// pass is one passing run of a unit, with all that it has depended on.
type pass struct {
	Key     string
	At      time.Time
	Blind   string // why that may not be all, so that it only tells what reaches the unit
	Leaves  bool   // it has left or changed a file in the workspace, which another unit may need
	Facts   []evidence.Fact
	Shared  string // names the file with the facts that its whole group has in common
	Sources map[string]*source
	// Loaded has, by file, the components that it was learned to load. A change to such a file need not break it.
	Loaded map[string][]string

	Output unit.Packed
	Cases  []testrun.Case

	CanLearn bool // it may run again unasked, and has not yet
}

// source is a component as it was built into a pass.
type source struct {
	Files    map[string]string
	Outline  string            // empty until Executed is learned
	Executed map[string]string // its functions, with their digests
}

func (p *pass) isFresh() bool { return time.Since(p.At) < check.PassLifetime }

// Dir returns where, in a repository's folder, the units of a check or set-up are kept.
func Dir(repo, name string) string { return filepath.Join(repo, Folder, memo.Key(name)[:12]) }

// Reached returns the files of the tree that the units of some tests have read or executed when they last passed,
// as far as that is known. workDir is the check's folder in the tree.
func Reached(dir, workDir string, tests []testrun.Case) (files []string) {
	const mostUnits = 20
	asked := map[string]bool{}
	for _, test := range tests {
		if asked[test.Unit] || len(asked) == mostUnits {
			continue
		}
		asked[test.Unit] = true
		if passes := (shelf{files: Directory(dir)}).history(test.Unit).Passes; len(passes) > 0 {
			files = append(files, passes[0].reached(workDir)...)
		}
	}
	return files
}

func (p *pass) reached(workDir string) (files []string) {
	executes := func(name string) bool { return p.Sources[name].Outline == "" || len(p.Sources[name].Executed) > 0 }
	for _, fact := range p.Facts {
		components, isOnlyLoaded := p.Loaded[fact.Path]
		if fact.IsSource() && (!isOnlyLoaded || slices.ContainsFunc(components, executes)) {
			files = append(files, fact.Path)
		}
	}
	for name, built := range p.Sources {
		for file := range built.Files {
			if executes(name) {
				files = append(files, path.Join(workDir, file))
			}
		}
	}
	return files
}

// Prune deletes, under the folder of all repositories, what was stored before a time or is too old to be reused.
func Prune(repos string, before time.Time) {
	for _, dir := range disk.Glob(repos, "*/"+Folder+"/*") {
		_ = filepath.WalkDir(dir, func(file string, _ fs.DirEntry, _ error) error {
			stored := time.Unix(0, disk.LinkStampOf(file).Modified)
			if stored.Before(before) || time.Since(stored) > 2*check.PassLifetime {
				_ = os.Remove(file) // which takes a folder only once it is empty
			}
			return nil
		})
	}
}
