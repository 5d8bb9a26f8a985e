package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/daemon"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/sys/build"
	"actiond/internal/sys/home"
)

func (a *app) startCommand() *cobra.Command {
	var detach bool
	var envFile string
	var service api.Service
	command := &cobra.Command{
		Use: "start", Aliases: []string{"serve"}, Short: "Run the daemon as a service that stays",
		Long: `Commands start the daemon when they need it, and it leaves when idle. This makes it the
service, which checks what is pushed to LGH, serves the API on port 3000 and stays until it is stopped.

It reads ACTIOND_PORT, ACTIOND_BIND, ACTIOND_TOKEN, ACTIOND_CORS_ORIGIN, ACTIOND_LGH_URL and ACTIOND_CONFIG_PATH.
With GH_REPO and GH_OC_AUTO it also heals failing workflows on GitHub; see "actiond chains --help".`,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("checkout-root") {
				a.tell("--checkout-root is deprecated, and has no effect: workspaces are in ACTIOND_HOME")
			}
			if envFile != "" {
				if err := a.loadEnvFile(envFile); err != nil {
					return err
				}
			}
			return a.start(command.Context(), service, detach)
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&detach, "daemon", "d", false, "run in the background, and return once it answers")
	flags.StringVar(&envFile, "env-file", "", "take variables from this `file` of NAME=VALUE lines")
	flags.StringVar(&service.RepoRoot, "repo-root", "", "look in this `folder` for repositories that LGH's mappings lack")
	flags.StringVar(&service.WebDir, "web-dir", "", "serve this `folder` at /, in place of the console")
	// So that a unit file written for ActionD still starts.
	flags.StringVar(&service.RepoRoot, "repos-dir", "", "")
	flags.String("checkout-root", "", "")
	_ = errors.Join(flags.MarkHidden("repos-dir"), flags.MarkHidden("checkout-root")) // both exist
	return command
}

// completeService adds this command's folder and environment, and makes paths independent of them.
func (a *app) completeService(dir home.Dir, service *api.Service) (err error) {
	if err := dir.Lasting(); err != nil {
		return err
	}
	if service.Dir, err = a.getwd(); err != nil {
		return err
	}
	for _, path := range []*string{&service.RepoRoot, &service.WebDir} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(service.Dir, *path)
		}
	}
	service.Env = dir.DaemonEnv(a.env).List()
	return nil
}

// startService returns once the service answers in the background.
func (a *app) startService(ctx context.Context, dir home.Dir) (api.DaemonStatus, error) {
	var service api.Service
	if err := a.completeService(dir, &service); err != nil {
		return api.DaemonStatus{}, err
	}
	return route.BecomeService.Call(ctx, client.New(dir), service)
}

func (a *app) start(ctx context.Context, service api.Service, detach bool) error {
	dir, err := home.Find(a.env) // only now, since the file of variables may name it
	if err != nil {
		return err
	}
	if err := a.completeService(dir, &service); err != nil {
		return err
	}
	status, _ := client.Existing(dir).Status(ctx) // starting tells what is wrong
	if status.Service {
		a.tell("the service was running already, and keeps its settings; to change them, `actiond stop` it first")
	}
	if detach {
		return a.promote(ctx, dir, service)
	}
	return a.serveOrPromote(ctx, daemon.Options{Service: &service, Console: a.logConsole()})
}

// serveOrPromote runs the service, unless another daemon is there to become it.
func (a *app) serveOrPromote(ctx context.Context, options daemon.Options) (err error) {
	if options.Home, err = home.Find(a.env); err != nil {
		return err
	}
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening would undo nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, endings...)
	defer stop()
	if err = daemon.Run(ctx, options); !errors.Is(err, daemon.ErrRunning) || options.Service == nil {
		return err
	}
	return a.promote(ctx, options.Home, *options.Service)
}

func (a *app) promote(ctx context.Context, dir home.Dir, service api.Service) error {
	status, err := route.BecomeService.Call(ctx, client.New(dir), service)
	if err != nil {
		return err
	}
	return a.reportRunning(ctx, dir, status)
}

