package cycle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/core/memo"
	"actiond/internal/logs/redact"
	"actiond/internal/run/host"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

const (
	// hookLimit ends a commit or a push whose hook hangs.
	hookLimit = 30 * time.Minute
	// interruptGrace lets a hook put back what it has stashed.
	interruptGrace = 5 * time.Second
	// shownOutput is how much of the end of a hook's output an error carries.
	shownOutput = 3000
)

// repository is the user's working tree.
type repository struct {
	git.Location
	git   git.Runner
	env   environ.Env
	umask uint64 // the caller's
}

func open(ctx context.Context, h *host.Host, dir string, env []string) (repository, error) {
	repo := repository{env: h.Env(env), umask: world.CallersLimits(ctx).Umask}
	found, err := h.Find(ctx, dir, repo.env)
	if err != nil {
		return repo, err
	}
	defer found.Close()
	if found.Root == "" {
		const text = "%s has no working tree to commit; give the folder of a checkout"
		return repo, fault.New(fault.Usage, text, found.GitDir)
	}
	runner, err := git.NewRunner(repo.env, found.Root)
	repo.Location, repo.git = found.Location, runner.WithUmask(repo.umask)
	return repo, err
}

// state is a working tree at one moment.
type state struct {
	head, ref string // empty before the first commit, and on no branch
	changes   []git.Change
	print     string // differs after any edit

	replacedIndex string // after a commit: the tree that was staged, if it had versions that the commit lacks
}

func (r repository) state(ctx context.Context) (state, error) {
	status, err := git.ReadStatus(ctx, r.git, "none")
	stamps := make([]disk.Stamp, len(status.Changes))
	for i, c := range status.Changes {
		stamps[i] = disk.LinkStampOf(filepath.Join(r.Root, c.Path))
	}
	return state{head: status.Head, ref: status.Ref, changes: status.Changes, print: memo.Key(status, stamps)}, err
}

// tempDir is the caller's, since the daemon's may have gone with the shell that started it.
func (r repository) tempDir() string { return cmp.Or(r.env["TMPDIR"], "/tmp") }

func (r repository) has(gitFile string) bool {
	return disk.StampOf(filepath.Join(r.GitDir, gitFile)).Exists()
}

func (r repository) program() string {
	program, _ := r.env.LookPath("git", "") // open has found it
	return program
}

// withHooks runs a git command that may start the user's hooks.
func (r repository) withHooks(ctx context.Context, args ...string) error {
	return r.asUser(ctx, args[0], "", `exec "$@"`, append([]string{r.program()}, args...)...)
}

// asUser runs the script behind a git command as the user's shell would, but with no terminal to ask on.
func (r repository) asUser(ctx context.Context, command, input, script string, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hookLimit, fmt.Errorf("it took more than %v", hookLimit))
	defer cancel()
	// Not a pipe: the input must be whole even if we are killed as the program starts.
	stdin, err := r.namelessFile(input)
	if err != nil {
		return err
	}
	defer stdin.Close()
	// Not a pipe, which whatever a hook leaves in the background would hold open.
	output, err := r.namelessFile("")
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", fmt.Sprintf("umask %03o; %s", r.umask, script), "sh")
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir, cmd.Env = r.Root, r.env.With(environ.Env{"GIT_TERMINAL_PROMPT": "0"}).List()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }, interruptGrace
	if err = cmd.Run(); err == nil {
		return nil
	}
	return fmt.Errorf("git %s failed (%w):\n%s", command, cmp.Or(context.Cause(ctx), err), r.endOf(output))
}

// namelessFile returns a file that holds content, reads from its start, and goes when its last user closes it.
func (r repository) namelessFile(content string) (*os.File, error) {
	file, err := os.CreateTemp(r.tempDir(), "actiond-git-")
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name())
	if _, err := file.WriteAt([]byte(content), 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// endOf returns the last of a command's output, masked.
func (r repository) endOf(output *os.File) string {
	const read = 1 << 20 // far more than is shown, so that no secret is cut before it is masked
	var end []byte
	size, err := output.Seek(0, io.SeekEnd)
	if err == nil {
		end, err = io.ReadAll(io.NewSectionReader(output, max(0, size-read), read))
	}
	if err != nil {
		return "its output was lost: " + err.Error()
	}
	text := strings.TrimSpace(logline.Clean(redact.Mask(string(end), redact.SecretValues(r.env))))
	if cut := len(text) - shownOutput; cut > 0 {
		return "…" + strings.ToValidUTF8(text[cut:], "")
	}
	return text
}
