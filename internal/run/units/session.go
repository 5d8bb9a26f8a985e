// Package units decides which parts of a check need to run, and keeps the passes of those that do.
// Package unit has what the test runners ask and tell.
package units

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"

	"actiond/internal/core/memo"
	"actiond/internal/core/testrun"
	"actiond/internal/core/unit"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/run/evidence"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/observe"
)

// Selection narrows a run to some units. Such a run is no verdict on the tree.
type Selection string

// The selections.
const (
	Everything Selection = ""
	Failed     Selection = "failed"   // those that failed when they last ran
	Affected   Selection = "affected" // those that an edit is known to reach
)

// Options describe a job to its session.
type Options struct {
	Files     Files
	Machine   evidence.Machine
	Key       string // for what all units depend on without being seen to
	Workspace evidence.Workspace
	Observer  *observe.Observer // nil if there is none
	Force     bool              // nothing is reused
	Selection Selection
	FailFast  bool
	// KeepsReports says that what the check leaves is stored, or is there for other checks.
	KeepsReports bool
	// Learning has the units that may learn run again, and no others.
	Learning bool

	Helpers Helpers // nil unless other workers may run some units
	Share   *Share  // nil unless the session is such a helper's

	elsewhere map[string]bool // the units that other workers run, and so learn
}

// Listener hears of a session's units.
type Listener struct {
	Case   func(testrun.Case) // of a unit that is reused
	Failed func()
	Mask   func(string) string // hides secrets in what is stored
	Append func(log []byte)    // after the command's own output
	Flush  func()              // has all that the runners have reported so far be heard
}

// Session serves the runners of one job, one request after the other.
type Session struct {
	Options
	listener Listener
	shelf    shelf
	groups   map[string]*group
	shared   memo.Table[string, *sharedFacts]
	serving  context.Context // ends with the command
	sharing  sharing

	counts   verdict.Units
	reasons  []verdict.UnitReason // a reused unit has no Why
	reused   sync.Map             // the names of those units
	results  []result
	reports  map[string]observe.Touch // what the runners that leave reports have written
	learners map[string]*unit.Command // by group
	// sharedLearners are those of the groups that run together, of which only the whole check was seen.
	sharedLearners map[string]*unit.Command
}

// group is one start of a runner.
type group struct {
	name  string
	key   string
	ask   *unit.Ask
	units map[string]*candidate
	done  []*unit.Done
}

// NewSession returns a session that no runner has asked yet.
func NewSession(options Options) *Session {
	if options.elsewhere == nil {
		options.elsewhere = map[string]bool{}
	}
	return &Session{
		Options: options, shelf: shelf{options.Files, options.Machine}, groups: map[string]*group{},
		shared: memo.New[string, *sharedFacts](64), reports: map[string]observe.Touch{},
		learners: map[string]*unit.Command{}, sharedLearners: map[string]*unit.Command{},
	}
}

func (s *Session) isObserved() bool { return s.Observer != nil && s.Observer.Saw() }

func (s *Session) handle(request unit.Request) *unit.Reply {
	g := s.groups[request.Group]
	if request.Ask != nil && s.sharing.first == "" {
		s.sharing.first = request.Group
	}
	switch {
	case request.Ask != nil && s.Share != nil && (request.Ask.Together || request.Group != s.sharing.first):
		s.Share.Stop()
		return nil
	case request.Ask != nil && request.Ask.Together:
		return s.answerTogether(&group{name: request.Group, ask: request.Ask})
	case request.Ask != nil:
		return s.answer(&group{name: request.Group, ask: request.Ask})
	case request.Done != nil:
		if g != nil && g.units[request.Done.Name] != nil {
			g.done = append(g.done, s.packed(request.Done))
		}
		if !request.Done.Passed && (g == nil || !g.ask.Together) { // whose runners tell of each test
			s.listener.Failed()
		}
		return nil
	case request.End != nil && g != nil:
		s.end(g, *request.End)
		if s.Share != nil {
			return s.endShare(g, *request.End)
		}
		if g.name == s.sharing.first && len(s.sharing.handed) > 0 {
			return s.collect()
		}
	}
	return &unit.Reply{Observed: s.isObserved()}
}

