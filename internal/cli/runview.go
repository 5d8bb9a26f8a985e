package cli

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
)

// maxChangedShown keeps a formatter's sweep from scrolling the verdict away.
const maxChangedShown = 20

// reportRun prints a run and returns its exit code. A program that reads our JSON gets a result even for an error.
func (a *app) reportRun(run verdict.Run, cause error) error {
	if cause == nil {
		return a.conclude(exitCodeFor(run), run, func(out *screen) { out.runAfter(a.shown, run) })
	}
	if a.json {
		run.Success, run.Verification, run.Summary = false, verdict.Unknown, cause.Error()
		run.Jobs = append([]verdict.Job{}, run.Jobs...)
		_ = a.report(run, nil) // the cause is the better error
	}
	return cause
}

// exitCodeFor lets a run that was compared with a base fail only for new failures.
func exitCodeFor(run verdict.Run) exitCode {
	if run.Base == nil {
		return exitCodeOf(run.Verification)
	}
	return map[verdict.Change]exitCode{
		verdict.NoWorse: exitPass, verdict.Worse: exitFail, verdict.Undecided: exitUnknown,
	}[run.Base.Result]
}

func exitCodeOf(verification verdict.Verification) exitCode {
	switch verification {
	case verdict.Pass:
		return exitPass
	case verdict.Fail:
		return exitFail
	}
	return exitUnknown
}

// run prints a line for each job, then each failure, then the verdict.
func (s *screen) run(run verdict.Run) { s.runAfter(nil, run) }

// runAfter is run without the failures that have been shown.
func (s *screen) runAfter(shown shownFailures, run verdict.Run) {
	s.table(jobRows(run.Jobs))
	explained := map[string]bool{}
	for i, job := range run.Jobs {
		if job.Status != verdict.StatusFailed || job.Diagnosis == nil && explained[job.Reason] {
			continue
		}
		if job.Label == finding.Inherited {
			s.printf("\n%s: fails as it does on the base %s\n", cell{job.Name, bold}, cell{"(" + logHint(job) + ")", faint})
			continue
		}
		explained[job.Reason] = true
		if same := slices.IndexFunc(run.Jobs[:i], func(earlier verdict.Job) bool { return repeats(job, earlier) }); same >= 0 {
			s.printf("\n%s: the same as %s %s\n", cell{job.Name, bold}, run.Jobs[same].Name,
				cell{"(" + logHint(job) + ")", faint})
		} else if rest, isNews := shown.rest(job); isNews {
			s.failure(rest)
		} else {
			s.printf("\n%s: see above %s\n", cell{job.Name, bold}, cell{"(" + logHint(job) + ")", faint})
		}
	}
	if len(run.ChangedFiles) > 0 {
		s.printf("\nThe checks rewrote these tracked files in their workspace (yours are untouched):\n")
		for _, name := range run.ChangedFiles[:min(len(run.ChangedFiles), maxChangedShown)] {
			s.printf("  %s\n", name)
		}
	}
	rewrite := cmp.Or(run.Rewrite, &verdict.Rewrite{})
	if rewrite.Diff != "" {
		s.printf("\n%s", rewrite.Diff)
	}
	if rewrite.Apply != "" {
		s.printf("To make these changes in your checkout: %s\n", cell{rewrite.Apply, bold})
	} else if len(run.ChangedFiles) > 0 {
		s.printf("Make the same changes yourself, have the check only verify, or list installed and built files in .gitignore.\n")
	}
	if len(run.Jobs) > 0 {
		s.printf("\n")
	}
	if command := run.MendCommand(); command != "" {
		s.printf("The project's own tools may mend %s: %s\n", phrase.List(run.Mendable()), cell{command, bold})
	}
	if run.Trial != "" {
		s.printf("%s this run is part of a fix (%s), and no verdict on your tree\n", cell{"note:", yellow}, run.Trial)
	}
	for _, note := range run.Notes {
		s.printf("%s %s\n", cell{"note:", yellow}, note)
	}
	if len(run.NotCovered) > 0 {
		s.printf("%s %s\n", cell{"not covered:", yellow}, verdict.SumUp(run.NotCovered))
	}
	s.verdict(run.Verification, run.Summary)
	if run.Base != nil {
		s.comparison(run)
	}
	s.line(faint, "run "+phrase.ShortID(run.RunID)+" · "+subjectOf(run.Commit, run.Tree, run.Dirty)+" · "+run.Duration)
}

