// Package actions answers questions about GitHub Actions runs: why one failed,
// whether a commit is green, and what has failed since we last looked. It only reads.
package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/usertext"
	"actiond/internal/forge/github"
	"actiond/internal/logs/redact"
)

// CardBytes is the most that the Markdown of a run's diagnosis takes.
const CardBytes = 9900

// Request says what to diagnose. Without RunID and JobID it is the latest failure.
type Request struct {
	RunID   int64
	Attempt int // 0 is the latest
	JobID   int64
	Job     string // a part of the names of the jobs to look at

	Branch   string // narrows the search for the latest failure
	Workflow string // likewise: a file, a name or an id
	Head     string // the commit that the caller is on, to point out a run that is not about it

	MaxLines, MaxChars int // of each excerpt; 0 is the default
}

// Diagnose explains a run. With nothing failed, the run id is 0 and the conclusion "none".
func Diagnose(ctx context.Context, client *github.Client, request Request) (finding.Diagnosis, error) {
	run, jobs, notes, err := find(ctx, client, request)
	if err != nil {
		return finding.Diagnosis{}, err
	}
	var explanations []finding.Explanation
	switch {
	case run.ID == 0:
		run.Conclusion = "none"
	case len(jobs) > 0:
		sorted := sortJobs(ctx, client, run, jobs)
		explanations = newLogReader(ctx, client, run, request).explainAll(ctx, sorted.failures)
		notes = append(notes, sorted.notes()...)
		if len(explanations) == 0 && len(notes) == 0 && run.Conclusion != github.Success {
			notes = append(notes, "none of the jobs looked at failed; see the run's page for the rest")
		}
	case run.Failed():
		explanations = append(explanations, startupFailure(run))
	case run.Conclusion == github.ActionRequired:
		notes = append(notes, "the run has no jobs because it awaits approval: a maintainer can give that on the run's page")
	case run.Done():
		notes = append(notes, "the run ended before any job started: run it again")
	default:
		notes = append(notes, "the run has no jobs yet: ask again once it has started")
	}
	if ctx.Err() != nil {
		return finding.Diagnosis{}, context.Cause(ctx)
	}
	d := finding.NewDiagnosis(explanations...)
	d.Repo, d.RunID, d.RunURL, d.Conclusion = client.Repo().String(), run.ID, run.URL, cmp.Or(run.Conclusion, run.Status)
	d.RunAttempt = run.Attempt
	for _, note := range notes {
		d.Notes = append(d.Notes, redact.String(note))
	}
	d.Markdown = d.Card(CardBytes)
	return d, nil
}

// find returns the run and the jobs that a request means.
func find(ctx context.Context, client *github.Client, request Request) (
	run github.Run, jobs []github.Job, notes []string, err error,
) {
	switch {
	case request.JobID != 0:
		job, err := client.Job(ctx, request.JobID)
		if err == nil {
			run, _, err = client.Run(ctx, job.RunID, job.Attempt, "")
		}
		return run, []github.Job{job}, nil, err
	case request.RunID != 0:
		run, _, err = client.Run(ctx, request.RunID, request.Attempt, "")
	default:
		run, notes, err = latestFailure(ctx, client, request)
	}
	if err == nil && run.ID != 0 {
		jobs, err = jobsOf(ctx, client, run, request.Job)
	}
	return run, jobs, notes, err
}

// jobsOf lists the jobs whose names hold part.
func jobsOf(ctx context.Context, client *github.Client, run github.Run, part string) ([]github.Job, error) {
	jobs, err := client.Jobs(ctx, run)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.Name
	}
	jobs = slices.DeleteFunc(jobs, func(job github.Job) bool { return !strings.Contains(strings.ToLower(job.Name), strings.ToLower(part)) })
	if len(jobs) == 0 {
		return nil, fault.New(fault.NotFound, "no job of run %d has %q in its name: %s", run.ID, part, usertext.Suggest(part, names[:min(len(names), 30)]))
	}
	return jobs, nil
}

