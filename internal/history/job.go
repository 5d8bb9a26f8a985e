package history

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/runner"
	"actiond/internal/store"
)

func (r *Reader) viewJob(entry store.Entry) api.Job {
	job, run := entry.Job, entry.Run
	view := api.Job{
		Worker: job.Worker,
		ID:     job.ID, RunID: run.ID, EventID: run.EventID, Repo: run.RepoName, Action: job.Name, PluginName: job.Name, PluginVersion: job.Version, Result: viewResult(job), Profile: run.Profile,
		Status: job.Status(), Outcome: job.Outcome, Cached: job.SourceID != "", CachedFrom: job.SourceRun, Progress: cmp.Or(job.Progress, job.Reason),
		Commit: api.Commit{Hash: run.Commit.ID, Message: run.Commit.Subject, Author: run.Commit.Author}, CommitSHA: run.Commit.ID,
		Tree: run.Tree, Dirty: run.Snapshot().Dirty(), CreatedAt: job.CreatedAt, StartedAt: job.StartedAt, EndedAt: job.EndedAt,
		DurationMS: job.Duration().Milliseconds(), ExitCode: job.ExitCode, Artifacts: job.Artifacts, RawLogPath: joblog.Path(r.home.Job(job.OutputID())),
		TriggerReason: run.Trigger, RetryCount: job.Retries, RetryOf: job.RetryOf, Needs: job.Needs, Tests: job.Tests, Diagnosis: job.Diagnosis,
		EventType: "git." + run.On, Intent: intentOf(run.Commit.Subject), CommitMessage: run.Commit.Subject, CommitAuthor: run.Commit.Author,
		CompletedAt: job.EndedAt, OriginalRun: job.Original,
	}
	if run.EventID != "" {
		view.Repo += ".git" // as LGH names it
	}
	if branch, ok := strings.CutPrefix(run.Ref, "refs/heads/"); ok {
		view.Branch = branch
	} else if tag, ok := strings.CutPrefix(run.Ref, "refs/tags/"); ok {
		view.Tag = tag
	}
	if job.Status() == verdict.StatusFailed {
		view.Error, view.ErrorSummary = job.Reason, firstLine(job.Reason)
		if job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0 {
			view.ErrorSummary = job.Diagnosis.Signatures[0].Headline()
		}
	}
	if len(job.Artifacts) > 0 {
		view.ArtifactDir = runner.ArtifactDir(r.home.Job(job.OutputID()))
	}
	return view
}

var intentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:task|goal):\s*([\w.-]{1,64})`) })

func intentOf(subject string) string {
	if !strings.Contains(subject, ":") {
		return ""
	}
	if match := intentPattern().FindStringSubmatch(subject); match != nil {
		return match[1]
	}
	return ""
}

// viewResult is what a job reported, or nil before it has ended.
func viewResult(job store.Job) *api.JobResult {
	if job.Unfinished() {
		return nil
	}
	result := &api.JobResult{
		Status: string(job.Outcome), Summary: cmp.Or(job.Summary, job.Reason, string(job.Outcome)), Decision: job.Decision, FailedStep: job.FailedStep,
		Hints: job.Hints, Artifacts: job.Artifacts, Signals: job.Signals, Details: job.Details,
	}
	if result.Metrics.DurationMS = job.Duration().Milliseconds(); job.Outcome == verdict.Passed {
		result.Status = "success"
	}
	if job.Approval != nil {
		result.ApprovedBy, result.ApprovedAt = job.Approval.By, job.Approval.At
	}
	return result
}
