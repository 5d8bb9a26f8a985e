// Package unit is what a test runner and actiond say to each other about units: the parts of a check that run
// apart from one another, such as Go's packages or Vitest's files.
//
// A runner writes each Request into the folder that Variable names, and then that file's name as a line into the
// pipe there. The Reply appears under the same name with ReplySuffix.
package unit

import (
	"time"

	"actiond/internal/core/testrun"
)

// The channel between the two.
const (
	Variable    = "ACTIOND_UNITS"
	Pipe        = "pipe"
	ReplySuffix = ".reply"
)

// MaxOutput is the most bytes that are kept of what a unit prints. One that prints more always runs.
const MaxOutput = 16 << 20

// MaxShareOutput is the same for all units of a share. A suite with one that prints more stays whole.
const MaxShareOutput = 4 * MaxOutput

// The names of the observer's scopes start with that of a group, and go on with one of these.
const (
	ScopeOwn    = "/unit/"   // and the unit's name
	ScopeAll    = "/all"     // what every unit depends on, such as loading the configuration
	ScopeFor    = "/for/"    // and a module's path: as ScopeAll, but for that module, which belongs to those that load it
	ScopePooled = "/pooled"  // as ScopeAll, but for all modules
	ScopeNone   = "/nothing" // what no unit depends on, such as finding them
)

// Request has one of Ask, Done and End. With none, it only asks whether the command is observed.
type Request struct {
	Group string `json:"group"` // names one start of a runner among those of its check
	Ask   *Ask   `json:"ask,omitempty"`
	Done  *Done  `json:"done,omitempty"` // gets no reply
	End   *End   `json:"end,omitempty"`
}

// Ask is the question which units must run.
type Ask struct {
	Noun       string               `json:"noun"`            // for a unit
	Key        []string             `json:"key"`             // the runner's version, arguments and the like
	Tools      []string             `json:"tools,omitempty"` // files that belong to the key
	Env        []string             `json:"env"`
	Units      []Unit               `json:"units"`
	Components map[string]Component `json:"components,omitempty"`

	// Whole says why all must run, in any order.
	Whole string `json:"whole,omitempty"`
	// Reports says that the runner leaves reports, in which a unit that did not run would be missing.
	Reports bool `json:"reports,omitempty"`
	// NeedsOne is for a runner that would fail with nothing to run.
	NeedsOne bool `json:"needsOne,omitempty"`
	// Together says that the units share a process. None is then reused, and their order is the runner's.
	Together bool `json:"together,omitempty"`
	// SharesProcesses says that units take turns in a process, whose caches may serve the next.
	SharesProcesses bool `json:"sharesProcesses,omitempty"`
	// Logs says that the runner can tell by itself what a unit has read.
	Logs bool `json:"logs,omitempty"`
	// Loads says that units load their components as they run. Those are known only from Learning, and come when wanted.
	Loads bool `json:"loads,omitempty"`
	// Width is how many units the runner takes at once. With it, some may run on other workers; see Reply.Awaits.
	Width int `json:"width,omitempty"`
	// Learner starts the runner again, to find out which functions each unit executes.
	Learner *Command `json:"learner,omitempty"`
}

// Unit is one that could run.
type Unit struct {
	Name       string   `json:"name"`
	Scope      string   `json:"scope,omitempty"` // what follows ScopeOwn, if that is not Name
	Key        string   `json:"key,omitempty"`
	Components []string `json:"components,omitempty"` // that are built into it; the first are its Own
	Own        int      `json:"own,omitempty"`        // how many of them it depends on whole
	Whole      string   `json:"whole,omitempty"`      // why it must always run
}

// Component is source code that is built into units. Its values are digests.
type Component struct {
	Files map[string]string `json:"files"`
	File  string            `json:"file,omitempty"` // in place of those, the path of one that was loaded
	// The others come only when a Reply wants them. A change that leaves the Outline
	// alone matters only to the units that execute one of the Functions that it has changed.
	Outline   string            `json:"outline,omitempty"`
	Functions map[string]string `json:"functions,omitempty"`
}

// Command is a process to start.
type Command struct {
	Argv []string `json:"argv"`
	Dir  string   `json:"dir"`
	Env  []string `json:"env"`
}

// Reply answers an Ask or an End.
type Reply struct {
	Observed bool     `json:"observed"`
	Wanted   []string `json:"wanted,omitempty"` // components in full, in a second Ask; the rest is then empty
	Run      []string `json:"run"`              // the likeliest to fail first
	Reused   []Reused `json:"reused,omitempty"`

	// For units that run Together. Each of Alone runs first, in a process of its own, and only a failure is told.
	// When Learning, each of Run does, and nothing else.
	Alone    []string `json:"alone,omitempty"`
	Learning bool     `json:"learning,omitempty"`

	// IsShare says that the units run for another worker, which wants what they print in the End.
	IsShare bool `json:"isShare,omitempty"`
	// Awaits says that other workers run further units. The reply to the End then takes as long as they do.
	Awaits bool `json:"awaits,omitempty"`
	// In that reply: what the runner prints for them, and whether it must fail.
	Printed []Printed `json:"printed,omitempty"`
	Failed  bool      `json:"failed,omitempty"`
}

// Printed is all the output of one start of a runner.
type Printed struct {
	Stdout Packed `json:"stdout"`
	Stderr Packed `json:"stderr"`
}

// Reused is a unit whose pass stands.
type Reused struct {
	Name    string   `json:"name"`
	Output  Packed   `json:"output,omitempty"`
	Despite []string `json:"despite,omitempty"` // components that have changed, in functions that it does not execute
}

// Done is a unit's result.
type Done struct {
	Name     string         `json:"name"`
	Passed   bool           `json:"passed"`
	Duration time.Duration  `json:"duration_ns"`
	Output   []byte         `json:"output,omitempty"` // to print in its place
	Cases    []testrun.Case `json:"cases,omitempty"`  // to count in its place
	Reads    []string       `json:"reads,omitempty"`  // paths that the runner has read for it, or has logged
	Blind    string         `json:"blind,omitempty"`  // why it may have read more

	// Loaded has the components that it has loaded, in full, when Learning.
	Loaded map[string]Component `json:"loaded,omitempty"`
	// Spans has by path the first and last lines of the functions that it has executed, when Learning.
	Spans map[string][][2]int `json:"spans,omitempty"`
}

// End says that no unit is running any more.
type End struct {
	// Void says why no pass counts, such as an error that belongs to no unit.
	Void string `json:"void,omitempty"`
	// Modules has how often the runner has opened each to serve units. Opened more often, it belongs to all.
	Modules map[string]int `json:"modules,omitempty"`
	// Printed may come for a share. Without it, the share's log and cases are added to those of its job.
	Printed *Printed `json:"printed,omitempty"`
}
