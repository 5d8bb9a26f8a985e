package executor

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
	"actiond/internal/core/verdict"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/sys/observe"
	"actiond/internal/sys/world"
)

// runCheck runs a job. If its pass could be reused, it is observed, and its runners may reuse units.
func (x *execution) runCheck(job Item, task runner.Task) verdict.Result {
	ctx, stop := context.WithCancel(job.Ctx)
	defer stop()
	run := func(task runner.Task) verdict.Result {
		return x.runTask(ctx, job.ID, func() { x.observer.Started(job) }, task)
	}
	if !job.Check.Cacheable() || x.Workspace != nil {
		return run(task)
	}
	w, end := x.newWatch(job.Check.Name, task, job.Check.Setups, x.ready), x.ends[job.Check.Name]
	options := x.unitOptions(job, w)
	if task.Scratch = x.scratch(); x.share != nil && x.share.jobID == job.ID {
		return x.runShare(job, w, task, options, stop, run)
	}
	task.Units = units.NewSession(options)
	result := w.run(task, func(task runner.Task) verdict.Result {
		end.units = task.Units
		return run(task)
	})
	if end.units != nil {
		result.Units = end.units.Counts()
		end.units.SaveReasons(task.OutputDir)
	}
	if end.watch = w; result.Outcome != verdict.Passed || result.Tests != nil && result.Tests.Skipped > 0 {
		result.Ignored = x.missedIgnored(w)
	}
	if result.Outcome != verdict.Passed {
		return result
	}
	borrowed, mistake := x.borrowedSource(w)
	if mistake != "" {
		result.Outcome, result.Reason = verdict.Error, mistake
		return result
	}
	earlier := x.recordsBefore(job.Check)
	if end.record = x.record(w, earlier, job.Check.Setups); end.record == nil {
		result.Unseen = w.blind
		return result
	}
	if borrowed != "" {
		end.record.Blind = cmp.Or(end.record.Blind, "it uses "+borrowed+" in your checkout, and not in the workspace")
	}
	own := withoutExcluded(*end.record, job.Check, earlier)
	_ = evidence.Save(evidence.RecordPath(task.OutputDir), own) // without it, the pass is not reused
	result.Recorded, result.Unseen = true, own.Blind
	return result
}

// withoutExcluded drops the files that a check's inputs exclude, unless its set-ups or needs have read them.
func withoutExcluded(record evidence.Record, c plan.Check, earlier []*evidence.Record) evidence.Record {
	isExcluded, all := plan.Excludes(c.Command), len(record.Facts)
	record.Facts = slices.DeleteFunc(slices.Clone(record.Facts), func(f evidence.Fact) bool {
		return f.IsSource() && isExcluded(f.Path)
	})
	if len(record.Facts) < all {
		for _, other := range earlier {
			record.Facts = append(record.Facts, other.Facts...)
		}
		record.Facts = evidence.Sorted(record.Facts)
	}
	return record
}

// recordsBefore returns those of the set-ups and needs whose outputs a check may use.
func (x *execution) recordsBefore(c plan.Check) (records []*evidence.Record) {
	unseen := func(name string) *evidence.Record {
		return &evidence.Record{Blind: "it comes after " + name + ", which was not observed in this run"}
	}
	for _, setup := range x.Plan.Setups {
		if setup.Base != "" && slices.Contains(c.Setups, setup.Name) {
			records = append(records, cmp.Or(x.installs[setup.Name].record, unseen(setup.Name)))
		}
	}
	for _, name := range c.Needs {
		isIdle := func(need plan.Check) bool { return need.Name == name && (need.Skip != "" || !need.HasCommand()) }
		if !slices.ContainsFunc(x.Plan.Checks, isIdle) {
			records = append(records, cmp.Or(cmp.Or(x.ends[name], &ending{}).record, unseen(name)))
		}
	}
	return records
}

func (x *execution) unitOptions(job Item, w *watch) units.Options {
	c := job.Check
	var installs []string
	for _, setup := range x.Plan.Setups {
		// A unit's own key has the versions that it uses of what was downloaded.
		if slices.Contains(c.Setups, setup.Name) && !setup.OnlyDownloads {
			installs = append(installs, x.installs[setup.Name].identity)
		}
	}
	isNeeded := slices.ContainsFunc(x.Plan.Checks, func(other plan.Check) bool {
		return slices.Contains(other.Needs, c.Name)
	})
	return units.Options{
		Files: x.unitFiles(c.Name), Machine: x.machine(), Helpers: x.helpersOf(job),
		Key:       memo.Key(installs, x.Plan.Included, x.Plan.Confined, x.Plan.Limits.ForKey(), world.Kind()),
		Workspace: w.site.Workspace(x.Repo.HoldsBlob), Observer: w.observer,
		Force: x.Force, FailFast: x.FailFast, Selection: x.Only,
		KeepsReports: isNeeded || len(c.Artifacts) > 0,
	}
}

// keepUnits stores what the jobs have found out about their units. It returns the work that could find out more, or nil.
func (x *execution) keepUnits(treeIsUnchanged bool) func(context.Context) {
	var lessons []func(context.Context)
	for _, job := range x.Jobs {
		session := x.ends[job.Check.Name].units
		if session == nil {
			continue
		}
		session.Keep(treeIsUnchanged)
		if treeIsUnchanged && job.Ctx.Err() == nil && x.Plan.Learn != plan.LearnNever {
			for _, command := range session.Learners() {
				options := session.ForLearning()
				lessons = append(lessons, func(ctx context.Context) { x.learn(ctx, job.Check, options, command) })
			}
		}
	}
	if len(lessons) == 0 {
		return nil
	}
	return func(ctx context.Context) {
		for i := 0; i < len(lessons) && ctx.Err() == nil; i++ {
			lessons[i](ctx)
		}
	}
}

func (x *execution) learn(ctx context.Context, c plan.Check, options units.Options, command unit.Command) {
	options.Observer = observe.New(options.Workspace.Options())
	task := runner.Task{
		Name: c.Name, Command: c.Command, Root: x.workspace.Root, Checkouts: x.Repo.Checkouts(),
		Env: plan.CheckEnv(c.Command, x.Caller), Lock: x.workspace.Lock, Limits: x.Plan.Limits, Scratch: x.scratch(),
		Observer: options.Observer, Units: units.NewSession(options),
	}
	task.Confine = x.confinementOf(task)
	if err := runner.Learn(ctx, &x.procs, task, command, x.Plan.Learn != plan.LearnEagerly); err != nil {
		x.log.Warn("cannot learn what the tests execute", "plugin", c.Name, "error", err)
	}
	task.Units.Keep(true)
}
