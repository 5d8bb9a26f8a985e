package daemon

import (
	"context"
	"net/http"

	"actiond/internal/client"
	"actiond/internal/mcp"
)

// mcp serves agents over HTTP. They bring no folder and no environment, so the service's applies.
func (d *daemon) mcp(s *service) http.Handler {
	agents := mcp.New(mcp.Options{Home: d.Home, Engine: client.Existing(d.Home), Env: s.Env})
	d.background.start(func(ctx context.Context) {
		<-ctx.Done()
		agents.Close()
	})
	return agents
}
