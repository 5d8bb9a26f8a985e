package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

// Follow says how to wait for a verdict.
type Follow struct {
	Env []string // the caller's, which a restarted daemon asks for again
	// Progress hears of the run once it has started, of each failure and, with Live, of every change.
	Progress func(verdict.Run)
	Live     bool
	Base     string // a revision to compare the failures with
}

func (f Follow) streaming() route.Streaming {
	return route.Streaming{Follow: true, Progress: f.Live, Base: f.Base}
}

func (f Follow) of(id string) route.Following {
	return route.Following{Caller: route.Caller{ID: id, Env: f.Env}, Streaming: f.streaming()}
}

// Check returns the verdict on a request. With an error it returns the last state seen.
func (c *Client) Check(ctx context.Context, request engine.Request, follow Follow) (verdict.Run, error) {
	request.Env = follow.Env
	return c.follow(ctx, route.StartRun.Request(route.Submission{Request: request, Streaming: follow.streaming()}), follow)
}

// Wait returns the verdict on a run or a job.
func (c *Client) Wait(ctx context.Context, id string, follow Follow) (verdict.Run, error) {
	return c.follow(ctx, route.FollowRun.Request(follow.of(id)), follow)
}

// Retry runs a job, or what did not pass in a run, again and returns the verdict.
func (c *Client) Retry(ctx context.Context, id string, follow Follow) (verdict.Run, error) {
	return c.follow(ctx, route.RetryRun.Request(follow.of(id)), follow)
}

// follow reads frames until the verdict, and reconnects when the daemon dies.
func (c *Client) follow(ctx context.Context, request route.Request, follow Follow) (run verdict.Run, err error) {
	starts := !strings.HasSuffix(request.Path, "/follow") // and so must not be sent again once it has a run
	for range reconnects {
		var frames io.ReadCloser
		if frames, err = c.Send(ctx, request); err != nil {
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
		if starts && run.RunID != "" {
			request = route.FollowRun.Request(follow.of(run.RunID))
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
