package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
	"actiond/internal/sys/git"
)

// maxSuites bounds the checks of one convention. Further suites are counted to the top folder.
const maxSuites = 20

// testSuite is the tests of one convention in one folder, which no built-in runs.
type testSuite struct {
	*Convention
	dir  string
	file string // one of its tests
	at   place  // of that file

	// isBuried is set if the file lies deep in a test folder and the suite has no manifest, as with a test
	// framework that was copied there.
	isBuried bool
}

// doubt orders the signs of one suite: the file with the least stands for it.
func (s testSuite) doubt() int {
	switch {
	case s.isBuried:
		return 2
	case s.isSlow():
		return 1
	}
	return 0
}

// isSlow reports whether the default profile leaves the suite out, as it does integration-test.
func (s testSuite) isSlow() bool { return NamesSlowTests(strings.ToLower(Relative(s.file, s.dir))) }

// detectUnrun adds a check for each suite outside the projects: one that runs it, or one that keeps the tree from
// passing.
func (d *Detector) detectUnrun() {
	suites := d.findSuites()
	for _, suite := range suites {
		saysMore := func(other testSuite) bool {
			return slices.Contains(suite.YieldsTo, other.Name) && Within(suite.file, other.dir)
		}
		if slices.ContainsFunc(suites, saysMore) {
			continue
		}
		holdsIt := func(other testSuite) bool { return other.doubt() == 0 && Within(suite.file, other.dir) }
		if suite.isBuried && slices.ContainsFunc(suites, holdsIt) {
			d.Suite.NotCovered = append(d.Suite.NotCovered, verdict.Gap{
				Step: "the " + suite.What + " tests", Source: suite.file, Why: "they seem to be a fixture of other tests",
			})
			continue
		}
		p := d.NewProject(suite.dir)
		p.Language = suite.Name
		folder := cmp.Or(Relative(cmp.Or(suite.at.tests, suite.at.dir), suite.dir), ".")
		file := Relative(suite.file, suite.dir)
		run := strings.NewReplacer("{file}", shell.Quote(file), "{folder}", shell.Quote(folder)).Replace(suite.Run)
		c := check.New(p.name(suite.Name), check.Test, run)
		c.Dir, c.Unrun, c.Profiles = suite.dir, true, check.Profiles()
		if suite.isSlow() {
			c.Profiles = c.Profiles[1:]
		}
		if p.Checks = append(p.Checks, &c); suite.Adapt != nil {
			p.Language, c.Timeout = suite.owner, ciTimeout
			suite.Adapt(p, &c)
			continue
		}
		c.Refusal = fmt.Sprintf("no check runs the %s tests, such as %s; under `checks:` in .actiond.yml, write `%s: %s` "+
			"with your command for them, or `%[3]s: {enabled: false}` to leave them out",
			suite.What, suite.file, yamlText(c.Name), yamlText(run))
	}
}

// suiteFinder goes through a tree once.
type suiteFinder struct {
	*Detector
	tested testedFolders
	suites []testSuite
	counts map[*Convention]int // of the suites
}

func (d *Detector) findSuites() []testSuite {
	f := &suiteFinder{Detector: d, tested: d.testedFolders(), counts: map[*Convention]int{}}
	var at place
	var settled []*Convention // of which no further file in that place can tell more
	for _, file := range d.Tree.Files {
		candidates := d.byExtension[path.Ext(file.Path)]
		if candidates == nil {
			continue
		}
		dir, base := path.Split(file.Path)
		if dir = strings.TrimSuffix(dir, "/"); dir != at.dir {
			at, settled = d.placeOf(dir), settled[:0]
		}
		for _, c := range candidates {
			if at.aside || slices.Contains(settled, c) {
				continue
			}
			if like := c.likeness(at, base); like != unlike && f.consider(c, at, file, like) {
				settled = append(settled, c)
			}
		}
	}
	return f.suites
}

