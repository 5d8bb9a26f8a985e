package detect

import (
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/sys/git"
)

// Rules says how the projects of one ecosystem are found and checked.
type Rules struct {
	Name       string            // the language of its projects
	Manifests  []string          // the files by which a project is found
	Everywhere []string          // manifests that every folder of a build has, and so mark no project
	Tags       map[string]string // the language tags that files at the top give; spaces separate both
	Installed  []string          // names of the folders that hold dependencies
	TestTools  []string          // phrases of a script that only wraps the tests which its built-ins run

	Tasks     []*TaskFile
	Commands  Commands
	Launchers string // phrases, between commas, of the programs that only start the command after them
	// ProgramOptions are those of its commands, between spaces, whose value after = is a program that must be on PATH.
	ProgramOptions string
	// Unmeasured returns what is left of a command that runs tests and also measures, or nil for any other.
	// It gets the words as they are written.
	Unmeasured func(words []string) []string
	// Adapt puts a command of CI into the form in which a check runs it best.
	Adapt func(Adopted)
	// AdaptInstall gets the words of each command by which CI installs something in the project's own folder.
	AdaptInstall func(p *Project, commands [][]string)
	// Hooks returns what the project runs before a commit or push. An error starts with FILE:LINE.
	Hooks func(*Detector) ([]ci.Job, error)

	Checks      []Definition
	Shares      map[string][]string // its language tags for the built-ins that another ecosystem defines
	Tools       map[string]string   // what to do when a program is missing
	Audits      []Audit             // the first that fits a project counts
	Conventions []Convention
	Lockfiles   []Lockfile
	Menders     []Mender // the first that fits counts

	// Find adds its projects, with their checks and set-ups.
	Find func(*Detector)

	Keep     []string // what its set-ups make, and so survives between runs
	Programs []string // the folders of such an install that the user's own checks get on PATH
	Trace    string   // the endings, between spaces, of files that show it in a tree; see check.Command.Absent
	// Complete adds what holds for every check of a tree, the user's own too.
	Complete func(*git.Tree, *check.Suite)
}

// Definition is what is fixed about a built-in, whatever the project.
type Definition struct {
	Name        string
	Description string
	Kind        check.Kind
	Languages   []string      // tags, or "*"; by default the name of an ecosystem that has manifests
	Profiles    []string      // by default all
	On          []string      // by default check.OnPush
	Timeout     time.Duration // by default check.DefaultTimeout
	Opaque      bool          // its command does not show which tests it runs
}

// The usual values of a definition's Profiles and On.
var (
	Everyday = []string{"fast", "full"}
	Thorough = []string{"full", "release"}
	Full     = []string{"full"}
	Release  = []string{"release"}

	OnTag        = []string{check.OnTag}
	OnPushAndTag = []string{check.OnPush, check.OnTag}
)

// Audit looks for known flaws in a project's dependencies.
type Audit struct {
	Mention string // the project's own automation must have this phrase
	Needs   string // and the project this file, if one is named
	Run     string
	Tool    string
}

// Adopted is a check that is one command of the project's CI.
type Adopted struct {
	*Project
	Check     *check.Check
	Words     []string // as written
	Compares  bool     // it fails if files have been rewritten
	RunsTests bool     // it is seen to reach a test runner
}
