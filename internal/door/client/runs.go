package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/history"
	"actiond/internal/run/engine"
)

// Follow says how to wait for a verdict.
type Follow struct {
	Env []string // the caller's, which a restarted daemon asks for again
	// Progress hears of the run once it has started and, with Live, of every change.
	Progress func(verdict.Run)
	Live     bool
}

// Check returns the verdict on a request. With an error it returns the last state seen.
func (c *Client) Check(ctx context.Context, request engine.Request, follow Follow) (verdict.Run, error) {
	request.Env = follow.Env
	return c.follow(ctx, "/api/runs", request, "", follow)
}

// Submit starts a run that goes on without us.
func (c *Client) Submit(ctx context.Context, request engine.Request) (verdict.Run, error) {
	return Call[verdict.Run](ctx, c, http.MethodPost, "/api/runs", nil, request)
}

// Wait returns the verdict on a run or a job.
func (c *Client) Wait(ctx context.Context, id string, follow Follow) (verdict.Run, error) {
	return c.follow(ctx, runPath(id, "/follow"), api.Caller{Env: follow.Env}, id, follow)
}

// Retry runs a job, or what did not pass in a run, again and returns the verdict.
func (c *Client) Retry(ctx context.Context, id string, follow Follow) (verdict.Run, error) {
	return c.follow(ctx, runPath(id, "/retry"), api.Caller{Env: follow.Env}, "", follow)
}

// RetryJob starts a job again, and leaves it to go on without us.
func (c *Client) RetryJob(ctx context.Context, id string, env []string) (api.JobReply, error) {
	return Call[api.JobReply](ctx, c, http.MethodPost, "/api/actions/"+Segment(id)+"/retry", nil, api.Caller{Env: env})
}

// follow reads frames until the verdict, and reconnects when the daemon dies.
func (c *Client) follow(ctx context.Context, path string, body any, id string, follow Follow) (run verdict.Run, err error) {
	for range reconnects {
		var frames io.ReadCloser
		if frames, err = c.send(ctx, http.MethodPost, path, Query("follow", true, "progress", follow.Live), body, api.Frame{}); err != nil {
			return run, err
		}
		err = readFrames(frames, &run, follow.Progress)
		frames.Close()
		if _, refused := errors.AsType[*fault.Error](err); err == nil || refused || isFrozen(err) {
			return run, err
		}
		if ctx.Err() != nil {
			return run, context.Cause(ctx)
		}
		if id == "" && run.RunID != "" {
			path, body = runPath(run.RunID, "/follow"), api.Caller{Env: follow.Env}
		}
	}
	return run, fmt.Errorf("lost the daemon %d times: %w; see %s", reconnects, err, c.home.DaemonLog())
}

func readFrames(stream io.Reader, run *verdict.Run, progress func(verdict.Run)) error {
	for frames := json.NewDecoder(stream); ; {
		var frame api.Frame
		if err := frames.Decode(&frame); err != nil {
			return err
		}
		if frame.Run == nil {
			return fault.New(fault.Internal, "%s", frame.Error)
		}
		if *run = *frame.Run; !run.Running {
			return nil
		}
		if progress != nil {
			progress(*run)
		}
	}
}

// Segment makes an id safe as one part of a path.
func Segment(id string) string {
	if id == "" || id == "." || id == ".." {
		return "-"
	}
	return strings.ReplaceAll(id, "/", "-")
}

func runPath(id, action string) string { return "/api/runs/" + Segment(id) + action }

// Run returns the state of a run, or of one job of it.
func (c *Client) Run(ctx context.Context, id string) (verdict.Run, error) {
	return Call[verdict.Run](ctx, c, http.MethodGet, runPath(id, ""), nil, nil)
}

// Cancel stops a run or a job.
func (c *Client) Cancel(ctx context.Context, id string) (verdict.Run, error) {
	return Call[verdict.Run](ctx, c, http.MethodPost, runPath(id, "/cancel"), nil, nil)
}

// Abandon stops a run that we still follow, unless someone else wants its verdict.
func (c *Client) Abandon(ctx context.Context, id string) (verdict.Run, error) {
	return Call[verdict.Run](ctx, c, http.MethodPost, runPath(id, "/abandon"), nil, nil)
}

// Diagnose explains a job, or a run's failures. A zero budget is the default one.
func (c *Client) Diagnose(ctx context.Context, id string, maxLines, maxChars int) (finding.Diagnosis, error) {
	return Call[finding.Diagnosis](ctx, c, http.MethodGet, runPath(id, "/diagnosis"), Query("max_lines", maxLines, "max_chars", maxChars), nil)
}

func listQuery(f history.Filter) url.Values {
	return Query("repo", f.Repo, "ref", f.Ref, "event", f.Event, "tree", f.Tree, "plugin", f.Name, "status", f.Status, "before", f.Before, "limit", f.Limit)
}

// Jobs lists jobs, the newest first.
func (c *Client) Jobs(ctx context.Context, filter history.Filter) ([]api.Job, error) {
	return Call[[]api.Job](ctx, c, http.MethodGet, "/api/actions", listQuery(filter), nil)
}

// JobCount returns how many jobs the history holds.
func (c *Client) JobCount(ctx context.Context) (int, error) {
	return Call[int](ctx, c, http.MethodGet, "/api/action-count", nil, nil)
}

// Runs lists runs, the newest first.
func (c *Client) Runs(ctx context.Context, filter history.Filter) ([]verdict.Run, error) {
	return Call[[]verdict.Run](ctx, c, http.MethodGet, "/api/runs", listQuery(filter), nil)
}

// Analyze explains a job in ActionD's terms.
func (c *Client) Analyze(ctx context.Context, id string) (api.JobAnalysis, error) {
	return Call[api.JobAnalysis](ctx, c, http.MethodGet, "/api/actions/"+Segment(id)+"/diagnose", nil, nil)
}

// ExpectPush has the next push of a run's commit to its ref adopt that run. Call it before pushing.
func (c *Client) ExpectPush(ctx context.Context, runID string) (verdict.Run, error) {
	return Call[verdict.Run](ctx, c, http.MethodPost, runPath(runID, "/expect-push"), nil, nil)
}

// ReceivePush starts a run for each ref that has arrived in a repository.
func (c *Client) ReceivePush(ctx context.Context, request api.PushRequest) ([]verdict.Run, error) {
	return Call[[]verdict.Run](ctx, c, http.MethodPost, "/api/pushes", nil, request)
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id string) (api.Job, error) {
	return Call[api.Job](ctx, c, http.MethodGet, "/api/actions/"+Segment(id), nil, nil)
}

// Log reads a job's log; with follow, until the job ends.
func (c *Client) Log(ctx context.Context, id string, follow bool) (io.ReadCloser, error) {
	return c.Send(ctx, http.MethodGet, "/api/actions/"+Segment(id)+"/log", Query("follow", follow), nil)
}

// Ledger lists the failures seen.
func (c *Client) Ledger(ctx context.Context, filter finding.LedgerFilter) ([]finding.Record, error) {
	query := Query("search", filter.Search, "repo", filter.Repo, "category", filter.Category, "flaky", filter.Flaky, "limit", filter.Limit)
	return Call[[]finding.Record](ctx, c, http.MethodGet, "/api/ledger", query, nil)
}

// Record enters an outside log's findings in the ledger, and returns them with their history.
func (c *Client) Record(ctx context.Context, report finding.Sighted) (finding.Explanation, error) {
	return Call[finding.Explanation](ctx, c, http.MethodPost, "/api/ledger", nil, report)
}