// startupFailure explains a failed run without jobs, which has no logs either.
func startupFailure(run github.Run) finding.Explanation {
	told := fromMessages(run.Name, "The workflow "+run.Path+" could not start, so the run has no jobs")
	cause := &told.Signatures[0]
	cause.Category, cause.Type, cause.Confidence = finding.Build, "startup_failure", 0.9
	cause.Hints = []string{"The run's page gives the reason. Most often the file is invalid, or uses an action or workflow that is missing or not allowed."}
	if strings.HasPrefix(run.Path, ".github/") {
		cause.File, told.SuspectFiles = run.Path, []string{run.Path}
		cause.Hints = append(cause.Hints, "actiond check --workflow gives the line of a syntax error.")
	}
	told.Transient = false
	return told
}

const (
	recentRuns = 30
	// Unfinished and cancelled runs must be opened to see whether a job failed.
	maxRunsOpened = 5
)

// latestFailure returns the zero run if there is none.
func latestFailure(ctx context.Context, client *github.Client, request Request) (run github.Run, notes []string, err error) {
	query := github.RunQuery{Branch: request.Branch, PageSize: recentRuns}
	if request.Workflow != "" {
		if query.WorkflowID, err = client.WorkflowID(ctx, request.Workflow); err != nil {
			return run, nil, err
		}
	}
	runs, reply, err := client.Runs(ctx, query)
	if err == nil && reply.More && !slices.ContainsFunc(runs, github.Run.Failed) {
		var older []github.Run
		query.Status = github.Failure
		older, _, err = client.Runs(ctx, query)
		runs = append(runs, older...)
	}
	if err != nil {
		return run, nil, err
	}
	if request.Branch != "" && slices.ContainsFunc(runs, func(r github.Run) bool { return !r.Fork }) {
		runs = slices.DeleteFunc(runs, func(r github.Run) bool { return r.Fork }) // a fork's branch of the same name
	}

	opened := 0
	for i, run := range runs {
		failed := run.Failed()
		if (!run.Done() || run.Conclusion == github.Cancelled) && opened < maxRunsOpened {
			opened++
			if failed, err = hasFailedJob(ctx, client, run); err != nil {
				return run, nil, err
			}
		}
		if failed {
			return run, append(supersededNote(run, runs[:i]), headNote(request.Head, run, runs)...), nil
		}
	}
	where := ""
	if request.Branch != "" {
		where = " on branch " + request.Branch
	}
	if len(runs) == 0 {
		return run, []string{"there are no runs" + where + ": push it, or name a run"}, nil
	}
	return run, append([]string{"no run has failed" + where}, headNote(request.Head, run, runs)...), nil
}

// headNote keeps an older commit's result from passing for that of head, as it would just after a push.
func headNote(head string, shown github.Run, runs []github.Run) []string {
	own := slices.DeleteFunc(slices.Clone(runs), func(r github.Run) bool {
		return r.SHA != head || ranNothing(r) || !startedForCommit(r)
	})
	const advice = "`actiond watch --commit HEAD` waits for its verdict"
	switch {
	case head == "" || shown.SHA == head:
		return nil
	case len(own) == 0:
		return []string{fmt.Sprintf("your commit %.8s has no run yet; once it is pushed, %s", head, advice)}
	case slices.ContainsFunc(own, func(r github.Run) bool { return !r.Done() }):
		return []string{fmt.Sprintf("a run of your commit %.8s has not finished; %s", head, advice)}
	case shown.ID != 0:
		return []string{fmt.Sprintf("this run tested %.8s, and you are on %.8s", shown.SHA, head)}
	}
	return nil
}

func supersededNote(run github.Run, newer []github.Run) []string {
	for _, later := range newer {
		if later.WorkflowID == run.WorkflowID && later.Branch == run.Branch && later.Event == run.Event &&
			later.Conclusion == github.Success {
			return []string{fmt.Sprintf("this workflow has passed since, in run %d", later.ID)}
		}
	}
	return nil
}
