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
		Use: "start", Aliases: []string{"serve"}, Short: "Run the daemon as a service that stays", Args: cobra.NoArgs,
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
func (a *app) completeService(service api.Service) (_ api.Service, dir home.Dir, err error) {
	if dir, err = home.Find(a.env); err != nil {
		return service, dir, err
	}
	if err := dir.Lasting(); err != nil {
		return service, dir, err
	}
	if service.Dir, err = a.getwd(); err != nil {
		return service, dir, err
	}
	for _, path := range []*string{&service.RepoRoot, &service.WebDir} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(service.Dir, *path)
		}
	}
	service.Env = dir.DaemonEnv(a.env).List()
	return service, dir, nil
}

// startService returns once the service answers in the background.
func (a *app) startService(ctx context.Context) (api.DaemonStatus, error) {
	service, dir, err := a.completeService(api.Service{})
	if err != nil {
		return api.DaemonStatus{}, err
	}
	return route.BecomeService.Call(ctx, client.New(dir), service)
}

func (a *app) start(ctx context.Context, service api.Service, detach bool) error {
	service, dir, err := a.completeService(service)
	if err != nil {
		return err
	}
	status, _ := client.Existing(dir).Status(ctx) // starting tells what is wrong
	if status.Service {
		a.tell("the service was running already, and keeps its settings; to change them, `actiond stop` it first")
	}
	if !detach {
		return a.serveOrPromote(ctx, daemon.Options{Service: &service, Console: a.logConsole(), Ready: func() {}})
	}
	if status, err = route.BecomeService.Call(ctx, client.New(dir), service); err != nil {
		return err
	}
	return a.reportRunning(ctx, status)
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
	status, err := route.BecomeService.Call(ctx, client.New(options.Home), *options.Service)
	if err != nil {
		return err
	}
	return a.reportRunning(ctx, status)
}

func (a *app) reportRunning(ctx context.Context, status api.DaemonStatus) error {
	a.warnAboutHealing(ctx)
	return a.report(status, func(out *screen) { out.printf("actiond is running (pid %d) at %s\n", status.PID, status.URL) })
}

func (a *app) restartCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "restart", Short: "Restart the service with the settings that it has, or start it", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := home.Find(a.env)
			if err != nil {
				return err
			}
			status, err := client.Existing(dir).Status(command.Context())
			if status.Service {
				status, err = client.New(dir).Restart(command.Context(), force)
			} else if err == nil || errors.Is(err, client.ErrNotRunning) {
				status, err = a.startService(command.Context())
			}
			if err != nil {
				return err
			}
			return a.reportRunning(command.Context(), status)
		},
	}
	command.Flags().BoolVar(&force, "force", false, "cancel running jobs instead of refusing")
	return command
}

// daemonCommand is what clients launch, and what a service turns into on a restart or an upgrade.
func (a *app) daemonCommand() *cobra.Command {
	var launched, console bool
	var settings string
	command := &cobra.Command{
		Use: daemon.Command, Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options := daemon.Options{Ready: func() {}}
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
		Use: "stop", Short: "Stop the daemon", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := home.Find(a.env)
			if err != nil {
				return err
			}
			_, err = client.Existing(dir).Stop(command.Context(), force)
			if err != nil && !errors.Is(err, client.ErrNotRunning) {
				return err
			}
			return a.report(map[string]bool{"stopped": err == nil}, func(out *screen) {
				if err == nil {
					out.printf("actiond has stopped.\n")
				} else {
					out.printf("actiond is not running.\n")
				}
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "cancel running jobs instead of refusing")
	return command
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := map[string]string{"version": build.Current().Version, "commit": build.Commit(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
			return a.report(info, func(out *screen) {
				details := strings.Fields(phrase.ShortID(info["commit"]) + " " + info["go"] + " " + info["platform"])
				out.printf("actiond %s (%s)\n", info["version"], strings.Join(details, ", "))
			})
		},
	}
}
