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
)

// A hooks folder that other repositories or a hook manager use is never
// written to. This repository is pointed at a folder of ours instead, whose
// hooks hand on to it.
const (
	redirectDir  = "actiond-hooks"
	hooksPathKey = "core.hooksPath"
	formerKey    = "actiond.formerHooksPath" // the repository's own setting before ours
)

// forwardedHooks leaves out those whose mere presence changes what git does or
// slows every command. They are forwarded only if they exist at installation.
func forwardedHooks() []string {
	return strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
		pre-rebase post-checkout post-merge pre-push post-rewrite pre-auto-gc sendemail-validate pre-receive update post-receive post-update`)
}

func (h *Hooks) redirectDir() string { return filepath.Join(h.CommonDir, redirectDir) }

// setting returns a git setting, or "" where there is none.
func (h *Hooks) setting(ctx context.Context, args ...string) (string, error) {
	value, err := h.git.Line(ctx, append([]string{"config"}, args...)...)
	if git.ExitedWith(err, 1) {
		return "", nil
	}
	return value, err
}

// sharedDir returns the hooks folder, unless it is the repository's own.
func (h *Hooks) sharedDir(ctx context.Context) (string, error) {
	dir, err := h.setting(ctx, "--type=path", hooksPathKey)
	if dir == "" && disk.LinkStampOf(h.ownDir()).IsLink() {
		return h.ownDir(), err
	}
	return dir, err
}

func (h *Hooks) installRedirect(ctx context.Context, shared string, script []byte) error {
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
		path, content := filepath.Join(h.redirectDir(), name), forwarder(filepath.Join(shared, name))
		if name == h.Name() {
			content = script
		}
		if disk.LinkStampOf(path).Exists() && !isOurs(path) {
			return fault.New(fault.Conflict, "another program wrote %s; move it to %s and install again", path, shared)
		}
		if err := disk.Replace(path, content, 0o755); err != nil {
			return err
		}
	}
	former, err := h.setting(ctx, "--local", hooksPathKey)
	if err == nil && former != "" {
		_, err = h.git.Run(ctx, "config", "--local", formerKey, former)
	}
	if err == nil {
		_, err = h.git.Run(ctx, "config", "--local", hooksPathKey, h.redirectDir())
	}
	return err
}

func (h *Hooks) removeRedirect(ctx context.Context) (removed bool, err error) {
	current, currentErr := h.setting(ctx, "--local", hooksPathKey)
	former, formerErr := h.setting(ctx, "--local", formerKey)
	if err := errors.Join(currentErr, formerErr); err != nil {
		return false, err
	}
	// By name alone, in case the repository has moved.
	if removed = filepath.Base(current) == redirectDir; removed && former != "" {
		_, err = h.git.Run(ctx, "config", "--local", hooksPathKey, former)
	} else if removed {
		_, err = h.git.Run(ctx, "config", "--local", "--unset", hooksPathKey)
	}
	if err == nil && former != "" {
		_, err = h.git.Run(ctx, "config", "--local", "--unset", formerKey)
	}
	if err == nil {
		removeFrom(h.redirectDir(), isOurs)
	}
	return removed, err
}
