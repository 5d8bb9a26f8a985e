package hook

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/fault"
	"actiond/internal/git"
	"actiond/internal/shell"
)

// A hooks folder that other repositories or a hook manager use is never written
// to, nor is the setting that names it. An included file outranks that setting
// with a folder of ours, whose hooks hand on. It is included only while the
// repository is where it was, so that after a move the user's hooks still run.
const (
	redirectDir  = "actiond-hooks"
	redirectFile = redirectDir + "/gitconfig"
	hooksPathKey = "core.hooksPath"
)

// sharedHook is the shell word for the hook that git would run without us, whatever is set later.
func sharedHook(name string) string {
	return `"$({ echo "${0%/*}/../hooks"; git config --type=path --get-all ` + hooksPathKey + ` | grep -v '/` + redirectDir + `$'; } | tail -n 1)"/` + shell.Quote(name)
}

// forwardedHooks leaves out those whose mere presence changes what git does or
// slows every command. They are forwarded only if they exist at installation.
func forwardedHooks() []string {
	return strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
		pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc sendemail-validate pre-receive update post-receive post-update`)
}

func (h *Hooks) redirectDir() string { return filepath.Join(h.CommonDir, redirectDir) }

// settings returns what `git config` finds, which may be nothing.
func (h *Hooks) settings(ctx context.Context, args ...string) ([]string, error) {
	out, err := h.git.Run(ctx, append([]string{"config", "-z"}, args...)...)
	if git.ExitedWith(err, 1) {
		return nil, nil
	}
	return git.Records(out), err
}

// hasSharedDir reports whether the hooks folder is not the repository's own.
func (h *Hooks) hasSharedDir(ctx context.Context) (bool, error) {
	dirs, err := h.settings(ctx, hooksPathKey)
	return len(dirs) > 0 || disk.LinkStampOf(h.ownDir()).IsLink(), err
}

func (h *Hooks) installRedirect(ctx context.Context, script []byte) error {
	active, _, err := h.Active(ctx)
	if err := errors.Join(err, os.MkdirAll(h.redirectDir(), 0o755)); err != nil {
		return err
	}
	names := forwardedHooks()
	for _, path := range filesIn(filepath.Dir(active)) {
		if disk.StampOf(path).IsProgram() {
			names = append(names, filepath.Base(path))
		}
	}
	for _, name := range names {
		path, content := filepath.Join(h.redirectDir(), name), forwarder(sharedHook(name))
		if name == h.Name() {
			content = script
		}
		if disk.LinkStampOf(path).Exists() && !isOurs(path) {
			return fault.New(fault.Conflict, "another program wrote %s; move it to %s and install again", path, filepath.Dir(active))
		}
		if err := disk.Replace(path, content, 0o755); err != nil {
			return err
		}
	}
	_, err = h.git.Run(ctx, "config", "--file", filepath.Join(h.CommonDir, redirectFile), hooksPathKey, h.redirectDir())
	here := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(h.CommonDir)
	for _, gitDirs := range []string{here, here + "/worktrees/"} {
		if err == nil {
			_, err = h.git.Run(ctx, "config", "--local", "--add", "includeIf.gitdir:"+gitDirs+".path", redirectFile)
		}
	}
	return err
}

func (h *Hooks) removeRedirect(ctx context.Context) (removed bool, err error) {
	// By value, in case the repository has moved.
	const ours = "^" + redirectFile + "$"
	includes, err := h.settings(ctx, "--local", "--name-only", "--get-regexp", `^includeif\.`, ours)
	for i := 0; i < len(includes) && err == nil; i++ {
		_, err = h.git.Run(ctx, "config", "--local", "--unset", includes[i], ours)
	}
	if err == nil {
		removeFrom(h.redirectDir(), func(path string) bool { return isOurs(path) || path == filepath.Join(h.CommonDir, redirectFile) })
	}
	return len(includes) > 0, err
}
