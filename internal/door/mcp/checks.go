package mcp

import (
	"cmp"
	"fmt"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/route"
	"actiond/internal/fix/cycle"
	"actiond/internal/logs/logview"
	"actiond/internal/run/engine"
)

func checkTools() []tool {
	return []tool{
		define("actiond_check", writes|outside,
			"Call this first after editing. Runs the tests, linters and builds on a snapshot, "+
				"and returns the verdict with each failure's place, message and rerun command. Changes no file.", (*call).check),
		define("dev_cycle_run", writes|destroys|outside,
			"Commit all changes, check that commit, and return the verdict with each failure's diagnosis. Then pushes to the remote named lgh, if there is one. "+
				"Refuses .env files, secrets and files over 50 MB. With nothing to commit it checks HEAD.", (*call).cycle),
		define("actiond_fix", writes|outside,
			"Mend failures marked mendable, with the project's tools. Writes files.", (*call).fix),
		define("actiond_job_wait", reads, "Wait for a job or run, and return its result and diagnosis.", (*call).waitFor),
		define("actiond_diagnose", reads, "Explain a failed job, a run's failures or the latest failures: root cause, evidence and fix steps.", (*call).diagnose),
		define("actiond_job_log", reads, "Read a job's log: its end, a window, or the lines with a text.", (*call).jobLog),
		define("actiond_ledger", reads, "Has this failure been seen before, how often, and is it flaky?", (*call).ledger),
	}
}

type profiled struct {
	Profile string `json:"profile,omitempty" enum:"fast full release" jsonschema:"For this call only"`
}

type checkInput struct {
	located
	Checks   []string `json:"checks,omitempty" jsonschema:"Only these, by name"`
	Rev      string   `json:"rev,omitempty" jsonschema:"A commit, in place of the working tree"`
	Force    bool     `json:"force,omitempty" jsonschema:"Ignore cached passes"`
	FailFast bool     `json:"fail_fast,omitempty" jsonschema:"Stop at the first failure"`
	Failed   bool     `json:"failed,omitempty" jsonschema:"Only what failed last. Partial: no pass of the tree"`
	Affected bool     `json:"affected,omitempty" jsonschema:"Only the tests that the edits reach. Partial too"`
	based
	profiled
	timed
}

type based struct {
	Base string `json:"base,omitempty" jsonschema:"Tell new failures from those of this revision"`
}

type runResult struct {
	verdict.Run
	guidance
}

func (c *call) runResult(run verdict.Run) (result runResult) {
	result.Run, result.guidance = c.briefRun(run)
	return result
}

func (c *call) check(in checkInput) (any, error) {
	run, err := inRepository(c, in.located, func(where place) (verdict.Run, error) {
		request := engine.Request{
			Dir: where.Path, Rev: in.Rev, Names: in.Checks, Profile: in.Profile, Force: in.Force, Env: c.Env,
			FailFast: in.FailFast, Failed: in.Failed, Affected: in.Affected,
		}
		return route.StartRun.Call(c.ctx, c.Client, route.Submission{Request: request})
	})
	if c.base = in.Base; err == nil && (run.Running || in.Base != "") {
		run, err = c.await(run.RunID, in.timed)
	}
	return c.runResult(run), err
}

type cycleInput struct {
	Message string `json:"message" jsonschema:"The commit message"`
	located
	timed
	profiled
	AutoRollback bool `json:"auto_rollback,omitempty" jsonschema:"On a failure, undo the commit and its files. It stays under the ref that the result names"`
}

type cycleResult struct {
	cycle.Result
	place
	Artifacts []string `json:"artifacts,omitempty"`
	guidance
}