func (s *screen) comparison(run verdict.Run) {
	if len(run.Base.Flaky) > 0 {
		s.printf("%s known to be flaky, and so run once more: %s\n", cell{"note:", yellow}, phrase.List(run.Base.Flaky))
	}
	if run.Verification == verdict.Fail {
		s.printf("%s %s\n", cell{"Beside " + phrase.ShortID(run.Base.Commit) + ":", bold}, run.Base.Summary)
	}
}

func judged(v verdict.Verification) cell {
	colours := map[verdict.Verification]style{verdict.Pass: green, verdict.Fail: red, verdict.Unknown: yellow}
	return cell{string(v), colours[v]}
}

func (s *screen) verdict(verification verdict.Verification, summary string) {
	word := judged(verification)
	s.printf("%s  %s\n", cell{strings.ToUpper(word.text), bold + ";" + word.style}, summary)
}

func subjectOf(commit, tree string, dirty bool) string {
	switch {
	case tree == "":
		return "no tree"
	case commit == "":
		return "no commit yet"
	case dirty:
		return phrase.ShortID(commit) + " with uncommitted changes"
	}
	return phrase.ShortID(commit)
}

// repeats reports whether a job failed only at places, and in words, that an earlier one did too.
func repeats(job, earlier verdict.Job) bool {
	if job.Diagnosis == nil || earlier.Diagnosis == nil || job.Outcome != earlier.Outcome || len(job.Diagnosis.Signatures) == 0 {
		return false
	}
	if job.Outcome == verdict.Error && job.Reason == earlier.Reason && job.Diagnosis.LogExcerpt == earlier.Diagnosis.LogExcerpt {
		return true // as after a set-up that both waited for
	}
	return !slices.ContainsFunc(job.Diagnosis.Signatures, func(own finding.Signature) bool {
		return own.File == "" || !slices.ContainsFunc(earlier.Diagnosis.Signatures, func(other finding.Signature) bool {
			return own.Text == other.Text && own.Location() == other.Location()
		})
	})
}

func logHint(job verdict.Job) string { return "whole log: actiond log " + phrase.ShortID(job.ID) }

func (s *screen) failure(job verdict.Job) {
	s.printf("\n")
	quotesReason := job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0 && strings.Contains(job.Diagnosis.Signatures[0].Evidence, job.Reason)
	if job.Diagnosis == nil || job.Outcome == verdict.Error && !quotesReason {
		s.printf("%s: %s\n", cell{job.Name, bold}, job.Reason)
	}
	if job.Diagnosis != nil {
		s.explanation(job.Diagnosis.Folded())
		s.line(faint, logHint(job))
	}
}

func jobRows(jobs []verdict.Job) [][]cell {
	rows := make([][]cell, len(jobs))
	for i, job := range jobs {
		duration, remark := job.Duration, ""
		switch {
		case job.Cached:
			duration, remark = "cached", "from run "+phrase.ShortID(job.CachedFrom)
		case job.Status == verdict.StatusRunning:
			duration = phrase.Duration(time.Since(job.StartedAt).Truncate(100 * time.Millisecond))
		case job.StartedAt.IsZero():
			duration = ""
		}
		if job.Tests != nil && *job.Tests != (testrun.Counts{}) {
			remark = strings.TrimSuffix(job.Tests.String()+", "+remark, ", ")
		} else if job.Reason != "" && job.Outcome != verdict.Error {
			remark = job.Reason
		}
		if units := job.Units; units != nil && !job.Cached && units.Reused+units.Left+units.Shares > 0 {
			remark = strings.TrimPrefix(remark+"; "+units.String(), "; ")
		}
		rows[i] = []cell{stateOf(job.Status, job.Outcome), {job.Name, bold}, {duration, faint}, {remark, faint}}
	}
	return rows
}
