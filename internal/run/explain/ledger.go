package explain

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/diagnose"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

const (
	// historyDepth is how many earlier jobs are searched for evidence.
	historyDepth = 20
	// comparedFailures is how many of them have their tests read.
	comparedFailures = 3
)

// label says of each signature whether it is flaky, inherited or new, where
// earlier runs are evidence for that.
func (x *Explainer) label(ctx context.Context, repo *git.Repo, run store.Run, job store.Job, signatures []finding.Signature) {
	if job.Outcome != verdict.Failed || x.labelFlaky(ctx, job, signatures) {
		return
	}
	for _, base := range repo.Bases(ctx, run.Snapshot()) {
		entries, _ := x.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{RepoID: run.RepoID, Tree: base.Tree, Limit: historyDepth}, Name: job.Name})
		judged := slices.IndexFunc(entries, func(entry store.Entry) bool { return provedPass(entry) || entry.Job.Outcome == verdict.Failed })
		if judged < 0 {
			continue
		}
		for i := range signatures {
			if signatures[i].Label == finding.Flaky {
				continue
			}
			if label := labelAgainst(entries[judged].Job, job, signatures[i]); label != "" {
				signatures[i].Label, signatures[i].LabelRun = label, entries[judged].Run.ID
			}
		}
		return
	}
}

// labelAgainst compares a failure of a job with the base's. Until the job has exited, its log may lack the lines that
// a signature is made from, so a test that also fails on the base gets no label.
func labelAgainst(base, job store.Job, failure finding.Signature) finding.Label {
	isSameTest := func(old finding.Signature) bool {
		return failure.Test != "" &&
			(diagnose.SameTest(failure.Test, old.Test) || old.Test == "" && old.File == failure.File)
	}
	switch {
	case slices.Contains(signatureIDs(base), failure.ID):
		return finding.Inherited
	case job.ExitCode == nil && base.Diagnosis != nil && slices.ContainsFunc(base.Diagnosis.Signatures, isSameTest):
		return ""
	}
	return finding.New
}

// leadWithNew puts what the base has too behind the other failures, and their files with them.
func leadWithNew(diagnosis *finding.Explanation) {
	var news, inherited []finding.Signature
	for _, s := range diagnosis.Signatures {
		if s.Label == finding.Inherited {
			inherited = append(inherited, s)
		} else {
			news = append(news, s)
		}
	}
	if len(news) == 0 || len(inherited) == 0 {
		return
	}
	isOld := func(file string) bool {
		names := func(s finding.Signature) bool { return s.File == file }
		return slices.ContainsFunc(inherited, names) && !slices.ContainsFunc(news, names)
	}
	old := slices.DeleteFunc(slices.Clone(diagnosis.SuspectFiles), func(file string) bool { return !isOld(file) })
	diagnosis.Signatures = slices.Concat(news, inherited)
	diagnosis.SuspectFiles = append(slices.DeleteFunc(diagnosis.SuspectFiles, isOld), old...)
}

// labelFlaky labels the signatures that have also passed with the same key: the same inputs, definition,
// environment and tools. It reports whether that is all of them.
func (x *Explainer) labelFlaky(ctx context.Context, job store.Job, signatures []finding.Signature) bool {
	if job.Key == "" || job.Outcome != verdict.Failed {
		return false
	}
	alike := store.JobFilter{RunFilter: store.RunFilter{Limit: historyDepth}, Key: job.Key, Outcome: verdict.Passed, Ran: true}
	passes, _ := x.store.Jobs(ctx, alike)
	if pass := slices.IndexFunc(passes, provedPass); pass >= 0 {
		for i := range signatures {
			signatures[i].Label, signatures[i].LabelRun = finding.Flaky, passes[pass].Run.ID
		}
		return true
	}
	alike.Outcome, alike.Limit = verdict.Failed, comparedFailures
	others, _ := x.store.Jobs(ctx, alike)
	failed := sync.OnceValue(func() []testrun.Case { return testlog.Failures(x.host.Home.Job(job.ID)) })
	for _, other := range others {
		if other.Job.ID != job.ID && other.Run.Ended() && len(other.Run.Changed) == 0 && len(failed()) > 0 {
			labelPassedTests(signatures, failed(), testlog.Outcomes(x.host.Home.Job(other.Job.ID)), other.Run.ID)
		}
	}
	return !slices.ContainsFunc(signatures, func(s finding.Signature) bool { return s.Label != finding.Flaky })
}

