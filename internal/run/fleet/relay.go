package fleet

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/sys/disk"
)

// relay passes the executor's news and the jobs' files on to the daemon.
type relay struct {
	orderClient

	mu   sync.Mutex
	sent map[string]map[string]int64 // for each running job, how much of each file
}

func (r *relay) Waiting(job executor.Item, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job.Ctx.Err() == nil { // otherwise it may have finished
		r.link.send(message{Kind: kindWaiting, Job: job.ID, Text: reason})
	}
}

// Started may come twice, for a job that starts over with an empty folder.
func (r *relay) Started(job executor.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.sent[job.ID] {
		_ = r.put(job.ID, url.Values{"name": {name}}, nil) // Finished reports a daemon that stores nothing
	}
	r.sent[job.ID] = map[string]int64{}
	r.link.send(message{Kind: kindStarted, Job: job.ID})
}

func (r *relay) Failing(job executor.Item, workspace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent[job.ID] != nil && r.sendFiles(job.ID) == nil {
		r.link.send(message{Kind: kindFailing, Job: job.ID, Text: workspace})
	}
}

func (r *relay) Finished(job executor.Item, result verdict.Result, workspace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent[job.ID] == nil {
		r.sent[job.ID] = map[string]int64{}
	}
	err := r.sendFiles(job.ID)
	for i := 0; i < len(result.Artifacts) && err == nil; i++ {
		err = r.sendFile(job.ID, filepath.Join(runner.ArtifactDir(""), result.Artifacts[i]))
	}
	if delete(r.sent, job.ID); err != nil && result.Outcome == verdict.Passed {
		result = verdict.Errorf("cannot send its output to the daemon: %v", err)
	}
	_ = disk.RemoveAll(r.home.Job(job.ID)) // the next start removes what stays
	r.link.send(message{Kind: kindFinished, Job: job.ID, Result: &result, Text: workspace})
	r.Log.Info("job ended", "job_id", job.ID, "plugin", job.Check.Name, "outcome", result.Outcome, "delivered", r.link.ctx.Err() == nil)
}

// sendAll sends what the running jobs have written since the last call.
func (r *relay) sendAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for jobID := range r.sent {
		_ = r.sendFiles(jobID) // Finished tries again, and reports
	}
}

func (r *relay) sendFiles(jobID string) (err error) {
	for _, name := range jobFiles() {
		if disk.StampOf(filepath.Join(r.home.Job(jobID), name)).Size != r.sent[jobID][name] {
			err = errors.Join(err, r.sendFile(jobID, name))
		}
	}
	return err
}

// sendFile sends the part of a file that is new.
func (r *relay) sendFile(jobID, name string) error {
	file, err := os.Open(filepath.Join(r.home.Job(jobID), name))
	if err != nil {
		return err
	}
	defer file.Close()
	stamp, from := disk.StampOfOpen(int(file.Fd())), r.sent[jobID][name]
	query := url.Values{"name": {name}, "mode": {strconv.Itoa(int(stamp.Mode))}}
	if from > 0 && from <= stamp.Size {
		query.Set("append", "")
	} else {
		from = 0
	}
	r.sent[jobID][name] = 0 // after a failure, all of it is sent anew
	if err := r.put(jobID, query, io.NewSectionReader(file, from, stamp.Size-from)); err != nil {
		return err
	}
	r.sent[jobID][name] = stamp.Size
	return nil
}

func (r *relay) put(jobID string, query url.Values, content io.Reader) error {
	return r.request(r.link.ctx, http.MethodPut, "jobs/"+jobID+"/file?"+query.Encode(), content, nil)
}
