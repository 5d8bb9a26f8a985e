package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/shell"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// A hooks folder that other repositories or a hook manager use is never written
// to, nor is the setting that names it. An included file outranks that setting
// with a folder of ours, whose hooks hand on. It is included only while the
// repository is where it was, so that after a move the user's hooks still run.
const (
	redirectDir  = "actiond-hooks"
	includedFile = "gitconfig"
	hooksPathKey = "core.hooksPath"
)

// sharedHook is the shell word for the hook that git would run without us, whatever is set later.
func sharedHook(name string) string {
	return `"$({ echo "${0%/*}/../hooks"; git config --type=path --get-all ` + hooksPathKey +
		` | grep -v '/` + redirectDir + `$'; } | tail -n 1)"/` + shell.Quote(name)
}

// forwardedHooks leaves out those whose mere presence changes what git does or
// slows every command. They are forwarded only if they exist.
func forwardedHooks() []string {
	return strings.Fields(`applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit
		prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push post-rewrite
		pre-auto-gc sendemail-validate pre-receive update post-receive post-update`)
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

// sharedDir is the folder that git would use without us, or empty if that is the repository's own.
func (h *Hooks) sharedDir(ctx context.Context) (string, error) {
	dirs, err := h.settings(ctx, "--type=path", "--get-all", hooksPathKey)
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return filepath.Base(dir) == redirectDir })
	switch {
	case len(dirs) > 0 && filepath.IsAbs(dirs[len(dirs)-1]):
		return dirs[len(dirs)-1], err
	case len(dirs) > 0:
		return filepath.Join(cmp.Or(h.Root, h.Project()), dirs[len(dirs)-1]), err
	case disk.LinkStampOf(h.ownDir()).IsLink():
		return h.ownDir(), err
	}
	return "", err
}

// arrangeRedirect makes our folder ready. It is in force at once if there is a shared one to outrank.
func (h *Hooks) arrangeRedirect(ctx context.Context, installed record, shared string, worktrees []string) error {
	if h.Bare && shared == "" {
		return nil
	}
	if err := h.writeForwarders(installed, cmp.Or(shared, h.ownDir())); err != nil {
		return err
	}
	redirect := h.basePath("redirect-" + installed.Nonce)
	if err := put(redirect, "[core]\n"+setting("hooksPath", h.redirectDir()), plainFile); err != nil {
		return err
	}
	paths := []string{redirect}
	if shared == "" && len(h.Strays()) == 0 {
		var err error
		if paths, err = h.throughHusky(ctx, redirect, worktrees); err != nil {
			return err
		}
	}
	included := "[include]\n"
	for _, path := range paths {
		included += setting("path", path)
	}
	if !h.Bare { // since version 2.54 git runs this before the hook's file; older ones ignore it
		command := shell.Quote(h.basePath(configuredEntry))
		included += "[hook \"actiond\"]\n" + setting("event", prePush) + setting("command", command)
	}
	if err := put(h.basePath(includedFile), included, plainFile); err != nil {
		return err
	}
	return h.include(ctx)
}

func setting(name, value string) string {
	return fmt.Sprintf("\t%s = \"%s\"\n", name, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value))
}

// throughHusky spells the path of file through each folder that husky makes when it sets core.hooksPath. Git skips
// an include that leads nowhere, so the redirect comes into force just then, and until then pre-commit can install.
// A branch could make such a folder a link, but cannot guess the name of the file that git then looks for.
func (h *Hooks) throughHusky(ctx context.Context, file string, worktrees []string) (paths []string, _ error) {
	homes := []string{".husky"}
	if h.Root != "" {
		tracked, err := h.git.In(h.Root).Run(ctx, "-c", "core.fsmonitor=false", "ls-files", "-z", "--", "*husky/*")
		if err != nil {
			return nil, err
		}
		for _, name := range git.Records(tracked) {
			home := filepath.Dir(name)
			if strings.HasSuffix(home, "husky") && !slices.Contains(homes, home) {
				homes = append(homes, home)
			}
		}
	}
	for _, root := range worktrees {
		for _, home := range homes {
			made := filepath.Join(root, home, "_")
			abandoned := slices.Equal(filesIn(filepath.Dir(made)), []string{made})
			back, err := filepath.Rel(made, file)
			if err == nil && !abandoned {
				paths = append(paths, made+"/"+back)
			}
		}
	}
	return paths, nil
}

