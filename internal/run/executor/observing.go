package executor

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// watch is a task under observation.
type watch struct {
	site     evidence.Site
	observer *observe.Observer // nil if there is none
	memo     string            // a file that says why there is none
	blind    string            // the same, in words
}

// scratch is a folder beside the tree that is emptied after the run.
func (x *execution) scratch() string { return filepath.Join(x.workspace.Root, "..", "..", "scratch") }

// unitsDir has what is known of the parts of a check or set-up, for all workspaces.
func (x *execution) unitsDir(name string) string {
	return units.Dir(x.Repo.Dir(), name)
}

// newWatch prepares the observation of a task that may use what these set-ups have made.
func (x *execution) newWatch(name string, task runner.Task, setups []string, ready time.Time) *watch {
	root := disk.Resolved(x.workspace.Root)
	w := &watch{site: evidence.Site{Tree: x.tree, Root: root, Ready: ready, Scratch: evidence.Scratch(task.Env)}}
	if x.cell != nil {
		w.site.Scratch = append(w.site.Scratch, disk.Resolved(x.cell.temp))
	}
	w.site.Own = disk.Resolved(x.Repo.Dir())
	w.site.Scratch = append(w.site.Scratch,
		filepath.Join(root, runner.SupportFolder), filepath.Join(root, "..", check.CacheFolder),
		filepath.Join(root, "..", "..", "scratch"),
		disk.Resolved(x.Repo.Objects()), disk.Resolved(filepath.Join(x.Repo.CommonDir, "objects")))
	for name := range x.Plan.Included { // they count in the key
		w.site.Included = append(w.site.Included, filepath.Join(root, name))
	}
	slices.Sort(w.site.Included)
	for _, output := range x.workspace.OutputsOf(setups...) {
		if !x.tree.Has(filepath.Clean(output)) {
			w.site.Installed = append(w.site.Installed, filepath.Join(root, output))
		}
	}
	w.memo = filepath.Join(x.unitsDir(name), "unobserved-"+memo.Key(task.Command)[:12])
	if why, err := os.ReadFile(w.memo); err == nil {
		w.blind = string(why)
	} else if !x.Plan.Unobserved && x.Confine == nil && (x.cell == nil || x.cell.Observable) {
		options := w.site.Options()
		socket, _ := x.home.Socket() // without one, no check can call it
		options.Intolerant = filepath.Join(disk.Resolved(filepath.Dir(socket)), filepath.Base(socket))
		options.Downloads = task.Name == ""
		w.observer = observe.New(options)
	}
	return w
}

// run runs a task. If observing it, or leaving units to others, may have changed its result, it runs again without.
func (w *watch) run(task runner.Task, run func(runner.Task) verdict.Result) verdict.Result {
	task.Observer = w.observer
	result := run(task)
	if result.Outcome == verdict.Cancelled {
		return result
	}
	isObserved := w.observer != nil && w.observer.Saw()
	isDisturbed := isObserved && w.hasDisturbed(task, result)
	if !isDisturbed && (task.Units == nil || !task.Units.Misled() && !task.Units.LacksShares(result.Outcome == verdict.Passed)) {
		return result
	}
	if isObserved {
		w.site.Undo(w.observer.Whole())
	}
	_ = disk.RemoveAll(task.OutputDir) // what stays is overwritten
	w.observer, task.Observer, task.Units = nil, nil, nil
	return run(task)
}

// hasDisturbed reports whether observing a task may have changed its result, and remembers that.
func (w *watch) hasDisturbed(task runner.Task, result verdict.Result) bool {
	w.blind = w.observer.Disturbance()
	if result.Outcome != verdict.Passed && w.observer.Interrupted() && mentionsInterruption(task.OutputDir) {
		w.blind = "its system calls are interrupted by signals, and it does not repeat them"
	}
	if w.blind != "" && os.MkdirAll(filepath.Dir(w.memo), 0o700) == nil {
		_ = disk.Replace(w.memo, []byte(w.blind), 0o600) // without it, we find out again
	}
	return w.blind != ""
}

func mentionsInterruption(outputDir string) bool {
	const searched = 1 << 20
	log, err := joblog.Open(outputDir)
	if err != nil {
		return false
	}
	defer log.Close()
	text, _ := io.ReadAll(io.LimitReader(log, searched))
	return bytes.Contains(text, []byte("nterrupted system call")) || bytes.Contains(text, []byte("EINTR"))
}

// record returns what a task that has ended depended on, or nil if that was not seen.
func (x *execution) record(w *watch, earlier []*evidence.Record, setups []string) *evidence.Record {
	if w.observer == nil || !w.observer.Saw() {
		return nil
	}
	record, usesCaches := w.site.Record(w.observer.Whole(), earlier, check.Retained{Caches: x.Plan.Caches})
	for _, setup := range x.Plan.Setups {
		// A cache hides what its tool once read. The set-up that tidies it knows what that could be.
		if usesCaches && setup.OnlyTidies && slices.Contains(setups, setup.Name) {
			record.Facts = append(record.Facts, x.tree.Covering(plan.Covers(setup.Command))...)
		}
	}
	record.Facts = evidence.Sorted(record.Facts)
	return record
}
