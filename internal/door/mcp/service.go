package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/sys/build"
)

func serviceTools() []tool {
	return []tool{
		define("actiond_status", reads, "Get the daemon's state, with its numbers of checks and jobs.", (*call).status),
		define("actiond_log", reads, "Read the end of the daemon's own log. For a check's output use actiond_job_log.", (*call).daemonLog),
		define("actiond_cleanup", writes|destroys|repeatable, "Delete old ended jobs with their logs and artifacts, and idle workspaces.", (*call).cleanup),
	}
}

func (s *Server) addResources(protocol *sdk.Server) {
	add := func(name, description string, read func(*call) (any, error)) {
		resource := &sdk.Resource{URI: "actiond://" + name, Name: name, Description: description, MIMEType: "application/json"}
		protocol.AddResource(resource, func(ctx context.Context, _ *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
			value, err := read(&call{Server: s, ctx: ctx})
			if err != nil {
				return nil, err
			}
			text := success(value).Content[0].(*sdk.TextContent).Text
			return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: resource.URI, MIMEType: resource.MIMEType, Text: text}}}, nil
		})
	}
	add("status", "The daemon's state", func(c *call) (any, error) { return c.status(none{}) })
	add("plugins", "The checks", func(c *call) (any, error) { return c.listPlugins(located{}) })
	add("actions", "The latest jobs", func(c *call) (any, error) { return c.listJobs(listInput{}) })
}

type statusResult struct {
	Running     bool   `json:"running"`
	Version     string `json:"version"`
	Uptime      string `json:"uptime"`
	PluginCount int    `json:"plugin_count"`
	ActionCount int    `json:"action_count"`
	Service     bool   `json:"service"`
	URL         string `json:"url,omitempty"`
	LiveRuns    int    `json:"live_runs"`
}

func (c *call) status(none) (any, error) {
	via := c.Client
	if c.stopped.Load() {
		via = client.Existing(c.Home) // asking must not undo the stop
	}
	status, err := via.Status(c.ctx)
	if errors.Is(err, client.ErrNotRunning) {
		return statusResult{Version: build.Current().Version, Uptime: "0s"}, nil
	} else if err != nil {
		return nil, err
	}
	plugins, pluginsErr := route.ListChecks.Call(c.ctx, via, route.Project{})
	jobs, jobsErr := route.CountJobs.Call(c.ctx, via, nil)
	uptime := time.Since(cmp.Or(status.StartedAt, time.Now())).Round(time.Second) // an engine in this process has no start
	return statusResult{
		Running: true, Version: cmp.Or(status.Version, build.Current().Version), Uptime: uptime.String(), PluginCount: len(plugins), ActionCount: jobs,
		Service: status.Service, URL: status.URL, LiveRuns: status.LiveRuns,
	}, errors.Join(pluginsErr, jobsErr)
}

type daemonLogInput struct {
	Limit int    `json:"limit,omitempty" min:"1" max:"1000" jsonschema:"Default 20"`
	JobID string `json:"job_id,omitempty" jsonschema:"Only the lines about this job or run"`
	Check string `json:"plugin_name,omitempty" jsonschema:"Only the lines about this check"`
}

func (c *call) daemonLog(in daemonLogInput) (any, error) {
	filter := daemonlog.Filter{Job: in.JobID, Check: in.Check, Limit: cmp.Or(in.Limit, 20)}
	log, err := daemonlog.NewReader(c.Home.DaemonLog(), filter)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	entries, err := log.Last()
	for i, entry := range entries {
		entries[i].Level, entries[i].Message = strings.ToUpper(entry.Level), shorten(entry.Message, 1000)
		limits{bytes: 300, items: 5}.apply(entry.Fields)
	}
	return listEnd("entries", entries), err
}

type cleanupInput struct {
	Days *int `json:"days,omitempty" min:"0" jsonschema:"Older than this. Default 7"`
	All  bool `json:"all,omitempty" jsonschema:"Every ended job, at any age"`
}

func (c *call) cleanup(in cleanupInput) (any, error) {
	return route.CleanUp.Call(c.ctx, c.Client, route.Age(in))
}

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
