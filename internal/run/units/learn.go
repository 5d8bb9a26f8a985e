package units

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/unit"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// offerLearning notes the command that could narrow a pass. One that loads modules also runs its own set-up again.
func (s *Session) offerLearning(p *pass, g *group) {
	switch {
	case !p.CanLearn || g.ask.Learner == nil:
	case g.ask.Loads:
		s.sharedLearners[g.name] = g.ask.Learner
	default:
		s.learners[g.name] = g.ask.Learner
	}
}

// ForLearning returns the options of the session that learns what this one could.
func (s *Session) ForLearning() Options {
	options := s.Options
	options.Learning, options.Force, options.FailFast, options.Selection = true, false, false, Everything
	options.Helpers, options.Share = nil, nil
	return options
}

// isDiscreet reports whether a unit can run once more without anybody noticing.
func isDiscreet(scope *observe.Scope, env []string) bool {
	temp := os.TempDir()
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "TMPDIR="); found {
			temp = value
		}
	}
	for path, touch := range scope.Touches {
		if touch.Access&(observe.Written|observe.Made) == 0 {
			continue
		}
		isLitter := filepath.Dir(path) == filepath.Clean(temp) || !disk.LinkStampOf(path).Exists()
		if touch.Kind != observe.Absent || !isLitter {
			return false
		}
	}
	return !scope.Serves
}

// learned narrows a pass to the functions that the unit has executed, if it has passed again.
func (s *Session) learned(c *candidate, ask *unit.Ask, scope *observe.Scope, done *unit.Done) func(*history) {
	return func(known *history) {
		at := slices.IndexFunc(known.Passes, c.reuse.is)
		if at < 0 {
			return
		}
		p := known.Passes[at]
		if p.CanLearn = false; !done.Passed || scope.Blind != "" {
			return
		}
		for _, name := range c.Components[c.Own:] {
			now := ask.Components[name]
			p.Sources[name].Outline, p.Sources[name].Executed = now.Outline, pick(now.Functions, scope.Uses)
		}
		s.learnLoaded(p, scope, done.Loaded)
	}
}

// learnLoaded keeps the components of the files that a unit has only had its runner load.
func (s *Session) learnLoaded(p *pass, scope *observe.Scope, loaded map[string]unit.Component) {
	if len(loaded) == 0 {
		return
	}
	if p.Loaded = map[string][]string{}; p.Sources == nil {
		p.Sources = map[string]*source{}
	}
	for name, now := range loaded {
		if file := s.nameOf(now.File); filepath.IsLocal(file) && scope.Touches[now.File].Access == 0 {
			p.Loaded[file] = append(p.Loaded[file], name)
			p.Sources[name] = &source{Outline: now.Outline, Executed: pick(now.Functions, scope.Uses)}
		}
	}
}
