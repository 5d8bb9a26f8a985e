package daemon

import (
	"log/slog"

	"actiond/internal/core/verdict"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/run/engine"
)

// narrate writes a run's start and end to the log.
func (d *daemon) narrate(notice engine.Notice) {
	run := notice.Run
	log := d.log.With("run_id", run.RunID, "repo", run.Repo)
	if run.Running {
		checks := make([]string, len(run.Jobs))
		for i, job := range run.Jobs {
			checks[i] = job.Name
		}
		log.Info("run queued", daemonlog.Dispatch.Attr(), "ref", run.Ref, "trigger", notice.Trigger, "checks", checks)
		return
	}
	for _, job := range run.Jobs {
		// A job that neither ran nor went wrong has no news, and cached runs are many.
		if !job.StartedAt.IsZero() || job.Status != verdict.StatusDone {
			log.Info(job.Name+" "+string(job.Outcome), daemonlog.AI.Attr(), "job_id", job.ID, "plugin", job.Name, resultOf(job))
		}
	}
	log.Info(run.Summary, daemonlog.User.Attr(), "ref", run.Ref, "verification", run.Verification, "duration", run.Duration)
}

func resultOf(job verdict.Job) slog.Attr {
	summary, hints := job.Reason, []string{}
	if job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0 {
		cause := job.Diagnosis.Signatures[0]
		summary, hints = cause.Evidence, append(hints, cause.Hints...)
	} else if summary == "" && job.Tests != nil {
		summary = job.Tests.String()
	}
	const maxArtifacts = 20
	artifacts := append([]string{}, job.Artifacts[:min(len(job.Artifacts), maxArtifacts)]...)
	return slog.Group("data", "status", job.Outcome, "summary", summary, "hints", hints, "artifacts", artifacts)
}
