package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

const (
	// historyDepth is how many earlier jobs are searched for evidence.
	historyDepth = 20
)

// label says of each signature whether it is flaky, inherited or new, where
// earlier runs are evidence for that.
func (e *Engine) label(ctx context.Context, repo *git.Repo, run store.Run, job store.Job, signatures []finding.Signature) {
	if job.Outcome != verdict.Failed || e.labelFlaky(ctx, job, signatures) {
		return
	}
	for _, base := range repo.Bases(ctx, run.Snapshot()) {
		entries, _ := e.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{RepoID: run.RepoID, Tree: base.Tree, Limit: historyDepth}, Name: job.Name})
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
func (e *Engine) labelFlaky(ctx context.Context, job store.Job, signatures []finding.Signature) bool {
	passes, _ := e.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{Limit: historyDepth}, Key: job.Key, Outcome: verdict.Passed, Ran: true})
	pass := slices.IndexFunc(passes, provedPass)
	if pass < 0 || job.Outcome != verdict.Failed {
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

func (e *Engine) recordFailure(ctx context.Context, tx store.Tx, run store.Run, job store.Job) error {
	return e.record(ctx, tx, job.Diagnosis, finding.Sighting{Source: run.ID, Repo: run.RepoName, Check: job.Name, Place: job.ID, At: job.EndedAt})
}

func (e *Engine) record(ctx context.Context, tx store.Tx, diagnosis *finding.Explanation, seen finding.Sighting) error {
	if settings, _ := e.settings(); !settings.LedgerEnabled {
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

// recordPass marks as flaky what failed earlier with the same key, and says so in the run.
func (e *Engine) recordPass(ctx context.Context, tx store.Tx, run *store.Run, job store.Job) error {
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
func (e *Engine) Record(ctx context.Context, report finding.Sighted) (finding.Explanation, error) {
	report.Sighting.At = time.Now()
	err := e.store.Write(ctx, func(tx store.Tx) error { return e.record(ctx, tx, &report.Job, report.Sighting) })
	return report.Job, err
}