// consider takes a file that looks like a test for a sign of a suite, and reports whether that settles its folder.
func (f *suiteFinder) consider(c *Convention, at place, file git.File, like likeness) (settled bool) {
	if c.language != "" && f.tested.has(c.language, at.dir) {
		return true
	}
	suite := testSuite{Convention: c, dir: f.suiteFolder(c, at), file: file.Path, at: at}
	if !slices.ContainsFunc(f.suites, suite.isSame) && f.counts[c] >= maxSuites {
		suite.dir = ""
	}
	suite.isBuried = at.depth > 1 && !f.Has(suite.dir, suite.Manifests...)
	known := slices.IndexFunc(f.suites, suite.isSame)
	switch {
	case known >= 0 && f.suites[known].doubt() == 0:
		return true
	case known >= 0 && suite.doubt() >= f.suites[known].doubt():
	case f.isFixture(suite, like):
		return like == plainly
	case !f.readsAsTest(suite, file):
	case known >= 0:
		f.suites[known] = suite
	default:
		f.suites = append(f.suites, suite)
		f.counts[c]++
	}
	return false
}

func (s testSuite) isSame(other testSuite) bool {
	return s.Convention == other.Convention && s.dir == other.dir
}

// testedFolders holds the languages of the projects that have a test check, by folder.
type testedFolders map[string][]string

func (d *Detector) testedFolders() testedFolders {
	tested := testedFolders{}
	isTest := func(c *check.Check) bool {
		definition, _ := d.Lookup(c.Name)
		return c.Kind == check.Test && c.Skip == "" && !definition.Opaque
	}
	for _, p := range d.Projects {
		if slices.ContainsFunc(p.Checks, isTest) {
			tested[p.Dir] = append(tested[p.Dir], p.Language)
		}
	}
	return tested
}

// has reports whether a project at or above dir is tested: one of that language, or with "" of any.
func (t testedFolders) has(language, dir string) bool {
	for {
		if languages := t[dir]; language == "" && languages != nil || slices.Contains(languages, language) {
			return true
		}
		if dir == "" {
			return false
		}
		dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
	}
}

// suiteFolder returns where a suite is run from: the outermost folder with its manifest, or else
// the one above its tests.
func (d *Detector) suiteFolder(c *Convention, at place) string {
	above := at.dir
	if at.tests != "" {
		above = Upward(at.tests)[1]
	}
	for _, dir := range slices.Backward(Upward(above)) {
		if d.Has(dir, c.Manifests...) {
			return dir
		}
	}
	if at.tests == "" {
		return ""
	}
	if path.Base(above) == "src" {
		return Upward(above)[1]
	}
	return above
}

// isFixture reports whether a file that is named like a test is more likely the input of other tests.
func (f *suiteFinder) isFixture(suite testSuite, like likeness) bool {
	at := suite.at
	if at.tests == "" {
		// A cross-platform app's native folders are tested through the app.
		return slices.ContainsFunc(Upward(at.dir), func(dir string) bool {
			return IsAmong(path.Base(dir), "android ios macos") && f.Has(path.Dir(dir), "package.json", "pubspec.yaml")
		})
	}
	if !f.tested.has("", at.tests) {
		return f.isSampleProject(at)
	}
	if like == loosely {
		return f.holdsTestedCode(at.tests)
	}
	return suite.isBuried || f.isSampleProject(at)
}

// isSampleProject reports whether a folder between the place and its test folder has a manifest.
func (f *suiteFinder) isSampleProject(at place) bool {
	for _, dir := range Upward(at.dir) {
		if dir == at.tests {
			break
		}
		if f.Has(dir, f.projectFiles...) && !IsAmong(path.Base(dir), "e2e integration") {
			return true
		}
	}
	return false
}

// holdsTestedCode reports whether a test folder has files that a built-in runs.
func (f *suiteFinder) holdsTestedCode(dir string) bool {
	return slices.ContainsFunc(f.Tree.Under(dir), func(file git.File) bool {
		return slices.ContainsFunc(f.byExtension[path.Ext(file.Path)], func(c *Convention) bool {
			return c.language != "" && f.tested.has(c.language, dir)
		})
	})
}

// readsAsTest looks into a file where its name is not enough.
func (d *Detector) readsAsTest(suite testSuite, file git.File) bool {
	isManifest := slices.Contains(suite.Manifests, path.Base(file.Path))
	switch {
	case isManifest && suite.at.dir != suite.dir && suite.at.dir != suite.at.tests:
		return false // a large build has thousands
	case suite.Holds != nil:
		return slices.ContainsFunc(suite.Holds, func(phrase string) bool { return d.Contains(file, phrase) })
	case slices.Contains(suite.Interpreters, "sh"): // a script may only start the tests of another language
		text := phraseText(d.readScript(file.Path))
		return !slices.ContainsFunc(d.Conventions, func(c *Convention) bool {
			return c != suite.Convention && c.isNamedIn(text)
		})
	}
	return true
}
