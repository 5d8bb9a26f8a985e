package cli

import (
	"cmp"
	"slices"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// shownFailures has the failures that were printed while their run went on.
type shownFailures map[shownFailure]bool

// shownFailure goes by the test where there is one, since the whole log may explain it in other words.
type shownFailure struct{ job, failure string }

func failureOf(job verdict.Job, signature finding.Signature) shownFailure {
	return shownFailure{job.ID, cmp.Or(signature.Test, signature.ID)}
}

// rest returns a job without the failures that have been shown, and whether anything is left to say.
func (shown shownFailures) rest(job verdict.Job) (_ verdict.Job, isNews bool) {
	if job.Diagnosis == nil {
		return job, true
	}
	rest := *job.Diagnosis
	rest.Signatures = slices.DeleteFunc(slices.Clone(rest.Signatures), func(s finding.Signature) bool { return shown[failureOf(job, s)] })
	if len(rest.Signatures) == len(job.Diagnosis.Signatures) {
		return job, true
	}
	rest.LogExcerpt, job.Diagnosis = "", &rest
	return job, len(rest.Signatures) > 0
}

// news returns the jobs with failures that have not been shown.
func (shown shownFailures) news(run verdict.Run) (jobs []verdict.Job) {
	for i, job := range run.Jobs {
		isRepeat := slices.ContainsFunc(run.Jobs[:i], func(earlier verdict.Job) bool { return repeats(job, earlier) })
		if job.Diagnosis == nil || len(job.Diagnosis.Signatures) == 0 || isRepeat {
			continue
		}
		if rest, isNews := shown.rest(job); isNews {
			jobs = append(jobs, rest)
		}
	}
	return jobs
}

// showFailures prints what is new in a run that goes on.
func (a *app) showFailures(run verdict.Run) {
	out := a.stdout.screen()
	defer out.Flush()
	if a.shown == nil {
		a.shown = shownFailures{}
	}
	for _, job := range a.shown.news(run) {
		out.failure(job)
		out.printf("\n")
		for _, signature := range job.Diagnosis.Signatures {
			a.shown[failureOf(job, signature)] = true
		}
	}
}
