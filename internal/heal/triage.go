package heal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/diagnose/rules"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
)

func (r *repository) triage(ctx context.Context, c chain.Chain) (chain.Event, error) {
	result := chain.Triaged{Turn: c.Turn, Cause: chain.OptedOut, Reason: "the workflow no longer has the marker", Diagnosis: c.Diagnosis}
	var err error
	if c.Merge, err = r.mergeOf(ctx, c.Run); err != nil {
		return nil, err
	}
	content, optsIn, err := r.workflow(ctx, c.Workflow, c.Tested())
	if result.Merge = c.Merge; err != nil || !optsIn {
		return result, err
	}
	events, unread := actions.Events(content)
	result.Triggers.Push = slices.Contains(events, "push") || c.Run.Event == "push" || strings.HasPrefix(c.Run.Event, "pull_request")
	result.Triggers.Dispatch = slices.Contains(events, "workflow_dispatch") || c.Run.Event == "workflow_dispatch"
	diagnosis, err := r.diagnose(ctx, c.Run)
	if err != nil {
		return nil, err
	}
	if unread != nil {
		diagnosis.Notes = append(diagnosis.Notes, r.setup.mask(fmt.Sprintf("the triggers of %s cannot be read: %v", c.Workflow, unread)))
		diagnosis.Markdown = diagnosis.Card(actions.CardBytes)
	}
	result.Diagnosis = &diagnosis
	ranAgain := slices.ContainsFunc(c.Attempts, func(a chain.Attempt) bool { return a.Kind == chain.RerunKind && a.BaseSHA == c.Run.SHA })
	if result.Cause, result.Reason = classify(diagnosis, ranAgain); result.Cause != chain.InCode {
		return result, nil
	}
	base, err := r.compareWithBase(ctx, c, &diagnosis)
	if base != "" {
		result.Cause, result.Reason = chain.Inherited, "every failure is inherited from "+base+", and is best fixed there"
	}
	return result, err
}

// diagnose explains a run, and enters its failures in the ledger.
func (r *repository) diagnose(ctx context.Context, run github.Run) (finding.Diagnosis, error) {
	diagnosis, err := actions.Diagnose(ctx, r.github.Client, actions.Request{RunID: run.ID, Attempt: run.Attempt})
	if err == nil {
		actions.Remember(ctx, &diagnosis, r.engine.Explainer.Record)
	}
	return diagnosis, err
}

// classify sorts a failure by its jobs' causes. A job that names none, as one that
// only gathers the others' results, has no say.
func classify(diagnosis finding.Diagnosis, ranAgain bool) (cause chain.Cause, reason string) {
	cause = chain.InCode
	for _, job := range diagnosis.Jobs {
		if len(job.Signatures) == 0 || job.Signatures[0].Type == rules.Unknown.Type {
			continue
		}
		first := job.Signatures[0]
		// Twice on one commit, a hang or a lack of memory is the code's.
		recurs := ranAgain && (first.Category == finding.Timeout || first.Type == rules.OutOfMemory.Type)
		switch obstacle := beyondCode(first); {
		case obstacle != "":
			cause, reason = chain.Beyond, obstacle+", which no patch of ours can fix"
		case !job.Transient || recurs:
			return chain.InCode, ""
		case cause != chain.Beyond:
			cause = chain.Transient
		}
	}
	return cause, reason
}

func beyondCode(cause finding.Signature) string {
	switch {
	case cause.Type == "startup_failure":
		return "the workflow could not start"
	case cause.Type == "job_not_started":
		return "no runner took the job"
	case cause.LacksSecret:
		return "a secret or a permission is missing"
	}
	return ""
}

// baseOf returns the branch that a failure is compared with, and its commit: that which the run has merged,
// or else where the branch left the default one. The commit is "" if there is none.
func (r *repository) baseOf(ctx context.Context, c chain.Chain) (branch, commit string, err error) {
	if c.Merge.SHA != "" {
		return c.Merge.Base, c.Merge.BaseSHA, nil
	}
	if branch, err = r.github.DefaultBranch(ctx); err != nil || branch == c.Branch {
		return "", "", err
	}
	commit, err = r.mirror.mergeBase(ctx, c.Run.SHA, branch)
	return branch, commit, err
}

// compareWithBase labels each failure as new or inherited, by the base's run. It names that run if all are inherited.
func (r *repository) compareWithBase(ctx context.Context, c chain.Chain, diagnosis *finding.Diagnosis) (base string, err error) {
	trunk, fork, err := r.baseOf(ctx, c)
	if err != nil || fork == "" {
		return "", err
	}
	ci, err := r.judge(ctx, c.Run.WorkflowID, trunk, fork)
	if err != nil || ci.Verification == verdict.Unknown {
		return "", err
	}
	var there finding.Diagnosis
	if ci.Verification == verdict.Fail {
		if there, err = r.diagnose(ctx, ci.Run); err != nil {
			return "", err
		}
	}
	all := label(diagnosis, there, ci.Run.URL)
	if diagnosis.Markdown = diagnosis.Card(actions.CardBytes); all {
		base = fmt.Sprintf("%s (run %d)", trunk, ci.Run.ID)
	}
	return base, nil
}

// label reports whether every job fails only as the base does. Failures that name
// no test and no file are too much alike for that.
func label(diagnosis *finding.Diagnosis, base finding.Diagnosis, evidence string) (allInherited bool) {
	known := map[string]bool{}
	for _, job := range base.Jobs {
		if job.LogError != "" {
			return false // what the base does is unknown
		}
		for _, s := range job.Signatures {
			known[s.ID] = true
		}
	}
	placed, fresh := false, false
	for _, job := range diagnosis.Jobs {
		fresh = fresh || len(job.Signatures) == 0
		for i := range job.Signatures {
			s := &job.Signatures[i]
			if s.Label, s.LabelRun = finding.Inherited, evidence; !known[s.ID] {
				s.Label, fresh = finding.New, true
			}
			placed = placed || s.Test != "" || s.File != ""
		}
	}
	return placed && !fresh
}
