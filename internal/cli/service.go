package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"actiond/internal/api"
	"actiond/internal/build"
	"actiond/internal/client"
	"actiond/internal/daemon"
	"actiond/internal/environ"
	"actiond/internal/home"
)

func (a *app) startCommand() *cobra.Command {
	var detach bool
	command := &cobra.Command{
		Use: "start", Short: "Run the daemon as a service that stays", Args: cobra.NoArgs,
		Long: `Commands start the daemon when they need it, and it leaves when idle. This makes it the
service, which stays until it is stopped.`,
		RunE: func(command *cobra.Command, _ []string) error { return a.start(command.Context(), detach) },
	}
	command.Flags().BoolVarP(&detach, "daemon", "d", false, "run in the background, and return once it answers")
	return command
}

func (a *app) start(ctx context.Context, detach bool) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	service := api.Service{Env: environ.Parse(os.Environ()).Detached().With(environ.Env{home.Variable: string(dir)}).List()}
	if service.Dir, err = os.Getwd(); err != nil {
		return err
	}
	if !detach {
		if err := a.runDaemon(ctx, &service, func() {}); !errors.Is(err, daemon.ErrRunning) {
			return err
		}
	}
	status, err := client.New(dir).BecomeService(ctx, service)
	if err != nil {
		return err
	}
	return a.report(status, func(out *screen) { out.printf("actiond is running (pid %d).\n", status.PID) })
}

func (a *app) runDaemon(ctx context.Context, service *api.Service, ready func()) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return daemon.Run(ctx, daemon.Options{Home: dir, Log: slog.New(slog.NewJSONHandler(a.stderr, nil)), Service: service, Ready: ready})
}

// daemonCommand is what clients launch, and what a service turns into on an upgrade.
func (a *app) daemonCommand() *cobra.Command {
	var launched bool
	var settings string
	command := &cobra.Command{
		Use: daemon.Command, Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var service *api.Service
			if err := json.Unmarshal([]byte(settings), &service); err != nil {
				return err
			}
			if !launched {
				return a.runDaemon(command.Context(), service, func() {})
			}
			syscall.CloseOnExec(client.ReadyFD)
			launcher := os.NewFile(client.ReadyFD, "launcher")
			tell := func(news string) {
				_, _ = io.WriteString(launcher, news) // it has been told already, or has gone
				launcher.Close()
			}
			err := a.runDaemon(command.Context(), service, func() { tell(client.Ready) })
			if err == nil || errors.Is(err, daemon.ErrRunning) {
				tell(client.Ready)
				return nil
			}
			tell(err.Error())
			return err
		},
	}
	command.Flags().BoolVar(&launched, "launched", false, "tell the launcher when the daemon answers")
	command.Flags().StringVar(&settings, "service", "null", "the service's settings, as JSON")
	return command
}

func (a *app) stopCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "stop", Short: "Stop the daemon", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := home.Find()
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
			info := map[string]string{"version": build.Current().Version, "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
			return a.report(info, func(out *screen) { out.printf("actiond %s (%s, %s)\n", info["version"], info["go"], info["platform"]) })
		},
	}
}
