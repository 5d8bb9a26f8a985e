// Package spec is the form in which a folder describes its ecosystem.
package spec

import (
	"strings"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Ecosystem is all that is known of one language or family of tools. Any part may be left out.
// Below Readers it holds only lists and maps, so that those of all ecosystems add up.
type Ecosystem struct {
	Detection detect.Rules
	// Readers holds formats by the name that a check gives. Those under a general name extend that one.
	Readers map[string]reading.Format
	Helpers []helper.Command

	Variables Variables
	Prepare   []func(*Launch) error // before every command
	Tools     toolchain.Signs
	Sandbox   sandbox.Places
	Files     Files
	Observing Observing

	Diagnosis Diagnosis
	Guard     Guard

	Programs   [][2]string                  // that doctor looks for, each with what it is for
	Runtimes   map[string]string            // by manifests and lockfiles, their toolchain among Tools.Versions
	Stacks     []string                     // the language tags that name a type of project
	Frameworks map[string]map[string]string // by manifest and framework, the text that shows it
}

// Variables names environment variables, in globs. docs/reference/environment.md lists the first two.
type Variables struct {
	Passed      []string          // every command gets the caller's
	Downloads   []string          // only set-ups do
	SearchPaths []string          // lead to source code, and so must not lead into the user's checkout
	Sources     map[string]string // by ecosystem, a list of paths whose files count in the keys of its checks
	Unwritable  []string          // name folders that a confined command cannot write, and does better without
	Salts       map[string]string // where the part starts that Prepare adds; a nested actiond cuts it off
}

// Files names files and folders. A name may be a glob.
type Files struct {
	LocalPaths []string // manifests that can take a dependency from a path
	ExactPaths []string // those of them in which even a path as short as /lib is no pattern
	Settings   []string // of tools, which apply even where git ignores them; no globs
	Litter     []string // what checks leave behind, and many projects do not ignore
	Verified   []string // folders of which a tool uses only what fits the sources; no globs
}

// Observing says what a command's result does not depend on, although it is seen to touch it.
type Observing struct {
	// Locks are the names of empty files by which a tool keeps its own runs apart.
	Locks []string
	// Scratch is outside the tree: caches that their tool verifies against what it reads, logs and counters.
	// A name that ends in * stands for all that start so.
	Scratch []environ.Files
	// Sources has, for a program that stats every file of a folder, the extensions of those that it may then take
	// from a cache. Any other file it opens if it needs it.
	Sources map[string][]string
	// Imported are the extensions of source files that an editable install may lead to in the user's checkout.
	Imported []string
}

// RedirectMark, added to the path of such a file, is looked for by a guard that has led away from the file.
const RedirectMark = ".actiond-redirected"

// Guard says how a patch could change what is checked. Its strings are regular expressions unless noted.
type Guard struct {
	Settings  []string // names of files that say how checks run
	StandIns  []string // names of files that are loaded before, or in place of, the tool that judges
	Narrows   []string // lines of settings that leave tests out or hide their failure
	Skips     []string // code that makes a runner pass over a test
	Launchers []string // plain words that stand before a script in a command

	Manifests map[string]Manifest // by file name
	Recipes   map[string]Recipes  // by the program that reads them
	// Hides returns the files in place of which tools would take a new one.
	Hides []func(name string) []string
}

// Manifest is a file of which only a part says how checks run.
type Manifest struct {
	Checking func(text string) string            // returns that part
	Scripts  func(text string) map[string]string // returns its named commands
	Swaps    string                              // lines that swap a dependency, or leave code out of the build
	Bounds   bool                                // it decides which packages are checked, just by being there
}

// Recipes is a file of commands that is not shell as a whole.
type Recipes struct {
	File     string
	Commands func(text string) string
	Targets  func(text string) []string // the names under which a file would count as finished work
}

// Diagnosis is what diagnosing needs beside its rules.
type Diagnosis struct {
	ForeignFolders []string // a path that holds one is not the project's own
	ForeignRoots   []string // nor is one that starts with one of these
	ForeignNames   []string // nor is one of these bare names, unless the project has such a file
	// Fields fill the {name}s in a rule's rerun command. One whose name ends in Test is asked only about a test.
	Fields map[string]func(Failure) string
	// CaseReruns has by Case.Tool the rerun command of a failed test that the log does not show yet.
	CaseReruns map[string]string
	// Reruns are found by the words with which such a command starts.
	Reruns map[string]Rerun
}

// Rerun gets the rest of a command, and returns it with its tool started as the check does, or "" to leave it.
type Rerun func(rest string, check Check) string

// Failure is what a rerun command is made from.
type Failure struct {
	Test     string
	File     string // from the tool's folder, unless it lies Outside
	Outside  bool
	Suite    string                 // the test's file, or else File
	Captured map[string]string      // by the rule
	Has      func(name string) bool // in the tool's folder
}

// Check is how a failed check ran, with its secrets masked.
type Check struct {
	Command string
	Echoes  func() []string // the commands that a package manager printed as it started them
}

// Tables returns a Manifest.Checking for the tables of a TOML file whose names start with the pattern.
func Tables(pattern string) func(text string) string {
	return func(text string) string {
		var kept strings.Builder
		inside := true // dotted keys above the first table can set anything
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "[") {
				line = strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(line)
				inside = match.Groups(`^\[+\s*(?:`+pattern+`)`, line) != nil
			}
			if inside && !strings.HasPrefix(line, "#") {
				kept.WriteString(line)
			}
		}
		return kept.String()
	}
}
