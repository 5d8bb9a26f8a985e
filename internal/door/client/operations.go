package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/fix/cycle"
	"actiond/internal/fix/fixer"
	"actiond/internal/run/engine"
)

// Fix returns the end of a fix. When ctx ends it interrupts the fix, and still waits to hear what became of it.
func (c *Client) Fix(ctx context.Context, order fixer.Order, tell func(engine.Progress)) (fixer.Result, error) {
	order.Caller = rand.Text()
	hearing, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	heedInterrupt := sync.OnceValue(func() (stop func() bool) {
		return context.AfterFunc(ctx, func() {
			if c.Interrupt(hearing, order.Caller) != nil {
				hangUp(context.Cause(ctx)) // which ends it too
			}
		})
	})
	defer func() { heedInterrupt()() }()
	return operate(hearing, c, route.Fix, order, func(progress engine.Progress) {
		heedInterrupt()
		tell(progress)
	})
}

// Cycle makes a commit cycle, or joins the caller's unfinished one.
func (c *Client) Cycle(ctx context.Context, request cycle.Request, tell func(engine.Progress)) (cycle.Result, error) {
	return operate(ctx, c, route.Cycle, request, tell)
}

// Interrupt returns once a caller's operations have stopped. It starts no daemon, since a new one would have none.
func (c *Client) Interrupt(ctx context.Context, caller string) error {
	existing := *c
	existing.start = false
	_, err := route.Interrupt.Call(ctx, &existing, caller)
	return err
}

// operate never asks again once the operation has begun: that may have written to the repository.
func operate[In, Result any](
	ctx context.Context, c *Client, of route.Route[In, route.News[Result]], in In, tell func(engine.Progress),
) (none Result, _ error) {
	reply, err := of.Open(ctx, c, in)
	if err != nil {
		return none, err
	}
	defer reply.Close()
	for updates := json.NewDecoder(reply); ; {
		var update route.News[Result]
		err := updates.Decode(&update)
		switch {
		case err != nil && ctx.Err() != nil:
			return none, context.Cause(ctx)
		case isFrozen(err):
			return none, err
		case err != nil:
			const text = "the daemon died before it had finished (%w); see %s, and try again"
			return none, fmt.Errorf(text, err, c.home.DaemonLog())
		case update.Result == nil:
			tell(update.Progress)
		case update.Error != "":
			return *update.Result, fault.New(api.KindOf(update.Status), "%s", update.Error)
		default:
			return *update.Result, nil
		}
	}
}
