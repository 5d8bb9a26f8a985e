package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/daemon"
	"actiond/internal/run/fleet"
	"actiond/internal/sys/config"
	"actiond/internal/sys/home"
)

func (a *app) workerCommand() *cobra.Command {
	var options fleet.WorkerOptions
	command := &cobra.Command{
		Use: "worker --server URL", Short: "Run a daemon's checks on this machine",
		Long: `Takes checks from the daemon at URL and runs them here, with this machine's toolchains.
ACTIOND_WORKER_TOKEN must hold what "actiond token --worker" prints on the daemon's machine.
SIGTERM or Ctrl-C lets the running jobs end; a second one gives them back at once.`,
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error { return a.work(ctx, dir, options) }),
	}
	flags := command.Flags()
	flags.StringVar(&options.Server, "server", "", "the daemon's URL (default $ACTIOND_SERVER)")
	flags.IntVar(&options.Slots, "slots", config.Defaults().Slots, "how many commands to run at once")
	flags.StringSliceVar(&options.Labels, "label", nil, "a label that checks may ask for with runs_on, beside the system and architecture")
	flags.StringVar(&options.Name, "name", "", "the name shown with its jobs (default the host name)")
	flags.StringVar(&options.CAFile, "ca", "", "the PEM certificate that vouches for the daemon's")
	flags.BoolVar(&options.Insecure, "insecure", false, "allow http:// to another machine")
	return command
}

func (a *app) work(ctx context.Context, dir home.Dir, options fleet.WorkerOptions) error {
	host, _ := os.Hostname() // the name is only for people
	options.Name, options.Server = cmp.Or(options.Name, host), cmp.Or(options.Server, a.env["ACTIOND_SERVER"])
	options.Env, options.Token = a.env, cmp.Or(a.env["ACTIOND_WORKER_TOKEN"], a.env[daemon.TokenVariable])
	if options.Token == "" {
		return fault.New(fault.Usage, "set ACTIOND_WORKER_TOKEN to what `actiond token --worker` prints on the daemon's machine")
	}
	if options.Slots < 1 {
		return fault.New(fault.Usage, "--slots must be at least 1")
	}
	options.Home = dir
	if err := dir.Lasting(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	signals, drain := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	options.Drain, options.Log = drain, slog.New(slog.NewTextHandler(a.stderr, nil))
	go func() {
		<-signals
		close(drain)
		options.Log.Info("draining; signal again to stop at once")
		<-signals
		stop()
	}()
	return fleet.RunWorker(ctx, options)
}
