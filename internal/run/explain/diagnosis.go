package explain

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/diagnose"
	"actiond/internal/ecosystem/report"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/evidence"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// maxReports bounds the artifacts that are opened as JUnit or SARIF reports.
const maxReports = 200

// analyze reads a job's log with all that the history tells about it.
func (x *Explainer) analyze(ctx context.Context, run store.Run, job store.Job, options diagnose.Options) (finding.Explanation, error) {
	options.Name, options.Root, options.Dir, options.Command = job.Name, job.Subject.Workspace, job.Subject.Dir, job.Subject.Command
	options.Failed, options.TimedOut = true, job.TimedOut
	if job.ExitCode != nil {
		options.ExitCode = *job.ExitCode
	}
	dir, since, passDir := x.host.Home.Job(job.ID), run.Commit.Tree, ""
	passes, _ := x.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{RepoID: run.RepoID, Before: run.CreatedAt, Limit: 1}, Name: job.Name, Outcome: verdict.Passed, Ran: true})
	if len(passes) > 0 { // history only sharpens a diagnosis, so its absence is no error
		since, passDir = passes[0].Run.Tree, x.host.Home.Job(passes[0].Job.ID)
		if baseline, err := joblog.Open(passDir); err == nil {
			defer baseline.Close()
			options.Baseline = baseline
		}
	}
	if len(options.Cases) == 0 {
		options.Cases = failedCases(dir, job.Artifacts)
	}
	repo, repoErr := x.host.Library.Open(run.Location, x.host.Env(nil))
	if repoErr == nil {
		defer repo.Close()
		options.Files, options.ChangedFiles = listFiles(ctx, repo, run.Tree, since)
		options.Reached = units.Reached(units.Dir(repo.Dir(), job.Name), job.Subject.Dir, options.Cases)
	}
	if options.Reached == nil && passDir != "" && len(options.ChangedFiles) > 0 {
		options.Reached = readByPass(passDir)
	}
	log, err := joblog.Open(dir)
	if err != nil {
		log = io.NopCloser(strings.NewReader(""))
	}
	defer log.Close()
	diagnosis, analysisErr := diagnose.Analyze(log, options)
	diagnosis.ID = job.ID
	if len(job.FailedSteps) > 0 {
		diagnosis.FailedSteps = job.FailedSteps // the log has only their commands
	}
	if repoErr == nil && run.Trial == "" {
		x.label(ctx, repo, run, job, diagnosis.Signatures)
		leadWithNew(&diagnosis)
	}
	return diagnosis, errors.Join(err, analysisErr)
}

// failedCases returns a job's failed tests or, without any, the failures in the reports among its artifacts.
func failedCases(dir string, artifacts []string) []testrun.Case {
	failed := testlog.Failures(dir)
	if len(failed) > 0 {
		return failed
	}
	reports := slices.DeleteFunc(slices.Clone(artifacts), func(name string) bool {
		return !slices.Contains([]string{".xml", ".sarif", ".json"}, filepath.Ext(name))
	})
	for _, name := range reports[:min(len(reports), maxReports)] {
		_ = report.ReadFile(filepath.Join(runner.ArtifactDir(dir), name), func(c testrun.Case) { // most files are no report
			if c.Outcome == testrun.Failed {
				failed = append(failed, c)
			}
		})
	}
	return failed
}

// readByPass returns the files whose content a whole check was seen to use when it passed.
func readByPass(jobDir string) (files []string) {
	if record := evidence.Load[evidence.Record](evidence.RecordPath(jobDir)); record != nil {
		for _, fact := range record.Facts {
			if fact.IsSource() && fact.Aspect == evidence.Content {
				files = append(files, fact.Path)
			}
		}
	}
	return files
}

// listFiles returns a tree's paths, and those that differ from an earlier tree.
func listFiles(ctx context.Context, repo *git.Repo, id, earlierID string) (all, changed []string) {
	tree, err := repo.Tree(ctx, id)
	if err != nil {
		return nil, nil
	}
	for _, file := range tree.Files {
		all = append(all, file.Path)
	}
	if earlier, err := repo.Tree(ctx, earlierID); err == nil {
		written, _ := tree.Since(earlier)
		for _, file := range written {
			changed = append(changed, file.Path)
		}
	}
	return all, changed
}

// Diagnose explains a job, or every job of a run that did not pass. A budget
// other than the default has the logs read again.
func (x *Explainer) Diagnose(ctx context.Context, id string, maxLines, maxChars int) (finding.Diagnosis, error) {
	target, run, jobs, err := x.store.Find(ctx, id)
	if err != nil {
		return finding.Diagnosis{}, err
	}
	if target.JobID != "" && jobs[0].Unfinished() {
		return finding.Diagnosis{}, fault.New(fault.Conflict, "%s has not ended; `actiond wait %s` waits for it", jobs[0].Name, id)
	}
	var explained []finding.Explanation
	for _, job := range jobs {
		if job.Status() != verdict.StatusFailed && target.JobID == "" {
			continue
		}
		diagnosis, err := x.rediagnose(ctx, run, job, diagnose.Options{MaxLines: maxLines, MaxChars: maxChars})
		if err != nil {
			return finding.Diagnosis{}, err
		}
		explained = append(explained, diagnosis)
	}
	diagnosis := finding.NewDiagnosis(explained...)
	if diagnosis.Repo = run.RepoName; target.JobID == "" {
		diagnosis.Notes = unjudged(jobs)
	}
	diagnosis.Markdown = diagnosis.Card(0)
	return diagnosis, nil
}

// unjudged names the jobs that might yet have failed, so that "no failure found" is not said of them.
func unjudged(jobs []store.Job) (notes []string) {
	for _, job := range jobs {
		if job.Unfinished() {
			notes = append(notes, job.Name+" has not ended")
		} else if job.Outcome == verdict.Cancelled {
			notes = append(notes, job.Name+" was cancelled")
		}
	}
	return notes
}

func (x *Explainer) rediagnose(ctx context.Context, run store.Run, job store.Job, budget diagnose.Options) (finding.Explanation, error) {
	if job.Diagnosis == nil {
		// Without a log to explain, the reason is all there is.
		budget.Name, budget.Failed = job.Name, job.Status() == verdict.StatusFailed
		reason := ""
		if budget.Failed {
			reason = job.Reason
		}
		diagnosis, err := diagnose.Analyze(strings.NewReader(reason), budget)
		diagnosis.ID = job.ID
		return diagnosis, err
	}
	diagnosis := *job.Diagnosis
	if budget.MaxLines+budget.MaxChars > 0 && disk.StampOf(joblog.Path(x.host.Home.Job(job.ID))).Exists() {
		again, err := x.analyze(ctx, run, job, budget)
		if err != nil {
			return diagnosis, err
		}
		diagnosis.LogExcerpt, diagnosis.ExcerptLines = again.LogExcerpt, again.ExcerptLines
	}
	x.labelFlaky(ctx, job, diagnosis.Signatures) // a retry may have passed since
	return diagnosis, nil
}
