package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"actiond/internal/api"
	"actiond/internal/disk"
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