// labelPassedTests labels the signatures whose tests passed in a run that failed for others.
func labelPassedTests(signatures []finding.Signature, failed []testrun.Case, there testrun.Outcomes, runID string) {
	for i, signature := range signatures {
		meant := slices.DeleteFunc(slices.Clone(failed), func(c testrun.Case) bool {
			return !diagnose.SameTest(c.ID, signature.Test)
		})
		failsThere := func(c testrun.Case) bool { return there[c.Name] != testrun.Passed }
		if len(meant) > 0 && !slices.ContainsFunc(meant, failsThere) {
			signatures[i].Label, signatures[i].LabelRun = finding.Flaky, runID
		}
	}
}

func provedPass(entry store.Entry) bool {
	return entry.Job.Outcome == verdict.Passed && !entry.Job.Narrowed && entry.Run.Ended() && len(entry.Run.Changed) == 0
}

func signatureIDs(job store.Job) (ids []string) {
	if job.Diagnosis != nil {
		for _, signature := range job.Diagnosis.Signatures {
			ids = append(ids, signature.ID)
		}
	}
	return ids
}

// RecordFailure enters a diagnosed job in the ledger.
func (x *Explainer) RecordFailure(ctx context.Context, tx store.Tx, run store.Run, job store.Job) error {
	return x.record(ctx, tx, job.Diagnosis, finding.Sighting{Source: run.ID, Repo: run.RepoName, RepoID: run.RepoID, Check: job.Name, Place: job.ID, At: job.EndedAt})
}

func (x *Explainer) record(ctx context.Context, tx store.Tx, diagnosis *finding.Explanation, seen finding.Sighting) error {
	if settings, _ := x.host.Settings(); !settings.LedgerEnabled {
		return nil
	}
	for i := range diagnosis.Signatures {
		signature := &diagnosis.Signatures[i]
		err := tx.RecordSighting(ctx, signature, seen)
		if err == nil && signature.Label == finding.Flaky {
			err = tx.MarkFlaky(ctx, signature.ID, signature.LabelRun)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RecordPass marks as flaky what failed earlier with the same key, and says so in the run.
func (x *Explainer) RecordPass(ctx context.Context, tx store.Tx, run *store.Run, job store.Job) error {
	failures, err := tx.FailuresWith(ctx, job.Key, historyDepth)
	if err != nil || len(failures) == 0 {
		return err
	}
	run.Notes = append(run.Notes, fmt.Sprintf("%s is flaky: it failed on these same inputs in job %s", job.Name, phrase.ShortID(failures[0].ID)))
	for _, failure := range failures {
		for _, id := range signatureIDs(failure) {
			if err := tx.MarkFlaky(ctx, id, run.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// Record enters the findings of an outside log in the ledger, and returns them with their history.
func (x *Explainer) Record(ctx context.Context, report finding.Sighted) (finding.Explanation, error) {
	report.Sighting.At = time.Now()
	err := x.store.Write(ctx, func(tx store.Tx) error { return x.record(ctx, tx, &report.Job, report.Sighting) })
	return report.Job, err
}

// KnownFailures returns the workspaces in which a check that remembers results has failed on these inputs.
func (x *Explainer) KnownFailures(ctx context.Context, run store.Run, c plan.Check) (workspaces []string) {
	if !c.Mentions(check.ResultsVariable) {
		return nil
	}
	failures, err := x.store.Jobs(ctx, store.JobFilter{
		RunFilter: store.RunFilter{RepoID: run.RepoID, Limit: historyDepth}, Name: c.Name, Outcome: verdict.Failed, Ran: true,
	})
	if err != nil {
		return []string{"unknown"}
	}
	for _, failure := range failures {
		if failure.Job.Key == c.Key || failure.Run.Tree == run.Tree { // on a worker it had another key
			workspaces = append(workspaces, failure.Job.Worker+failure.Job.Subject.Workspace)
		}
	}
	return workspaces
}
