package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"actiond/internal/door/api"
	"actiond/internal/sys/disk"
)

const stopPatience = 30 * time.Second

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (api.DaemonStatus, error) {
	return Call[api.DaemonStatus](ctx, c, http.MethodGet, "/api/daemon", nil, nil)
}

// BecomeService makes the daemon the service, which stays until it is stopped.
func (c *Client) BecomeService(ctx context.Context, service api.Service) (api.DaemonStatus, error) {
	return Call[api.DaemonStatus](ctx, c, http.MethodPost, "/api/daemon/become-service", nil, service)
}

// Stop returns once the daemon has exited. Without force it protects running jobs.
func (c *Client) Stop(ctx context.Context, force bool) (api.DaemonStatus, error) {
	status, err := Call[api.DaemonStatus](ctx, c, http.MethodPost, "/api/daemon/stop", Query("force", force), nil)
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
	before, err := Call[api.DaemonStatus](ctx, c, http.MethodPost, "/api/daemon/restart", Query("force", force), nil)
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

// Token returns the secret that the service's TCP listener asks for.
func (c *Client) Token(ctx context.Context) (string, error) {
	token, err := Call[api.Token](ctx, c, http.MethodGet, "/api/daemon/token", nil, nil)
	return token.Token, err
}

// Cleanup deletes ended runs and idle workspaces older than days; with all, at any age and tags' artifacts too.
func (c *Client) Cleanup(ctx context.Context, days int, all bool) (api.Cleanup, error) {
	query := Query("all", all)
	query.Set("days", strconv.Itoa(days)) // 0 is not the default
	return Call[api.Cleanup](ctx, c, http.MethodPost, "/api/actions/cleanup", query, nil)
}

// PingLGH asks whether the daemon reaches LGH's API.
func (c *Client) PingLGH(ctx context.Context) (api.LGHPing, error) {
	return Call[api.LGHPing](ctx, c, http.MethodGet, "/api/lgh/ping", nil, nil)
}
