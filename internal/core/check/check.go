// Package check defines checks and reads them from .actiond.yml.
package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"actiond/internal/core/ci"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
)

// DefaultTimeout bounds a check or set-up that names no timeout.
const DefaultTimeout = 10 * time.Minute

// PassLifetime is how long a pass may be reused.
const PassLifetime = 24 * time.Hour

// Kind says what a check's success is evidence of.
type Kind string

// The kinds of check.
const (
	Test      Kind = "test"
	Lint      Kind = "lint"
	Typecheck Kind = "typecheck"
	Build     Kind = "build"
	Custom    Kind = "custom" // the user's own
	Report    Kind = "report"
	Record    Kind = "record" // only in stored runs: ActionD's echo, which checks nothing
	Gate      Kind = "gate"   // judges the other jobs of its run
)

// Evidence reports whether the check counts toward a pass.
func (k Kind) Evidence() bool { return k != Report && k != Record && k != Gate }

// Is goes by the words that describe a user's own check, which has no other way to say what it does.
func (k Kind) Is(wanted Kind, description string) bool {
	words := strings.FieldsFunc(strings.ToLower(description), func(r rune) bool { return !unicode.IsLetter(r) })
	isNamed := slices.Contains(words, string(wanted)) || slices.Contains(words, string(wanted)+"s")
	return k == wanted || k == Custom && isNamed
}

// The events that start checks.
const (
	OnPush = "push" // also what `actiond check` runs
	OnTag  = "tag"
)

// DefaultProfile applies when a request names none.
const DefaultProfile = "fast"

// Profiles lists the profiles from narrow to wide.
func Profiles() []string { return []string{DefaultProfile, "full", "release"} }

// Command is what a check and a set-up have in common.
type Command struct {
	Run     string            `json:"run"`
	Dir     string            `json:"dir,omitempty"`    // relative to the tree
	Inputs  []string          `json:"inputs,omitempty"` // empty means the whole tree
	Env     map[string]string `json:"env,omitempty"`
	PassEnv []string          `json:"passEnv,omitempty"`
	Timeout time.Duration     `json:"timeout"`
	Tools   []Tool            `json:"tools,omitempty"` // programs without which it cannot judge

	// Prepend puts folders of the tree first in search paths such as PATH.
	Prepend map[string][]string `json:"prepend,omitempty"`
	// Exclusive keeps the commands of a run that share this name from running at once.
	Exclusive string `json:"exclusive,omitempty"`
	// Absent names the ecosystems of which the tree has no trace, so that a check needs no guard against their tools.
	Absent []string `json:"absent,omitempty"`
}

// Variables that a command gets if it mentions them. Their values stay out of its key.
const (
	ProgramVariable = "ACTIOND_PROGRAM" // the path of this program
	CacheVariable   = "ACTIOND_CACHE"   // a folder of the check's own that lasts as long as the workspace
	ResultsVariable = "ACTIOND_RESULTS" // one for remembered results, which is new whenever those are in doubt
)

// Mentions reports whether the command or one of its variables uses the named variable.
func (c Command) Mentions(variable string) bool {
	texts := append(slices.Collect(maps.Values(c.Env)), c.Run)
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, variable) })
}

// Argv returns the process that runs the command, which ends at its first failure.
func (c Command) Argv() []string {
	script, err := shell.Strict(c.Run)
	if err != nil { // Load refuses such a command, but a stored plan may hold one
		script = "echo " + shell.Quote("syntax error on "+err.Error()) + " >&2; exit 2"
	}
	return []string{"/bin/sh", "-c", script}
}

// Tool is a program that a command requires.
type Tool struct {
	Name    string `json:"name"`
	Install string `json:"install"` // what to do when it is missing
}

// Setup prepares a workspace, and runs again only when its inputs change.
type Setup struct {
	Command
	Name string `json:"name"`
	// SelfContained promises that all it leaves outside the kept paths is litter.
	SelfContained bool `json:"selfContained,omitempty"`
	// OnlyTidies promises that it makes nothing, so that its inputs are no part of a check's key.
	OnlyTidies bool `json:"onlyTidies,omitempty"`
	// OnlyDownloads promises that it only fills a cache of modules, each known by its version.
	OnlyDownloads bool `json:"onlyDownloads,omitempty"`
	// Outputs are paths of the tree that are removed before it runs, so nothing of an earlier install is left.
	Outputs []string `json:"outputs,omitempty"`
}

