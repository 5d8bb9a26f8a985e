package route

import (
	"net/http"

	"actiond/internal/door/api"
)

// The daemon itself, and its view of LGH.
var (
	Health = Route[None, api.Health]{Pattern: "GET /api/health", Summary: "Say that the service is up", Access: Open}
	Status = Route[None, api.DaemonStatus]{Pattern: "GET /api/daemon", Summary: "Describe the daemon"}
	Token  = Route[None, api.Token]{Pattern: "GET /api/daemon/token", Summary: "Get the token of the service's port"}
	Stop   = Route[Force, api.DaemonStatus]{
		Pattern: "POST /api/daemon/stop", Summary: "Stop the daemon", Detail: "Its state before",
	}
	Restart = Route[Force, api.DaemonStatus]{
		Pattern: "POST /api/daemon/restart", Summary: "Restart the service with its settings", Detail: "Its state before",
	}
	BecomeService = Route[api.Service, api.DaemonStatus]{
		Pattern: "POST /api/daemon/become-service", Summary: "Make the daemon the service; on its socket only",
		Access: SocketOnly,
	}
	Description = Route[None, string]{
		Pattern: "GET /api/openapi.yaml", Summary: "Describe the API", Media: "application/yaml",
	}
	Metrics = Route[None, string]{
		Pattern: "GET /metrics", Summary: "Report counts since the daemon started, in the Prometheus text format",
		Media: "text/plain; version=0.0.4; charset=utf-8",
	}
	PingLGH   = Route[None, api.LGHPing]{Pattern: "GET /api/lgh/ping", Summary: "Ask whether LGH answers"}
	LGHReport = Route[LGHCommit, map[string]any]{
		Pattern: "GET /api/lgh/status/{name}/{sha}", Summary: "Pass on LGH's report about a commit",
		Also: []Reply{{Status: http.StatusNotFound, Shape: map[string]any{}}},
	}
)

// Force says what becomes of running jobs.
type Force struct {
	Force bool `query:"force" doc:"Cancel running jobs instead of refusing"`
}

// LGHCommit is a commit of one of LGH's repositories.
type LGHCommit struct {
	Repo string `path:"name"`
	SHA  string `path:"sha"`
}
