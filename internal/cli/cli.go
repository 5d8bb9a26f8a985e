// Package cli is the command line: flags, rendering and exit codes.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/daemon"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/sys/build"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

// exitCode is the error of a command that has said all it has to say.
type exitCode int

const (
	exitPass exitCode = iota
	exitFail
	exitUsage
	exitUnknown
)

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// app is what all commands share. They reach the process only through it, so that a test can hand in its own.
type app struct {
	stdin          io.ReadCloser
	stdout, stderr output
	env            environ.Env
	setenv         func(name, value string) error // for a daemon that runs in this process, or starts from it
	getwd          func() (string, error)
	client         func() (*client.Client, error) // the same one each time

	json     bool
	noDaemon bool

	inline    *daemon.Inline
	leftRuns  bool // runs were started to go on without us, which those of inline cannot
	shown     shownFailures
	welcome   *welcome // nil unless the command introduces a repository's first check
	showsLate bool     // no failure is printed before the verdict
}

// run carries out a command line.
func (a *app) run(ctx context.Context, args []string) exitCode {
	root, parsed := a.rootCommand(cmp.Or(args...)), false
	root.SetArgs(args)
	root.PersistentPreRun = func(command *cobra.Command, _ []string) {
		parsed = true
		if mendsHook(command) {
			a.mendHook(command.Context())
		}
	}
	command, err := root.ExecuteContextC(ctx)
	if a.inline != nil {
		if a.leftRuns {
			a.inline.Wait()
		}
		a.inline.Close()
	}
	if code, said := errors.AsType[exitCode](err); said || err == nil {
		return code
	}
	a.tell("%s", strings.TrimSpace(err.Error()))
	if !parsed {
		fmt.Fprintf(a.stderr, "Run `%s --help` for usage.\n", command.CommandPath())
	}
	if !parsed || fault.KindOf(err) != fault.Internal {
		return exitUsage
	}
	return exitUnknown
}

// Commands returns the command tree, for generating its manual.
func Commands() *cobra.Command { return (&app{}).rootCommand("") }

// rootCommand builds no more than a command line with that first word needs.
func (a *app) rootCommand(first string) *cobra.Command {
	root := &cobra.Command{
		Use:   "actiond",
		Short: "Check the exact tree, diagnose what fails, and prove the fix",
		Long: `actiond checks your working tree in an isolated, warm workspace and explains what fails.
It needs no configuration. In any git repository, start with: actiond check

Exit codes: 0 pass, 1 fail, 2 wrong usage or configuration, 3 unknown.`,
		Version:      build.Current().Version,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetOut(a.stdout.WriteCloser)
	root.SetErr(a.stderr.WriteCloser)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.PersistentFlags().BoolVar(&a.noDaemon, "no-daemon", false, "run the engine inside this command, for containers and sandboxes")
	switch first {
	case "check": // which often takes only milliseconds
		root.AddCommand(a.checkCommand())
	case "hook":
		root.AddCommand(a.hookCommand())
	default:
		a.addCommands(root)
	}
	explainMistakes(root)
	if strings.HasPrefix(first, cobra.ShellCompRequestCmd) {
		a.offerCompletions(root)
	}
	return root
}

func (a *app) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Every day",
		a.checkCommand(),
		a.whyCommand(),
		a.diagnoseCommand(),
		a.fixCommand(),
		a.hookCommand(),
	)
	group("Configuration",
		a.initCommand(),
		a.pluginsCommand(),
		a.profileCommand(),
		a.builtinCommand(),
	)
	group("GitHub Actions",
		a.watchCommand(),
		a.chainsCommand(),
	)
	group("Jobs",
		a.listCommand(),
		a.showCommand(),
		a.logCommand(),
		a.testsCommand(),
		a.waitCommand(),
		a.cancelCommand(),
		a.retryCommand(),
		a.approveCommand(),
		a.ledgerCommand(),
		a.reportCommand(),
		a.handoffCommand(),
		a.cleanupCommand(),
	)
	group("Service",
		a.setupCommand(),
		a.startCommand(),
		a.stopCommand(),
		a.restartCommand(),
		a.statusCommand(),
		a.doctorCommand(),
		a.openCommand(),
		a.tokenCommand(),
		a.mcpCommand(),
		a.workerCommand(),
		a.migrateCommand(),
		a.versionCommand(),
		a.daemonCommand(),
	)
}

// connect reaches the engine: in the daemon, started on demand, or in this process.
func (a *app) connect() (*client.Client, error) {
	dir, err := home.Find(a.env)
	if err != nil {
		return nil, err
	}
	open := func() (_ client.Dial, err error) {
		a.inline, err = daemon.OpenInline(context.Background(), dir)
		return a.inline.Dial, err
	}
	if !a.noDaemon {
		return client.New(dir).WithStandby(open), nil
	}
	dial, err := open()
	return client.Over(dial), err
}

// Send implements route.Sender, so that only a command that asks something connects.
func (a *app) Send(ctx context.Context, request route.Request) (io.ReadCloser, error) {
	via, err := a.client()
	if err != nil {
		return nil, err
	}
	return via.Send(ctx, request)
}

// ask reports a route's reply.
func ask[In, Out any](ctx context.Context, a *app, of route.Route[In, Out], in In, text func(*screen, Out)) error {
	reply, err := of.Call(ctx, a, in)
	if err != nil {
		return err
	}
	return a.report(reply, func(out *screen) { text(out, reply) })
}

// inHome adapts a command that works on the state folder.
func (a *app) inHome(run func(context.Context, home.Dir) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		dir, err := home.Find(a.env)
		if err != nil {
			return err
		}
		return run(command.Context(), dir)
	}
}

// report prints value under --json, and otherwise what text writes.
func (a *app) report(value any, text func(out *screen)) error {
	if a.json {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	out := a.stdout.screen()
	text(out)
	return out.Flush()
}

// say is report for an answer of one sentence or so.
func (a *app) say(value any, format string, args ...any) error {
	return a.report(value, func(out *screen) { out.printf(format+"\n", args...) })
}

// conclude is report for a command whose exit code is part of its answer.
func (a *app) conclude(code exitCode, value any, text func(out *screen)) error {
	return cmp.Or[error](a.report(value, text), code)
}

func failUnless(healthy bool) exitCode {
	if healthy {
		return exitPass
	}
	return exitFail
}

// tell prints a line about the command itself, in which outside text cannot steer the terminal.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintf(a.stderr, "actiond: %s\n", logline.Clean(fmt.Sprintf(format, args...)))
}