func (a *app) reportRunning(ctx context.Context, dir home.Dir, status api.DaemonStatus) error {
	a.warnAboutHealing(ctx, dir)
	return a.report(status, func(out *screen) { out.running(status) })
}

func (s *screen) running(status api.DaemonStatus) {
	s.printf("actiond is running (pid %d) at %s\n", status.PID, status.URL)
}

func (a *app) restartCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "restart", Short: "Restart the service with the settings that it has, or start it",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			status, err := client.Existing(dir).Status(ctx)
			if status.Service {
				status, err = client.New(dir).Restart(ctx, force)
			} else if err == nil || errors.Is(err, client.ErrNotRunning) {
				status, err = a.startService(ctx, dir)
			}
			if err != nil {
				return err
			}
			return a.reportRunning(ctx, dir, status)
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "cancel running jobs instead of refusing")
	return command
}

// daemonCommand is what clients launch, and what a service turns into on a restart or an upgrade.
func (a *app) daemonCommand() *cobra.Command {
	var launched, console bool
	var settings string
	command := &cobra.Command{
		Use: daemon.Command, Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			var options daemon.Options
			if err := json.Unmarshal([]byte(settings), &options.Service); err != nil {
				return err
			}
			if options.Service != nil {
				options.Service.Env = a.env.List()
			}
			if console {
				options.Console = a.logConsole()
			}
			if !launched {
				return a.serveOrPromote(command.Context(), options)
			}
			syscall.CloseOnExec(client.ReadyFD)
			launcher := os.NewFile(client.ReadyFD, "launcher")
			tell := func(news string) {
				_, _ = io.WriteString(launcher, news) // it has been told already, or has gone
				launcher.Close()
			}
			options.Ready = func() { tell(client.Ready) }
			err := a.serveOrPromote(command.Context(), options)
			if err == nil || errors.Is(err, daemon.ErrRunning) {
				tell(client.Ready)
				return nil
			}
			tell(err.Error())
			return err
		},
	}
	command.Flags().BoolVar(&launched, "launched", false, "tell the launcher when the daemon answers")
	command.Flags().BoolVar(&console, "console", false, "print the log too")
	command.Flags().StringVar(&settings, "service", "null", "the service's settings, as JSON")
	return command
}

func (a *app) stopCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "stop", Short: "Stop the daemon",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			_, err := client.Existing(dir).Stop(ctx, force)
			if errors.Is(err, client.ErrNotRunning) {
				return a.say(map[string]bool{"stopped": false}, "actiond is not running.")
			} else if err != nil {
				return err
			}
			return a.say(map[string]bool{"stopped": true}, "actiond has stopped.")
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "cancel running jobs instead of refusing")
	return command
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version",
		RunE: func(*cobra.Command, []string) error {
			info := map[string]string{"version": build.Current().Version, "commit": build.Commit(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
			details := strings.Fields(phrase.ShortID(info["commit"]) + " " + info["go"] + " " + info["platform"])
			return a.say(info, "actiond %s (%s)", info["version"], strings.Join(details, ", "))
		},
	}
}

func (a *app) migrateCommand() *cobra.Command {
	var url string
	command := &cobra.Command{
		Use: "migrate --to URL", Short: "Copy the SQLite history to an empty PostgreSQL database",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			if url == "" {
				return fault.New(fault.Usage, "name the database with --to postgres://USER@HOST/DATABASE")
			}
			copied, err := daemon.Migrate(ctx, dir, url)
			if err != nil {
				return err
			}
			return a.say(copied, "Copied %s and %s. The SQLite database is as it was.\n"+
				"Set %s to that URL wherever the daemon starts.",
				phrase.Count(copied["runs"], "run"), phrase.Count(copied["jobs"], "job"), home.DatabaseVariable)
		}),
	}
	command.Flags().StringVar(&url, "to", "", "the database's postgres:// URL")
	return command
}
