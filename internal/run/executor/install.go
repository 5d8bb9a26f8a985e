package executor

import (
	"cmp"
	"os"
	"slices"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/core/verdict"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/sys/disk"
)

// install is what a set-up has left in the workspace.
type install struct {
	identity string           // the same wherever it has made the same; empty for one that only tidies
	record   *evidence.Record // nil unless it was observed
}

// installNote is stored with the workspace for a set-up that has no inputs.
type installNote struct {
	Key, Base string
	Record    evidence.Record
}

// isInstalled reports whether the workspace has what a set-up would make.
func (x *execution) isInstalled(setup plan.Setup) bool {
	x.noteInstall(setup, nil)
	if setup.OnlyTidies && x.Force && !x.IsTrial { // the cache that it tidies is in doubt too
		return false
	}
	if setup.Base == "" {
		return x.workspace.IsSetUp(setup.Name, setup.Key)
	}
	note := evidence.Load[installNote](x.workspace.NotePath(setup.Name))
	if note == nil {
		return x.workspace.IsSetUp(setup.Name, setup.Key)
	}
	applies := note.Key == setup.Key || note.Base == setup.Base && note.Record.Blind == "" && !x.Plan.Unobserved
	if !applies || note.Record.Broken(x.tree) != "" || !x.workspace.IsSetUp(setup.Name, note.Key) {
		return false
	}
	x.noteInstall(setup, &note.Record)
	return true
}

func (x *execution) noteInstall(setup plan.Setup, record *evidence.Record) {
	switch {
	case setup.OnlyTidies:
	case record == nil || record.Blind != "":
		x.installs[setup.Name] = install{cmp.Or(setup.Shared, setup.Key), record}
	default:
		x.installs[setup.Name] = install{memo.Key(setup.Base, record.Digest(x.machine())), record}
	}
}

// install runs a set-up. One without inputs is observed, so that it need not run for every tree.
func (x *execution) install(setup plan.Setup, task runner.Task, run func(runner.Task) verdict.Result) verdict.Result {
	_ = os.Remove(x.workspace.NotePath(setup.Name)) // it names a key that the workspace has just dropped
	if setup.Base == "" || x.Workspace != nil {
		return run(task)
	}
	w := x.newWatch("set-up "+setup.Name, task, []string{setup.Name}, time.Now().Add(setup.Timeout))
	result := w.run(task, run)
	if record := x.record(w, nil, nil); record != nil && result.Outcome == verdict.Passed {
		record.Facts = evidence.Sorted(append(record.Facts, w.site.Deliveries(w.observer.Whole())...))
		record.Blind = cmp.Or(record.Blind, x.standInAmong(record.Facts))
		x.noteInstall(setup, record)
		// Without the note it counts for this tree only.
		_ = evidence.Save(x.workspace.NotePath(setup.Name), installNote{setup.Key, setup.Base, *record})
	}
	return result
}

// standInAmong says so if a set-up has used the copy that it gets in place of a link out of the tree.
// No fact is then about the original.
func (x *execution) standInAmong(facts []evidence.Fact) string {
	for link := range x.Plan.Links {
		if slices.ContainsFunc(facts, func(f evidence.Fact) bool { return disk.Within(f.Path, link) }) {
			return "its set-up reads through the link " + link + ", which leaves the tree"
		}
	}
	return ""
}
