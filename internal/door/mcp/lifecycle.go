package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
)

func lifecycleTools() []tool {
	return []tool{
		define("actiond_server_start", writes|repeatable, "Start the service, which stays and checks pushes. No other tool needs it.",
			func(c *call, _ none) (any, error) { return c.manage("start", false) }),
		define("actiond_server_stop", writes|destroys|repeatable, "Stop the daemon. Refuses while jobs run, unless forced.",
			func(c *call, in forceInput) (any, error) { return c.manage("stop", in.Force) }),
		define("actiond_server_restart", writes|destroys, "Restart the service, or start it. Refuses while jobs run, unless forced.",
			func(c *call, in forceInput) (any, error) { return c.manage("restart", in.Force) }),
	}
}

type forceInput struct {
	Force bool `json:"force,omitempty" jsonschema:"Cancel the running jobs"`
}

type lifecycleResult struct {
	Action  string `json:"action"`
	Changed bool   `json:"changed"`
	Running bool   `json:"running"`
	Message string `json:"message"`
}

func (s *Server) lifecycleRefusal() error {
	if s.StartService == nil {
		return fault.New(fault.Usage, "the service is not managed over HTTP; use `actiond mcp`, or the command line")
	}
	if !slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(strings.TrimSpace(s.env[lifecycleVariable]))) {
		return fault.New(fault.Usage, "this tool is off; the user may allow it by starting `actiond mcp` with %s=1", lifecycleVariable)
	}
	return nil
}

func (c *call) manage(action string, force bool) (any, error) {
	if err := c.lifecycleRefusal(); err != nil {
		return nil, err
	}
	before, err := client.Existing(c.Home).Status(c.ctx)
	running := err == nil
	if !running && !errors.Is(err, client.ErrNotRunning) {
		return nil, err
	}
	up := func(changed bool, status api.DaemonStatus) lifecycleResult {
		return lifecycleResult{action, changed, true, fmt.Sprintf("the service runs (pid %d) at %s", status.PID, status.URL)}
	}
	switch {
	case action == "stop" && !running:
		c.stopped.Store(true)
		return lifecycleResult{Action: action, Message: "the daemon was not running"}, nil
	case action == "stop":
		_, err := client.Existing(c.Home).Stop(c.ctx, force)
		c.stopped.Store(err == nil)
		return lifecycleResult{Action: action, Changed: true, Message: "the daemon has stopped; the next check starts it again"}, err
	case action == "start" && before.Service:
		return up(false, before), nil
	case before.Service:
		status, err := client.New(c.Home).Restart(c.ctx, force)
		return up(true, status), err
	case action == "restart" && running:
		if _, err := client.Existing(c.Home).Stop(c.ctx, force); err != nil {
			return nil, err
		}
	}
	status, err := c.StartService(c.ctx)
	return up(true, status), err
}