// packed returns a result with its output as it is stored.
func (s *Session) packed(done *unit.Done) *unit.Done {
	switch {
	case len(done.Output) > unit.MaxOutput:
		done.Output, done.Blind = nil, "it prints too much to be kept"
	case len(done.Output) > 0:
		done.Output = unit.Pack([]byte(s.listener.Mask(string(done.Output))))
	}
	return done
}

func (s *Session) end(g *group, end unit.End) {
	if g.ask.Together {
		s.concludeTogether(g)
	} else {
		s.conclude(g, end)
	}
}

// keyOf digests what a group's units have in common. It is the same in each workspace, and on each worker.
func (s *Session) keyOf(ask *unit.Ask) string {
	env := ecosystem.Unsalted(environ.Parse(ask.Env))
	delete(env, environ.JobVariable)
	delete(env, unit.Variable)
	text := strings.Join(append(env.List(), ask.Key...), "\x00")
	text = s.Machine.Neutral(strings.ReplaceAll(text, filepath.Dir(s.Workspace.Root), ""))
	var tools []uint64
	for _, tool := range ask.Tools {
		if stamp := disk.StampOf(tool); s.Machine.IsShared() {
			tools = append(tools, disk.ContentDigest(tool, stamp))
		} else {
			tools = append(tools, stamp.Digest())
		}
	}
	return memo.Key(format, s.Key, s.isObserved(), text, tools)
}

// nameOf is a unit's name in every workspace.
func (s *Session) nameOf(name string) string { return strings.TrimPrefix(name, s.Workspace.Root+"/") }

// HasReused reports whether a test that a runner shows has not run. It may be called at any time, also on nil.
func (s *Session) HasReused(test testrun.Case) bool {
	if s == nil {
		return false
	}
	_, found := s.reused.Load(s.nameOf(test.Unit))
	return found && test.Outcome != testrun.Failed
}

// Counts returns how many units ran, or nil if no runner has asked.
func (s *Session) Counts() *verdict.Units {
	if s.counts.Noun == "" {
		return nil
	}
	return new(s.counts)
}

// ReasonsPath returns the file of SaveReasons in a job's folder.
func ReasonsPath(dir string) string { return filepath.Join(dir, "units.gob.gz") }

// SaveReasons stores in the job's folder why each unit ran.
func (s *Session) SaveReasons(dir string) {
	if len(s.reasons) > 0 {
		_ = evidence.Save(ReasonsPath(dir), s.reasons) // they only explain
	}
}

// Reasons returns what SaveReasons has stored.
func Reasons(dir string) (ran []verdict.UnitReason, reused []string) {
	stored := evidence.Load[[]verdict.UnitReason](ReasonsPath(dir))
	for _, reason := range *cmp.Or(stored, new([]verdict.UnitReason)) {
		if reason.Why == "" {
			reused = append(reused, reason.Unit)
		} else {
			ran = append(ran, reason)
		}
	}
	return ran, reused
}

// Learners returns the commands that would learn more about the units that have passed.
func (s *Session) Learners() (commands []unit.Command) {
	for _, command := range s.learners {
		commands = append(commands, *command)
	}
	for _, command := range s.sharedLearners {
		if s.mayLearnTogether(command) {
			commands = append(commands, *command)
		}
	}
	return commands
}

// Misled reports whether a later step of the check has read a report from which units are missing.
// If it has read one at all, no unit is reused from now on. Call it once the command has ended.
func (s *Session) Misled() bool {
	if len(s.reports) == 0 || !s.isObserved() {
		return false
	}
	written := &observe.Scope{Touches: s.reports}
	for path, touch := range s.Observer.Copy("").Touches {
		if touch.Opens > 0 && written.HasMade(path) {
			s.results = nil
			s.Files.Delete("*") // what stays misleads again, and is noticed again
			return s.counts.Reused > 0 || len(s.sharing.handed) > 0
		}
	}
	return false
}
