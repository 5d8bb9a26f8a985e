package client

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/sys/disk"
)

const stopPatience = 30 * time.Second

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (api.DaemonStatus, error) {
	return route.Status.Call(ctx, c, nil)
}

// Stop returns once the daemon has exited. Without force it protects running jobs.
func (c *Client) Stop(ctx context.Context, force bool) (api.DaemonStatus, error) {
	status, err := route.Stop.Call(ctx, c, route.Force{Force: force})
	if frozen, is := errors.AsType[*FrozenError](err); is && force && frozen.PID > 0 {
		status.PID, err = frozen.PID, syscall.Kill(frozen.PID, syscall.SIGKILL) // its supervisors then end its checks
	}
	if err != nil {
		return status, err
	}
	for deadline := time.Now().Add(stopPatience); time.Now().Before(deadline); time.Sleep(handoverPoll) {
		if lock, err := disk.TryLock(c.home.DaemonLock()); err == nil {
			return status, lock.Close()
		}
		if next, err := Existing(c.home).Status(ctx); err == nil && next.PID != status.PID {
			return status, nil // another command has already started the next one
		}
	}
	return status, fmt.Errorf("the daemon (pid %d) has not exited yet; see %s", status.PID, c.home.DaemonLog())
}

// Restart returns once the service answers again, with the settings that it had.
func (c *Client) Restart(ctx context.Context, force bool) (api.DaemonStatus, error) {
	before, err := route.Restart.Call(ctx, c, route.Force{Force: force})
	if err != nil {
		return before, err
	}
	for deadline := time.Now().Add(stopPatience); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(handoverPoll) {
		after, err := Existing(c.home).Status(ctx)
		if err == nil && after.Service && !after.StartedAt.Equal(before.StartedAt) {
			return after, nil
		}
		if err != nil && syscall.Kill(before.PID, 0) != nil {
			break
		}
	}
	return before, fmt.Errorf("the service stopped but has not come back; see %s", c.home.DaemonLog())
}
