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
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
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
	git git.Runner
	env environ.Env
}

func open(ctx context.Context, dir string, env []string) (repo repository, err error) {
	repo.env = environ.Parse(env)
	if repo.git, err = git.NewRunner(repo.env, dir); err != nil {
		return repo, err
	}
	if repo.Location, err = git.Locate(ctx, repo.git); err == nil && repo.Root == "" {
		err = fault.New(fault.Usage, "%s has no working tree to commit; give the folder of a checkout", repo.GitDir)
	}
	repo.git = repo.git.In(repo.Root)
	return repo, err
}

// state is a working tree at one moment.
type state struct {
	head, ref string // empty before the first commit, and on no branch
	changes   []change
	print     string // differs after any edit

	replacedIndex string // after a commit: the tree that was staged, if it had versions that the commit lacks
}

type change struct {
	path     string
	blob     string // its content in HEAD, if it has any
	unmerged bool
	leaving  bool // it was taken out of the index

	editedSinceStaged bool
}

func (r repository) state(ctx context.Context) (state, error) {
	out, err := r.git.Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return state{}, err
	}
	var s state
	for _, record := range git.Records(out) {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok && head != "(initial)" {
				s.head = head
			} else if branch, ok := strings.CutPrefix(rest, "branch.head "); ok && branch != "(detached)" {
				s.ref = "refs/heads/" + branch
			}
		case "?":
			s.changes = append(s.changes, change{path: rest})
		case "1": // XY sub mH mI mW hH hI path
			fields := strings.SplitN(rest, " ", 8)
			s.changes = append(s.changes, change{
				path: fields[7], blob: strings.TrimPrefix(fields[5], strings.Repeat("0", len(fields[5]))),
				leaving: fields[0][0] == 'D', editedSinceStaged: !strings.Contains(fields[0], "."),
			})
		case "u": // XY sub m1 m2 m3 mW h1 h2 h3 path
			s.changes = append(s.changes, change{path: strings.SplitN(rest, " ", 10)[9], unmerged: true})
		}
	}
	stamps := make([]disk.Stamp, len(s.changes))
	for i, c := range s.changes {
		stamps[i] = disk.LinkStampOf(filepath.Join(r.Root, c.path))
	}
	s.print = memo.Key(out, stamps)
	return s, nil
}

func (r repository) has(gitFile string) bool {
	return disk.StampOf(filepath.Join(r.GitDir, gitFile)).Exists()
}

func (r repository) program() string {
	program, _ := r.env.LookPath("git", "") // open has found it
	return program
}

// withHooks runs a git command that may start the user's hooks.
func (r repository) withHooks(ctx context.Context, args ...string) error {
	return r.asUser(ctx, args[0], "", r.program(), args...)
}

// asUser runs the program behind a git command as the user's shell would, but with no terminal to ask on.
func (r repository) asUser(ctx context.Context, command, input, program string, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hookLimit, fmt.Errorf("it took more than %v", hookLimit))
	defer cancel()
	// Not a pipe: the input must be whole even if we are killed as the program starts.
	stdin, err := namelessFile(input)
	if err != nil {
		return err
	}
	defer stdin.Close()
	// Not a pipe, which whatever a hook leaves in the background would hold open.
	output, err := namelessFile("")
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, program, args...)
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
func namelessFile(content string) (*os.File, error) {
	file, err := os.CreateTemp("", "actiond-git-")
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
