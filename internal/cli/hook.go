package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/agentsetup"
	"actiond/internal/door/api"
	"actiond/internal/door/hook"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// hookCallVariable lists the push that our hook is handling, and the hooks that it has started for it. When one of
// those calls ours in turn, nothing runs twice.
const hookCallVariable = "ACTIOND_HOOK_CALL"

type hookOptions struct {
	background bool
	configured bool
	previous   string
	agent      string
}

func (a *app) hookCommand() *cobra.Command {
	var options hookOptions
	install := &cobra.Command{
		Use: "install", Short: "Check each pushed ref before it leaves, or an agent's work before it stops",
		Long: `Installs a pre-push hook that refuses the push when a pushed ref fails its checks or cannot
be judged. A hook that is already there goes on running. Shared hook folders are left alone.
It works beside husky, lefthook, prek and pre-commit, and is put back if another program removes it.

In a bare repository it installs a post-receive hook, which checks each ref after it has arrived.

With --agent it installs hooks for that coding agent instead. In this repository and its worktrees, they check
ahead while the agent edits, and send it back if it stops on code that it broke.`,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("agent") {
				return a.installAgentHooks(strings.ToLower(options.agent), options)
			}
			return a.installHook(command.Context(), options)
		},
	}
	uninstall := &cobra.Command{
		Use: "uninstall", Short: "Remove the hook and restore what was there",
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("agent") {
				return a.uninstallAgentHooks(strings.ToLower(options.agent))
			}
			return a.uninstallHook(command.Context())
		},
	}
	for _, command := range []*cobra.Command{install, uninstall} {
		command.Flags().StringVar(&options.agent, "agent", "", "the hooks of this `client`: "+strings.Join(agentsetup.Clients(), ", "))
	}
	prePush := &cobra.Command{
		Use: "pre-push [ARG...]", Hidden: true,
		RunE: func(command *cobra.Command, args []string) error { return a.prePush(command.Context(), options, args) },
	}
	for _, command := range []*cobra.Command{install, prePush} {
		command.Flags().BoolVar(&options.background, "background", false, "let the push through and check afterwards")
	}
	postReceive := &cobra.Command{
		Use: "post-receive [ARG...]", Hidden: true,
		RunE: func(command *cobra.Command, args []string) error {
			return a.postReceive(command.Context(), options, args)
		},
	}
	for _, command := range []*cobra.Command{prePush, postReceive} {
		command.Flags().StringVar(&options.previous, "previous", "", "the hook to run first")
	}
	prePush.Flags().BoolVar(&options.configured, "configured", false, "git's configuration started it, not a file")
	mend := &cobra.Command{
		Use: "mend", Hidden: true,
		Run: func(command *cobra.Command, _ []string) { a.mendHook(command.Context()) },
	}
	return parentCommand("hook", "Install or remove the hooks of git and of coding agents",
		install, uninstall, prePush, postReceive, mend, a.agentHookCommand())
}

func (a *app) openHooks(ctx context.Context) (*hook.Hooks, error) {
	dir, err := a.getwd()
	if err != nil {
		return nil, err
	}
	return hook.Open(ctx, dir, a.env)
}

func (a *app) installHook(ctx context.Context, options hookOptions) error {
	hooks, err := a.openHooks(ctx)
	if err != nil {
		return err
	}
	var flags []string
	switch {
	case hooks.Bare && a.noDaemon:
		return fault.New(fault.Usage, "a bare repository is checked in the background, which needs the daemon; leave out --no-daemon")
	case hooks.Bare:
	case options.background && a.noDaemon:
		return fault.New(fault.Usage, "--background needs the daemon; leave out --no-daemon")
	case options.background:
		flags = []string{"--background"}
	case a.noDaemon:
		flags = []string{"--no-daemon"}
	}
	path, err := hooks.Install(ctx, build.Lasting(), flags)
	if err != nil {
		return err
	}
	return a.say(map[string]any{"installed": true, "path": path}, "Installed %s. Each push is now checked.", path)
}

func (a *app) uninstallHook(ctx context.Context) error {
	hooks, err := a.openHooks(ctx)
	if err != nil {
		return err
	}
	removed, err := hooks.Uninstall(ctx)
	if err != nil {
		return err
	}
	return a.report(map[string]any{"removed": removed}, func(out *screen) {
		if removed {
			out.printf("Removed the %s hook.\n", hooks.Name())
		} else {
			out.printf("This repository has no hook of ours.\n")
		}
		for _, path := range hooks.Strays() {
			out.printf("Git no longer runs %s. Install the program that wrote it again.\n", path)
		}
	})
}

// mendsHook leaves out the commands that look at the hook themselves, or that no user starts in a repository.
func mendsHook(command *cobra.Command) bool {
	path := strings.Fields(command.CommandPath())
	return len(path) > 1 && !command.Hidden && !slices.Contains([]string{"hook", "doctor", "builtin", "completion"}, path[1])
}

// mendHook puts the pre-push hook back if another program has removed it, or says that it cannot.
func (a *app) mendHook(ctx context.Context) {
	dir, err := a.getwd()
	if err != nil || !hook.Disturbed(dir) {
		return
	}
	hooks, err := hook.Open(ctx, dir, a.env.Detached())
	if err != nil {
		return // git itself does not work here
	}
	restored, err := hooks.Mend(ctx)
	if err != nil {
		a.tell("warning: pushes are not checked, as the pre-push hook is off and cannot be put back: %v", err)
	} else if restored {
		a.tell("the pre-push hook was off, and is back. `actiond hook uninstall` removes it for good.")
	}
}

