package cli

import (
	"slices"
	"time"

	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
)

const (
	maxFoundShown   = 12 // the verdict lists them all
	maxCommandWidth = 60
)

// welcome tells of the first check in a repository. It writes to standard error, so the output is that of any check.
// A nil one is silent.
type welcome struct {
	to         output
	introduced bool
	begun      map[string]time.Time // the set-ups, by name
}

// hear prints what is new in the state of a run, above its live lines.
func (w *welcome) hear(run verdict.Run, live *liveView) {
	if w == nil || run.Introduction == nil {
		return
	}
	out := w.to.screen()
	if !w.introduced {
		w.introduced, w.begun = true, map[string]time.Time{}
		out.introduction(run.Repo, *run.Introduction)
	}
	for _, setup := range run.SetupsBegun() {
		if _, isKnown := w.begun[setup.Name]; !isKnown {
			w.begun[setup.Name] = time.Now()
			out.printf("Setting up %s: %s\n", cell{setup.Name, bold}, logline.Shorten(setup.Runs, maxCommandWidth))
		}
	}
	if out.Buffered() > 0 {
		live.draw(verdict.Run{})
	}
	out.Flush()
}

// withSetup gives the set-up under way a live line, whose clock shows that the run is not stuck.
func (w *welcome) withSetup(run verdict.Run) verdict.Run {
	begun, hasStarted := run.SetupsBegun(), func(job verdict.Job) bool { return !job.StartedAt.IsZero() }
	if w != nil && len(begun) > 0 && !slices.ContainsFunc(run.Jobs, hasStarted) {
		name := begun[len(begun)-1].Name
		line := verdict.Job{Name: name, Status: verdict.StatusRunning, StartedAt: w.begun[name], Reason: "set-up"}
		run.Jobs = append([]verdict.Job{line}, run.Jobs...)
	}
	return run
}

func (s *screen) introduction(repo string, found verdict.Introduction) {
	if len(found.Checks) == 0 {
		return // as the verdict will say
	}
	s.printf("First check of %s. Found %s:\n", repo, phrase.Count(len(found.Checks), "check"))
	var rows [][]cell
	for _, c := range found.Checks[:min(len(found.Checks), maxFoundShown)] {
		rows = append(rows, []cell{{}, {c.Name, bold}, {c.From, faint}, {logline.Shorten(c.Runs, maxCommandWidth), plain}})
	}
	s.table(rows)
	if more := len(found.Checks) - len(rows); more > 0 {
		s.printf("  and %d more\n", more)
	}
	s.printf("They run on a copy of your files. Later checks reuse its installs and passes.\n\n")
}

// suggest ends a first check with what to do next.
func (a *app) suggest(steps []verdict.Step) {
	if len(steps) == 0 {
		return
	}
	var rows [][]cell
	for _, step := range steps {
		rows = append(rows, []cell{{}, {step.Command, bold}, {step.Purpose, plain}})
	}
	out := a.stderr.screen()
	out.printf("\nNext:\n")
	out.table(rows)
	out.Flush()
}
