package mcp

import (
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/route"
)

// detail is how much of each job's diagnosis a reply holds.
type detail struct {
	signatures int
	excerpt    bool
}

// details go from all to the least that still names a cause.
func details() []detail {
	return []detail{{10, true}, {10, false}, {5, false}, {3, false}, {1, false}}
}

// of returns the job at this detail, and whether signatures were lost.
func (d detail) of(job finding.Explanation) (finding.Explanation, bool) {
	cut := len(job.Signatures) > d.signatures
	if cut {
		job.Signatures = job.Signatures[:d.signatures]
	}
	if !d.excerpt {
		job.LogExcerpt, job.ExcerptLines = "", []finding.Range{}
	}
	return job, cut
}

// guidance is what a reply adds for its reader.
type guidance struct {
	Truncated bool   `json:"truncated,omitempty"`
	Next      string `json:"next,omitempty"`
}

// briefRun fits a run into a reply. The excerpts that the daemon keeps are sized
// for a screen; they stay only while the whole is as small as an agent's loop wants.
func (c *call) briefRun(run verdict.Run) (verdict.Run, guidance) {
	const (
		small        = 3500
		room         = budget - 800 // the fields around the run take the rest
		excerptLines = 30
		excerptChars = 1200
	)
	run.CreatedAt, run.Jobs = time.Time{}, slices.Clone(run.Jobs)
	for i, job := range run.Jobs {
		if run.Jobs[i].StartedAt = (time.Time{}); job.Diagnosis != nil {
			run.Jobs[i].Diagnosis = new(job.Diagnosis.Folded())
		}
	}
	const mostGaps = 8
	if more := len(run.NotCovered) - mostGaps; more > 0 {
		rest := verdict.Gap{Step: fmt.Sprintf("%d more", more), Why: "`actiond init --dry-run` lists them"}
		run.NotCovered = append(slices.Clone(run.NotCovered[:mostGaps]), rest)
	}
	hints := guidance{Next: nextFor(run)}
	if run.Running && c.base != "" {
		hints.Next += fmt.Sprintf(" and base=%q", c.base)
	}
	if len(encode(run)) <= small {
		return run, hints
	}
	unplaced := 0
	for i, job := range run.Jobs {
		if job.Diagnosis == nil {
			continue
		}
		diagnosis, _ := detail{signatures: len(job.Diagnosis.Signatures)}.of(*job.Diagnosis)
		// Without a place in the code, the log around the failure is all there is to go on.
		if placed := len(diagnosis.Signatures) > 0 && diagnosis.Signatures[0].File != ""; !placed && unplaced < 3 {
			unplaced++
			short := route.Excerpts{ID: job.ID, MaxLines: excerptLines, MaxChars: excerptChars}
			if again, err := route.DiagnoseRun.Call(c.ctx, c.Client, short); err == nil && len(again.Jobs) == 1 {
				diagnosis.LogExcerpt, diagnosis.ExcerptLines = again.Jobs[0].LogExcerpt, again.Jobs[0].ExcerptLines
			}
		}
		run.Jobs[i].Diagnosis = &diagnosis
	}
	for _, level := range details() {
		if len(encode(run)) <= room {
			return run, hints
		}
		for i, job := range run.Jobs {
			if job.Diagnosis != nil {
				diagnosis, cut := level.of(*job.Diagnosis)
				run.Jobs[i].Diagnosis, hints.Truncated = &diagnosis, hints.Truncated || cut
			}
		}
	}
	order := []verdict.Outcome{verdict.Failed, verdict.Error, "", verdict.Cancelled, verdict.Passed, verdict.Skipped}
	slices.SortStableFunc(run.Jobs, func(a, b verdict.Job) int { return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome) })
	for len(run.Jobs) > 1 && len(encode(run)) > room {
		run.Jobs, hints.Truncated = run.Jobs[:len(run.Jobs)*9/10], true
	}
	return run, hints
}

func nextFor(run verdict.Run) string {
	switch failed := slices.IndexFunc(run.Jobs, func(job verdict.Job) bool { return job.Diagnosis != nil }); {
	case run.Running:
		return waitCall(run.RunID)
	case run.NeedsApproval:
		return afterApproval(run, waitCall(run.RunID))
	case len(run.Mendable()) > 0:
		return "call actiond_fix with checks=" + string(encode(run.Mendable()))
	case failed >= 0:
		return fmt.Sprintf("for more of the log, call actiond_job_log with id=%q", phrase.ShortID(run.Jobs[failed].ID))
	}
	return ""
}

func afterApproval(run verdict.Run, next string) string {
	return fmt.Sprintf("a person must run `actiond approve %s`; then %s", phrase.ShortID(run.RunID), next)
}

func waitCall(id string) string { return fmt.Sprintf("call actiond_job_wait with id=%q", id) }

// briefDiagnosis fits a diagnosis into room. Its card says what the jobs say, so it gets the lesser share.
func briefDiagnosis(d finding.Diagnosis, room int) (_ finding.Diagnosis, truncated bool) {
	if len(encode(d)) <= room {
		return d, false
	}
	d.Markdown, d.Jobs = d.Card(room/4), slices.Clone(d.Jobs)
	for _, level := range details() {
		if len(encode(d)) <= room {
			break
		}
		truncated = truncated || !level.excerpt
		for i, job := range d.Jobs {
			d.Jobs[i], _ = level.of(job)
		}
	}
	for len(d.Jobs) > 1 && len(encode(d)) > room {
		d.Jobs = d.Jobs[:len(d.Jobs)*9/10]
	}
	return d, truncated
}
