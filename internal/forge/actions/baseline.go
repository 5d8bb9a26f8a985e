package actions

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"actiond/internal/forge/github"
)

// baseline is the last green run of the same workflow. What its logs also say is
// noise. It only sharpens a diagnosis, so a failure to get it is no error.
type baseline struct {
	client *github.Client
	jobs   func() []github.Job
}

func newBaseline(ctx context.Context, client *github.Client, run github.Run) *baseline {
	return &baseline{client, sync.OnceValue(func() []github.Job {
		for _, branch := range slices.Compact([]string{run.Branch, ""}) {
			green, _, err := client.Runs(ctx, github.RunQuery{WorkflowID: run.WorkflowID, Branch: branch, Status: github.Success, PageSize: 5})
			if err != nil {
				return nil
			}
			// A stranger's fork could print our errors to have them taken for noise.
			green = slices.DeleteFunc(green, func(r github.Run) bool { return r.Fork || r.ID == run.ID })
			if len(green) > 0 {
				jobs, _ := client.Jobs(ctx, green[max(0, slices.IndexFunc(green, func(r github.Run) bool { return r.ID < run.ID }))])
				return jobs
			}
		}
		return nil
	})}
}

// open returns the green log of the job with this name, or nil.
func (b *baseline) open(ctx context.Context, name string) io.ReadCloser {
	for _, job := range b.jobs() {
		if job.Name == name && job.Conclusion == github.Success {
			job.CompletedAt = time.Time{} // not worth waiting for, should it be late
			log, _ := b.client.Log(ctx, job)
			return log
		}
	}
	return nil
}