// runPreviousHook reads the hook's input and gives it to the hook that ours displaced.
// A nested call leaves the checks to the one that it was started from.
func (a *app) runPreviousHook(ctx context.Context, path string, args []string) (input string, nested bool, _ error) {
	content, err := io.ReadAll(a.stdin)
	if err != nil {
		return "", false, err
	}
	input = string(content)
	dir, _ := a.getwd() // it only tells repositories apart
	call, started := memo.Key(dir, args, input), strings.Fields(a.env[hookCallVariable])
	nested = slices.Contains(started, call)
	stamp := disk.StampOf(path)
	step := memo.Key(call, stamp.Inode)
	if !stamp.IsProgram() || slices.Contains(started, step) || hook.IsStaleShim(path) {
		return input, nested, nil
	}
	// Through sh, which like git also runs a script that lacks its first line.
	previous := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `exec "$0" "$@"`, path}, args...)...)
	previous.Env = a.env.With(environ.Env{
		hookCallVariable:    strings.Join(append(started, call, step), " "),
		hook.ParentVariable: strconv.Itoa(os.Getpid()),
	}).List()
	previous.Stdin = strings.NewReader(input)
	previous.Stdout, previous.Stderr = a.stdout.WriteCloser, a.stderr.WriteCloser
	err = previous.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = exitFail
	}
	return input, nested, err
}

func (a *app) prePush(ctx context.Context, options hookOptions, args []string) error {
	if options.configured {
		hooks, err := a.openHooks(ctx)
		if err == nil && hooks.WillRun(ctx) {
			return nil
		}
	}
	input, nested, err := a.runPreviousHook(ctx, options.previous, args)
	if err != nil || nested {
		return err
	}
	if !options.configured { // which would change the file that git runs next
		a.mendHook(ctx)
	}
	updates, err := hook.ParsePrePush(input)
	if err != nil {
		return err
	}
	a.stdout = a.stderr // git's own output may be read by a program
	refused := false
	for _, update := range updates {
		request := engine.Request{Rev: update.New, Ref: update.Ref, Trigger: engine.TriggerHook}
		if options.background {
			a.checkLater(ctx, request)
			continue
		}
		allowed, err := a.checkPushed(ctx, request)
		if err != nil {
			return fmt.Errorf("push refused, as %s cannot be judged: %w", update.Ref, err)
		}
		refused = refused || !allowed
	}
	if refused {
		a.tell("push refused. Commit a fix, or skip the checks with `git push --no-verify`.")
		return exitFail
	}
	return nil
}

func (a *app) checkPushed(ctx context.Context, request engine.Request) (allowed bool, err error) {
	out := a.stderr.screen()
	defer out.Flush()
	ref := cell{request.Ref, bold}
	run, err := a.check(ctx, request, "")
	switch {
	case fault.KindOf(err) == fault.NotFound && a.namesLooseContent(ctx, request.Rev):
		out.printf("actiond: warning: %s is not a commit, so nothing was checked\n", ref)
	case err != nil:
		return false, err
	case run.NothingApplied:
		out.printf("actiond: warning: %s was not checked: %s\n", ref, run.Summary)
	case run.Success:
		out.printf("actiond: %s: %s\n", ref, cell{run.Summary, green})
	default:
		out.printf("actiond: %s\n", ref)
		out.runAfter(a.shown, run)
		return false, nil
	}
	return true, nil
}

func (a *app) namesLooseContent(ctx context.Context, object string) bool {
	hooks, err := a.openHooks(ctx)
	return err == nil && hooks.IsLooseContent(ctx, object)
}

// checkLater never holds up the push, even when the check cannot start.
func (a *app) checkLater(ctx context.Context, request engine.Request) {
	var run verdict.Run
	var err error
	request.Env = a.env.List()
	if request.Dir, err = a.getwd(); err == nil {
		run, err = route.StartRun.Call(ctx, a, route.Submission{Request: request})
	}
	a.tellStarted(request.Ref, run, err)
}

// postReceive starts the checks whatever the displaced hook says: the refs have arrived.
func (a *app) postReceive(ctx context.Context, options hookOptions, args []string) error {
	input, nested, previousErr := a.runPreviousHook(ctx, options.previous, args)
	if nested {
		return previousErr
	}
	changes, err := hook.ParsePostReceive(input)
	if err != nil {
		return err
	}
	request := api.PushRequest{Changes: changes, Env: a.env.List()}
	if request.Dir, err = a.getwd(); err != nil {
		return err
	}
	runs, err := route.ReceivePush.Call(ctx, a, request)
	if err != nil {
		return fmt.Errorf("the push has arrived but is not checked: %w", err)
	}
	for _, run := range runs {
		a.tellStarted(run.Ref, run, nil)
	}
	return previousErr
}

func (a *app) tellStarted(ref string, run verdict.Run, err error) {
	message := run.Summary
	switch {
	case err != nil:
		message = "warning: not checked: " + err.Error()
	case run.Running && a.inline != nil:
		a.leftRuns = true
		message = "checking now, as the daemon cannot act for this process; " +
			"`actiond show " + phrase.ShortID(run.RunID) + "` gives the verdict"
	case run.Running:
		message = "checking in the background; `actiond wait " + phrase.ShortID(run.RunID) + "` gives the verdict"
	}
	a.tell("%s: %s", ref, message)
}