func (c *call) cycle(in cycleInput) (any, error) {
	c.cycled.Store(true)
	return inRepository(c, in.located, func(where place) (result cycleResult, err error) {
		result.Result, err = c.Client.Cycle(c.ctx, cycle.Request{
			Dir: where.Path, Env: c.Env, Caller: c.id, Message: in.Message, Profile: in.Profile,
			AutoRollback: in.AutoRollback, Wait: time.Until(c.deadline(in.timed)).Seconds(),
		}, func(progress engine.Progress) {
			if c.progress != nil && progress.Run != nil {
				c.progress(*progress.Run)
			}
		})
		if err != nil {
			return result, err
		}
		result.place = where
		result.Run, result.guidance = c.briefRun(result.Run)
		for _, job := range result.Jobs {
			result.Artifacts = append(result.Artifacts, job.Artifacts...)
		}
		if again := "call dev_cycle_run again with the same arguments; it joins this work and makes no second commit"; result.Running {
			result.Next = again
		} else if result.NeedsApproval {
			result.Next = afterApproval(result.Run, again)
		}
		return result, nil
	})
}

type waitInput struct {
	identified
	based
	timed
}

func (c *call) waitFor(in waitInput) (any, error) {
	if isEcho(in.ID) {
		return c.getJob(identified{in.ID})
	}
	c.base = in.Base
	run, err := c.await(in.ID, in.timed)
	if err != nil {
		return nil, err
	}
	if run.Running && in.Timeout > 0 { // as ActionD's clients expect
		return nil, fmt.Errorf("timed out after %v s, and the work goes on (%s); %s", in.Timeout, run.Summary, waitCall(in.ID))
	}
	return c.describe(in.ID, run)
}

type logInput struct {
	ID       string `json:"id" jsonschema:"A job's id, or its start"`
	Search   string `json:"search,omitempty" jsonschema:"Plain text, in any case"`
	FromLine int    `json:"from_line,omitempty" min:"1" jsonschema:"Such as a failure's logLine"`
	Lines    int    `json:"lines,omitempty" min:"1" max:"10000" jsonschema:"The most to return. Default 100"`
	Context  *int   `json:"context,omitempty" min:"0" max:"50" jsonschema:"Lines around each match. Default 2"`
}

type logResult struct {
	JobID   string `json:"job_id"`
	Name    string `json:"plugin"`
	Running bool   `json:"running,omitempty"`
	logview.View
}

func (c *call) jobLog(in logInput) (any, error) {
	const defaultLines, defaultContext, room = 100, 2, budget - 600
	job, err := route.GetJob.Call(c.ctx, c.Client, in.ID)
	if err != nil {
		return nil, err
	}
	log, err := route.ReadLog.Open(c.ctx, c.Client, route.LogPart{ID: job.ID})
	if err != nil {
		return nil, err
	}
	defer log.Close()
	query := logview.Query{From: in.FromLine, Lines: cmp.Or(in.Lines, defaultLines), Search: in.Search, Context: *cmp.Or(in.Context, new(defaultContext)), MaxBytes: room}
	view, err := logview.Read(log, query)
	if err != nil {
		return nil, err
	}
	heading := fmt.Sprintf("The log of %s (job %s, %s) has %d lines.",
		shorten(job.Name, 200), job.ID, job.Status, view.TotalLines)
	if view.Matches != nil {
		heading += fmt.Sprintf(" Matches: %d.", *view.Matches)
	}
	if view.NextFrom > 0 {
		heading += fmt.Sprintf(" For more, call again with from_line=%d.", view.NextFrom)
	}
	return reply{value: logResult{job.ID, job.Name, job.Outcome == "", view}, text: heading + "\n" + view.Log}, nil
}

type ledgerInput struct {
	Search   string           `json:"search,omitempty" jsonschema:"A signature's id, or words of its text, test or file"`
	Repo     string           `json:"repo,omitempty" jsonschema:"A repository's name"`
	Category finding.Category `json:"category,omitempty" enum:"test build lint typecheck dependency network permission timeout infra unknown"`
	Flaky    bool             `json:"flaky,omitempty" jsonschema:"Only those that failed and passed on one tree"`
	Limit    int              `json:"limit,omitempty" min:"1" max:"1000" jsonschema:"Default 10"`
}

func (c *call) ledger(in ledgerInput) (any, error) {
	in.Limit = cmp.Or(in.Limit, 10)
	records, err := route.ListLedger.Call(c.ctx, c.Client, finding.LedgerFilter{
		Search: in.Search, Repo: in.Repo, Category: in.Category, Flaky: in.Flaky, Limit: in.Limit,
	})
	return list("records", records), err
}
