package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

// checkEachEdit is `check --watch`. An interrupt ends it, with the exit code for the tree as it is then.
func (a *app) checkEachEdit(ctx context.Context, request engine.Request, base string) error {
	dir, err := a.getwd()
	if err != nil {
		return err
	}
	request.Trigger = engine.TriggerWatch
	seen := engine.Sighting{Dir: dir, Env: a.env.List()}
	if seen.State, err = route.AwaitEdit.Call(ctx, a, seen); err != nil {
		return err
	}
	watching, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for {
		// An interrupt is left to the check, which then cancels its run.
		untilEdited, outdate := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() {
			state, err := route.AwaitEdit.Call(watching, a, seen)
			if seen.State = state; watching.Err() == nil {
				outdate()
			}
			ended <- err
		}()
		code := a.checkOnce(untilEdited, request, base)
		err := <-ended
		outdate()
		if watching.Err() != nil {
			return code
		}
		if err != nil {
			return err
		}
	}
}

// checkOnce reports a verdict, or why there is none, unless an edit comes first.
func (a *app) checkOnce(ctx context.Context, request engine.Request, base string) exitCode {
	a.shown = nil
	run, err := a.check(ctx, request, base)
	if ctx.Err() != nil {
		return exitUnknown
	}
	err = a.reportRun(run, err)
	code, isVerdict := errors.AsType[exitCode](err)
	if !isVerdict {
		a.tell("%v", err)
		code = exitUnknown
	}
	if !a.json {
		a.tell("waiting for an edit\n")
	}
	return code
}
