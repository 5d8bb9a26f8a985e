package detect

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
)

// Convention describes one kind of test suite. Its patterns are for a file's name without the
// extension, and may have one *.
type Convention struct {
	Name       string // of the check that stands for such a suite
	What       string
	Extensions []string
	Anywhere   []string
	InTests    []string // only below a test folder
	Loose      bool     // any file right in a test folder, unless that serves another language's tests
	Holds      []string // the file must have one of these phrases
	YieldsTo   []string // conventions that say more about the same tests
	Manifests  []string // files that mark the folder from which the suite is run

	Run          string   // a likely command; {file} and {folder} stand for a test and its folder
	Runners      []string // the words by which a command is known to run the suite
	Interpreters []string // programs that run it when they are given its files
	Example      string   // a file that it must find

	// Adapt, if set, makes a check of Run.
	// Without it, the suite keeps the tree from passing until the user gives a command.
	Adapt func(*Project, *check.Check)

	owner    string // the name of its ecosystem
	language string // of the projects whose built-ins run it, if any do
}

// conventionOf returns the convention that a check is named after, or nil.
func (c *Catalog) conventionOf(checkName string) *Convention {
	name, _, _ := strings.Cut(checkName, ":")
	i := slices.IndexFunc(c.Conventions, func(kind *Convention) bool { return kind.Name == name })
	if i < 0 {
		return nil
	}
	return c.Conventions[i]
}

// likeness says how much a file's name and folder look like a test's.
type likeness int

const (
	unlike likeness = iota
	loosely
	plainly
)

func (c *Convention) likeness(at place, base string) likeness {
	stem := strings.TrimSuffix(base, path.Ext(base))
	isNamed := MatchesAny(c.Anywhere, stem) || at.tests != "" && MatchesAny(c.InTests, stem)
	isPlaced := at.tests != "" && at.dir == at.tests || at.dir == "" && (stem == "test" || stem == "tests")
	switch {
	case isNamed && !IsAmong(stem, "test_helper test_helpers test-helper test-helpers test-lib ExampleUnitTest"):
		return plainly
	case c.Loose && isPlaced && !isSupport(stem):
		return loosely
	}
	return unlike
}

// MatchesAny reports whether a name fits one of the patterns, each of which may have one *.
func MatchesAny(patterns []string, stem string) bool {
	for _, pattern := range patterns {
		if pattern[0] != '*' && !strings.HasPrefix(stem, pattern[:1]) {
			continue // it is asked about every file of a tree
		}
		prefix, suffix, hasStar := strings.Cut(pattern, "*")
		if stem == pattern || hasStar && strings.HasPrefix(stem, prefix) && strings.HasSuffix(stem, suffix) {
			return true
		}
	}
	return false
}

// isSupport recognises the files that serve tests, and are none.
func isSupport(stem string) bool {
	return Mentions(strings.ToLower(stem), "helper", "util", "common", "setup", "teardown", "lib", "env", "install",
		"init", "update", "generate", "mock", "fake", "stub", "entrypoint", "start", "bench", "fuzz")
}

// place is what a folder's path says about the files in it.
type place struct {
	dir   string
	tests string // the outermost test folder at or above it
	depth int    // folders below that one, without the usual divisions of a suite
	aside bool   // it holds fixtures, examples or other people's code
}

func (c *Catalog) placeOf(dir string) place {
	at := place{dir: dir}
	end := 0
	for name := range strings.SplitSeq(dir, "/") {
		end += len(name) + 1
		lower := strings.ToLower(name)
		switch {
		case at.tests == "" && IsAmong(lower, "test tests spec specs t __tests__ testsuite"):
			at.tests = dir[:end-1]
		case strings.HasSuffix(at.tests, "src/test") && IsAmong(name, "java kotlin scala groovy"):
			return at // the rest names a package, such as com/example
		case c.IsSideFolder(lower) || IsAmong(lower, foreignFolders), at.tests != "" && IsAmong(lower, fixtureFolders):
			at.aside = true
			return at
		case at.tests != "" && !IsAmong(lower, "unit integration e2e functional acceptance system feature cli"):
			at.depth++
		}
	}
	return at
}

// Names of folders, beside those of IsSideFolder, whose tests are not the project's own.
const (
	foreignFolders = "doc docs demo template skeleton scaffold boilerplate stubs snippets playground " +
		"deps external externals extern 3rdparty subprojects pods carthage contrib bench benchmark benchmarks"
	fixtureFolders = "test tests spec data resources files inputs input " +
		"expected snapshots golden corpus cases dummy support test_helper libs"
)