func (h *Hooks) writeForwarders(installed record, target string) error {
	hook := filepath.Join(h.redirectDir(), h.Name())
	if isForeign(seatOf(hook)) {
		return fault.New(fault.Conflict, "another program wrote %s; move it to %s and install again", seatOf(hook), target)
	}
	err := sit(hook, h.hookScript(installed, sharedHook(h.Name())))
	names := forwardedHooks()
	for _, path := range filesIn(target) {
		if disk.StampOf(path).IsProgram() && filepath.Ext(path) == "" {
			names = append(names, filepath.Base(path))
		}
	}
	for _, name := range names {
		path, commands := filepath.Join(h.redirectDir(), name), forwarder(sharedHook(name))
		if !h.Bare && slices.Contains(sentinels(), name) {
			commands = mendCall + commands
		}
		if parked := path + lefthook().suffix; path != hook && !isForeign(path) && isIntact(parked) {
			os.Remove(parked)
		}
		if path != hook {
			err = errors.Join(err, putIfFree(path, script(commands)))
		}
	}
	return err
}

// includedPattern matches our entries by value, in case the repository has moved.
func (h *Hooks) includedPattern() string {
	return "^(" + baseName(h.Name()) + "|" + redirectDir + ")/" + includedFile + "$"
}

func (h *Hooks) includes(ctx context.Context) (keys []string, err error) {
	return h.settings(ctx, "--local", "--name-only", "--get-regexp", `^includeif\.`, h.includedPattern())
}

// include has the repository's configuration read our file, after any setting that it must outrank.
func (h *Hooks) include(ctx context.Context) error {
	here := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(h.CommonDir)
	wanted := []string{"includeIf.gitdir:" + here + ".path", "includeIf.gitdir:" + here + "/worktrees/.path"}
	keys, err := h.includes(ctx)
	if err != nil {
		return err
	}
	if slices.EqualFunc(keys, wanted, sameInclude) {
		if _, fires, err := h.Active(ctx); fires || err != nil {
			return err
		}
	}
	err = h.exclude(ctx, keys)
	for i := 0; i < len(wanted) && err == nil; i++ {
		_, err = h.git.Run(ctx, "config", "--local", "--add", wanted[i], baseName(h.Name())+"/"+includedFile)
	}
	return err
}

// sameInclude compares a key as git lists it, with its section in lower case, to one as we write it.
func sameInclude(listed, written string) bool {
	return strings.TrimPrefix(listed, "includeif") == strings.TrimPrefix(written, "includeIf")
}

func (h *Hooks) exclude(ctx context.Context, keys []string) (err error) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	for i := 0; i < len(keys) && err == nil; i++ {
		_, err = h.git.Run(ctx, "config", "--local", "--unset-all", keys[i], h.includedPattern())
	}
	return err
}

// Strays lists the hooks that other programs wrote to our folder while git looked there.
func (h *Hooks) Strays() []string {
	return slices.DeleteFunc(filesIn(h.redirectDir()), func(path string) bool {
		return isOurs(path) || filepath.Base(path) == includedFile
	})
}

// handBack moves the strays to the folder that they were meant for, where that costs no other hook its place.
func (h *Hooks) handBack(dir string) (err error) {
	for _, stray := range h.Strays() {
		place := filepath.Join(dir, filepath.Base(stray))
		switch {
		case supersedes(place, stray):
			err = errors.Join(err, os.Remove(stray))
		case !disk.LinkStampOf(place).Exists():
			err = errors.Join(err, removeLefthookCall(stray), os.MkdirAll(dir, 0o755), os.Rename(stray, place))
		}
	}
	return err
}

func (h *Hooks) removeRedirect(ctx context.Context) error {
	keys, err := h.includes(ctx)
	if err == nil {
		err = h.exclude(ctx, keys)
	}
	if err != nil {
		return err
	}
	shared, err := h.sharedDir(ctx)
	if err != nil {
		return err
	}
	if shared == "" || disk.Within(shared, cmp.Or(h.Root, h.Project())) { // never to a folder of other repositories
		err = h.handBack(cmp.Or(shared, h.ownDir()))
	}
	strays := h.Strays()
	err = errors.Join(err, removeFrom(h.redirectDir(), func(path string) bool { return !slices.Contains(strays, path) }))
	os.Remove(h.redirectDir()) // unless there are strays
	return err
}
