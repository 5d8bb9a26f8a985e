package explain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// historyDepth is how many earlier jobs are searched for evidence.
const historyDepth = 20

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
			signatures[i].Label, signatures[i].LabelRun = finding.New, entries[judged].Run.ID
			if slices.Contains(signatureIDs(entries[judged].Job), signatures[i].ID) {
				signatures[i].Label = finding.Inherited
			}
		}
		return
	}
}

// labelFlaky labels the signatures of a job that has also passed with the
// same key: the same inputs, definition, environment and tools.
func (x *Explainer) labelFlaky(ctx context.Context, job store.Job, signatures []finding.Signature) bool {
	passes, _ := x.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{Limit: historyDepth}, Key: job.Key, Outcome: verdict.Passed, Ran: true})
	pass := slices.IndexFunc(passes, provedPass)
	if pass < 0 || job.Key == "" || job.Outcome != verdict.Failed {
		return false
	}
	for i := range signatures {
		signatures[i].Label, signatures[i].LabelRun = finding.Flaky, passes[pass].Run.ID
	}
	return true
}

func provedPass(entry store.Entry) bool {
	return entry.Job.Outcome == verdict.Passed && entry.Run.Ended() && len(entry.Run.Changed) == 0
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
	return x.record(ctx, tx, job.Diagnosis, finding.Sighting{Source: run.ID, Repo: run.RepoName, Check: job.Name, Place: job.ID, At: job.EndedAt})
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
