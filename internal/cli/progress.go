package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
)

const (
	redrawInterval = 100 * time.Millisecond
	// endingTime lets a run that is about to end show its failures with its verdict.
	endingTime = 200 * time.Millisecond
	// signalDelay lets a cached verdict arrive before we start the two threads that listening for signals takes.
	signalDelay = 15 * time.Millisecond
)

// follow waits for a verdict, with a live line per check on a terminal. An
// interrupt cancels the run if we own it and nobody else waits for it.
func follow[Subject any](
	ctx context.Context, a *app, subject Subject, owned bool,
	wait func(*client.Client, context.Context, Subject, client.Follow) (verdict.Run, error),
) (final verdict.Run, _ error) {
	via, err := a.client()
	if err != nil {
		return final, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	interrupts := make(chan os.Signal, 1)
	listen, delay := func() { signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM) }, time.After(signalDelay)
	defer signal.Stop(interrupts)

	live := &liveView{to: a.stderr}
	defer live.draw(verdict.Run{})
	states := make(chan verdict.Run)
	go func() {
		defer close(states)
		progress := func(run verdict.Run) { states <- run }
		how := client.Follow{Env: a.env.List(), Live: a.stderr.terminal, Progress: progress}
		final, err = wait(via, ctx, subject, how)
	}()
	var redraws, failures <-chan time.Time
	if a.stderr.terminal {
		redraws = time.Tick(redrawInterval)
	}
	for current := (verdict.Run{}); ; {
		select {
		case state, open := <-states:
			if !open {
				a.welcome.hear(final, live) // a run that ends at once has had no other state
				return final, err
			}
			a.welcome.hear(state, live)
			if current = state; failures == nil && !a.json && !a.showsLate && len(a.shown.news(current)) > 0 {
				failures = time.After(endingTime)
			}
			listen()
		case <-failures:
			live.draw(verdict.Run{})
			a.showFailures(current)
			failures = nil
		case <-delay:
			listen()
		case <-redraws:
			live.draw(a.welcome.withSetup(current))
		case <-interrupts:
			if !owned || current.RunID == "" {
				cancel(errors.New("interrupted"))
				continue
			}
			owned = false // a second interrupt stops waiting for the first
			go func(id string) {
				if run, err := route.AbandonRun.Call(ctx, via, id); err != nil || run.Running {
					cancel(fmt.Errorf("interrupted; run %s goes on for others who wait for it", phrase.ShortID(id)))
				}
			}(current.RunID)
		}
	}
}

// liveView redraws the lines of a running run in place.
type liveView struct {
	to    output
	lines int
}

func (v *liveView) draw(run verdict.Run) {
	if v.lines+len(run.Jobs) == 0 {
		return
	}
	width, height, err := v.to.size()
	if err != nil || height == 0 {
		width, height = 80, 24
	}
	jobs := run.Jobs
	if room := max(1, height-1); len(jobs) > room { // the cursor cannot go back above the screen
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(job verdict.Job) bool { return job.Outcome != "" })
		jobs = jobs[:min(len(jobs), room)]
	}
	out := v.to.screen()
	if v.lines > 0 {
		out.printf("\r\x1b[%dA\x1b[J", v.lines)
	}
	out.printf("\x1b[?7l") // no wrapping, in case of wide characters
	out.width = width - 1
	out.table(jobRows(jobs))
	out.printf("\x1b[?7h")
	out.Flush()
	v.lines = len(jobs)
}
