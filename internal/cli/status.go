package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/phrase"
	"actiond/internal/daemon"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/forge/lgh"
	"actiond/internal/run/fleet"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

type statusReport struct {
	Running bool `json:"running"`
	*api.DaemonStatus
	Paths []namedPath `json:"paths"`
}

type namedPath struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show whether the daemon runs, and where its files are",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			report, err := a.gatherStatus(ctx, dir)
			if err != nil {
				return err
			}
			return a.report(report, func(out *screen) { out.status(report) })
		}),
	}
}

func (a *app) gatherStatus(ctx context.Context, dir home.Dir) (report statusReport, err error) {
	status, err := client.Existing(dir).Status(ctx)
	if report.Running = err == nil; report.Running {
		report.DaemonStatus = &status
	} else if !errors.Is(err, client.ErrNotRunning) {
		return report, err
	}
	env := dir.DaemonEnv(a.env)
	install, _ := lgh.Find(env) // doctor reports a broken file
	for _, place := range [][2]string{
		{"home", string(dir)}, {"config", cmp.Or(status.ConfigPath, config.Path(dir, env))},
		{"database", dir.Database()}, {"log", dir.DaemonLog()}, {"jobs", dir.Job("")},
		{"workspaces", home.InPlainSight(dir.Repos())}, {"plugins", plugin.UserFolder(a.env["HOME"])},
		{"LGH repositories", install.ReposDir}, {"web", status.WebDir},
	} {
		if place[1] != "" && (place[0] != "database" || !status.Postgres) {
			report.Paths = append(report.Paths, namedPath{place[0], place[1], disk.StampOf(place[1]).Exists()})
		}
	}
	return report, nil
}

func (s *screen) status(report statusReport) {
	var rows [][]cell
	add := func(name, value string, style style) { rows = append(rows, []cell{{name, faint}, {value, style}}) }
	switch status := report.DaemonStatus; {
	case !report.Running:
		add("daemon", "not running; `actiond start -d` starts the service", plain)
	case !status.Service:
		add("daemon", fmt.Sprintf("running on demand (pid %d); `actiond start -d` makes it the service", status.PID), green)
	case status.LGHConnected:
		add("daemon", fmt.Sprintf("running as the service (pid %d) at %s", status.PID, status.URL), green)
		add("LGH", "connected", green)
	default:
		add("daemon", fmt.Sprintf("running as the service (pid %d) at %s", status.PID, status.URL), green)
		add("LGH", "not connected; it is optional, and joined when it starts", plain)
	}
	if report.Running {
		add("version", report.Version, plain)
		add("up for", time.Since(report.StartedAt).Round(time.Second).String(), plain)
		add("busy with", phrase.Count(report.LiveRuns, "run"), plain)
		for _, worker := range report.Workers {
			add("worker", fmt.Sprintf("%s (%s): %d of %s busy", worker.Name, strings.Join(worker.Labels, ", "), worker.Busy, phrase.Count(worker.Slots, "slot")), plain)
		}
		if report.Postgres {
			add("database", "PostgreSQL, as "+home.DatabaseVariable+" names it", plain)
		}
	}
	for _, place := range report.Paths {
		if !place.Exists {
			place.Path += " (not there)"
		}
		add(place.Name, place.Path, plain)
	}
	s.table(rows)
}

func (a *app) tokenCommand() *cobra.Command {
	var forWorkers bool
	command := &cobra.Command{
		Use: "token", Short: "Print the token that the API asks for",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			token, err := a.findToken(ctx, dir)
			if err != nil {
				return err
			}
			if forWorkers {
				token = fleet.Token(token)
			}
			return a.say(api.Token{Token: token}, "%s", token)
		}),
	}
	command.Flags().BoolVar(&forWorkers, "worker", false, "print the workers' token, which does not open the API")
	return command
}

// findToken returns the service's token, or the one that a service started here would have.
func (a *app) findToken(ctx context.Context, dir home.Dir) (string, error) {
	if status, _ := client.Existing(dir).Status(ctx); status.Service {
		secret, err := route.Token.Call(ctx, client.Existing(dir), nil)
		return secret.Token, err
	}
	if token := a.env[daemon.TokenVariable]; token != "" {
		return token, nil
	}
	if err := dir.Create(); err != nil {
		return "", err
	}
	return dir.Token()
}