// Check is a named command that judges a tree.
type Check struct {
	Command
	Name      string   `json:"name"`
	Kind      Kind     `json:"kind"`
	Needs     []string `json:"needs,omitempty"`
	Setups    []string `json:"setups,omitempty"`
	Profiles  []string `json:"profiles,omitempty"` // empty means all
	On        []string `json:"on"`
	Refs      []string `json:"refs,omitempty"` // empty means all
	Cache     bool     `json:"cache"`
	Approval  bool     `json:"approval,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"`
	RunsOn    []string `json:"runsOn,omitempty"` // labels that a worker must have
	Disabled  bool     `json:"disabled,omitempty"`

	// Source is the place in the project's CI, hooks or .actiond.yml that has the command. It is no part of a key.
	Source string `json:"-"`
	// Stage keeps a check that writes files of the tree from running beside those that read them.
	Stage Stage `json:"stage,omitempty"`
	// Optional lets a check be skipped, and named as not covered, where its tool cannot work.
	Optional bool `json:"optional,omitempty"`

	// Workflow, when set, runs in place of Run.
	Workflow *WorkflowJob `json:"workflow,omitempty"`
	// Manual is Run as a person would type it in their own checkout, where that differs.
	Manual string `json:"manual,omitempty"`
	// Reader names the code that understands the command's output.
	Reader string `json:"reader,omitempty"`
	// Skip says why a detected check has nothing to do.
	Skip string `json:"skip,omitempty"`
	// Refusal says why a detected check cannot judge. It ends as an error, and Run is only a suggestion.
	Refusal string `json:"refusal,omitempty"`
	// Unrun marks a check or refusal for tests that were found by their names. It goes if another check runs them.
	Unrun bool `json:"unrun,omitempty"`
	// Plugin marks a check of this machine. Unless there is a Run, it runs in its place.
	Plugin *Plugin `json:"plugin,omitempty"`
	// Policy is the content of the rules that the policy gate applies.
	Policy []byte `json:"policy,omitempty"`
}

// Stage orders the checks of a run. Each waits for those of earlier stages, and those of the last take turns.
type Stage int

// The stages beside the usual one.
const (
	First Stage = -1
	Last  Stage = 1
)

// Plugin is a program outside the tree that speaks the plugin protocol.
type Plugin struct {
	Argv    []string `json:"argv"`
	Dir     string   `json:"dir"` // absolute
	Version string   `json:"version,omitempty"`
}

// New returns a check with the default settings.
func New(name string, kind Kind, run string) Check {
	return Check{Name: name, Kind: kind, On: []string{OnPush}, Cache: true, Command: Command{Run: run, Timeout: DefaultTimeout}}
}

// ByHand returns a command with which a person can repeat the check.
func (c Check) ByHand() string {
	if c.Manual == "" && strings.Contains(c.Run, ProgramVariable) { // which only a check has
		return "actiond check " + shell.Quote(c.Name)
	}
	return cmp.Or(c.Manual, c.Run)
}

// Foregone returns the result of a check that is known without running it.
func (c Check) Foregone() (result verdict.Result, known bool) {
	if c.Refusal != "" {
		return verdict.Result{Outcome: verdict.Error, Reason: c.Refusal}, true
	}
	return verdict.Result{Outcome: verdict.Skipped, Reason: c.Skip}, c.Skip != ""
}

// HasEffects reports whether the check may act on the outside world, so that
// it is never cached, run by a hook or repeated unasked.
func (c Check) HasEffects() bool { return c.Approval || !slices.Contains(c.On, OnPush) }

// Suite is everything that can be run on one tree.
type Suite struct {
	Checks []Check
	Setups []Setup // in the order they run
	Retained

	Include        []string      // globs for ignored files of the checkout that the checks get
	NotCovered     []verdict.Gap // what the project's CI does, and no check
	Compares       bool          // the project's CI fails if files of the tree have been rewritten
	LooseLockfiles []string      // the names of those that it does not insist on
	DetectionOff   bool          // its file says `detect: false`
	Pins           []ci.Pin
	Notes          []string
}

// Find returns the check with the given name, or nil.
func (s *Suite) Find(name string) *Check {
	if i := slices.IndexFunc(s.Checks, func(c Check) bool { return c.Name == name }); i >= 0 {
		return &s.Checks[i]
	}
	return nil
}

// Names lists the checks.
func (s *Suite) Names() []string {
	names := make([]string, len(s.Checks))
	for i, c := range s.Checks {
		names[i] = c.Name
	}
	return names
}

// The gates are the checks that the engine judges itself, with no process and no workspace.
const (
	PolicyGateName   = "policy_gate"
	ApprovalGateName = "approval-gate"
)

// Gates returns them all.
func Gates() []Check {
	return []Check{
		{Name: PolicyGateName, Kind: Gate, On: []string{OnPush}, Profiles: []string{"full", "release"}},
		{Name: ApprovalGateName, Kind: Gate, On: []string{OnTag}, Profiles: []string{"release"}, Approval: true},
	}
}

// HasCommand reports whether the check is a process, and not judged by the engine itself.
func (c Check) HasCommand() bool { return c.Kind != Record && c.Kind != Gate }

// Workflow is one job of a GitHub Actions workflow, to be run as a check.
type Workflow struct {
	File       string            `json:"file"`                 // in the tree, or in its .github/workflows
	Job        string            `json:"job,omitempty"`        // its id, or its name on GitHub; empty means the only one
	Matrix     map[string]string `json:"matrix,omitempty"`     // values that the matrix entry must have
	Event      string            `json:"event,omitempty"`      // that it runs for; empty means push, or else the first
	Repository string            `json:"repository,omitempty"` // OWNER/NAME on GitHub, if known
}

// WorkflowJob is a Workflow with what planning has found out about it.
type WorkflowJob struct {
	Workflow
	Content []byte `json:"content"` // of the file
	SHA     string `json:"sha,omitempty"`
	Ref     string `json:"ref,omitempty"`
	// Called has the tree's own actions and workflows that the file uses, by path.
	Called map[string][]byte `json:"called,omitempty"`
	// Base is the default branch, and BaseSHA its commit, if the repository tells them.
	Base    string `json:"base,omitempty"`
	BaseSHA string `json:"baseSha,omitempty"`

	Hidden []string `json:"hidden,omitempty"` // where the caller keeps credentials
}
