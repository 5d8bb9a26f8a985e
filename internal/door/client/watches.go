package client

import (
	"context"
	"net/http"

	"actiond/internal/heal/watch"
)

func watchPath(id, action string) string { return "/api/watches/" + Segment(id) + action }

// StartWatch returns once the watch has its baseline. It goes on without us.
func (c *Client) StartWatch(ctx context.Context, request watch.Request) (watch.View, error) {
	return Call[watch.View](ctx, c, http.MethodPost, "/api/watches", nil, request)
}

// Watches lists watches, the newest first.
func (c *Client) Watches(ctx context.Context) ([]watch.View, error) {
	return Call[[]watch.View](ctx, c, http.MethodGet, "/api/watches", nil, nil)
}

// Watch returns a watch with its latest detections.
func (c *Client) Watch(ctx context.Context, id string) (watch.View, error) {
	return Call[watch.View](ctx, c, http.MethodGet, watchPath(id, ""), nil, nil)
}

// WaitWatch waits for a watch's next detection or its end, across restarts of the daemon.
func (c *Client) WaitWatch(ctx context.Context, id string, wait watch.Wait) (watch.View, error) {
	return Call[watch.View](ctx, c, http.MethodPost, watchPath(id, "/wait"), nil, wait)
}

// CancelWatch ends a watch.
func (c *Client) CancelWatch(ctx context.Context, id string) (watch.View, error) {
	return Call[watch.View](ctx, c, http.MethodPost, watchPath(id, "/cancel"), nil, nil)
}
