package seeded

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	largestFile = 1 << 20

	// Hidden files, others' code and manifests decide which checks there are, rather than how they end.
	untouchedPaths = `(^|/)(\.|vendor/|node_modules/|third_party/|go\.(mod|sum|work)|package(-lock)?\.json$|` +
		`pnpm-[a-z]+\.yaml$|pyproject\.toml$|setup\.(py|cfg)$|requirements[^/]*\.txt$)|\.lock$`
	fixturePaths = `(^|/)(testdata|_*fixtures?_*|__snapshots__)/`
	testPaths    = `_test\.(go|py)$|(^|/)test_[^/]*\.py$|\.(test|spec)\.[cm]?[jt]sx?$|` +
		`(^|/)(tests?|__tests__)/.*\.[cm]?[jt]sx?$`
	// Code that is neither the product nor a test.
	sidePaths = `(^|/)(tests?|docs?|examples?|bench|benchmarks?|dist|__mocks__)/|` +
		`(^|/)conftest\.py$|\.(d|min|config)\.[cm]?[jt]s$`
)

type language struct {
	extensions []string
	spots      func(path string, content []byte) []spot
	// failingFile returns a new file that belongs beside the given one.
	failingFile func(path string, content []byte) (name, text string)
}

func (l language) owns(name string) bool { return slices.Contains(l.extensions, path.Ext(name)) }

type entry struct {
	path string
	*File
}

// tree sorts the files that may be edited by their role.
type tree struct {
	language                             language
	sources, tests, docs, data, fixtures []entry
}

func (e *Editor) readTree() (tree, error) {
	listing, err := exec.Command("git", "-C", e.root, "ls-files", "-z").Output()
	if err != nil {
		return tree{}, fmt.Errorf("listing the files of %s: %w", e.root, err)
	}
	untouched, fixture := regexp.MustCompile(untouchedPaths), regexp.MustCompile(fixturePaths)
	test, side := regexp.MustCompile(testPaths), regexp.MustCompile(sidePaths)
	names := slices.DeleteFunc(strings.Split(string(listing), "\x00"), func(name string) bool {
		return untouched.MatchString(name) || e.Paths != nil && !e.Paths.MatchString(name)
	})
	t := tree{language: mainLanguage(names)}
	for _, name := range names {
		file := entry{name, readFile(filepath.Join(e.root, name))}
		switch {
		case file.File == nil:
		case fixture.MatchString(name):
			t.fixtures = append(t.fixtures, file)
		case path.Ext(name) == ".md" || path.Ext(name) == ".rst":
			t.docs = append(t.docs, file)
		case !t.language.owns(name):
			t.data = append(t.data, file)
		case test.MatchString(name):
			t.tests = append(t.tests, file)
		case !side.MatchString(name):
			t.sources = append(t.sources, file)
		}
	}
	return t, nil
}

func mainLanguage(names []string) language {
	count := func(l language) (files int) {
		for _, name := range names {
			if l.owns(name) {
				files++
			}
		}
		return files
	}
	return slices.MaxFunc([]language{golang(), javascript(), python()}, func(a, b language) int {
		return count(a) - count(b)
	})
}

// readFile returns nil for all but a small regular file. A link could lead out of the tree.
func readFile(path string) *File {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return &File{content, info.Mode().Perm()}
}
