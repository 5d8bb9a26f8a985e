package fixer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/fix/guard"
	"actiond/internal/logs/redact"
	"actiond/internal/run/host"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

// takePatch saves the round's patch, and gathers what the guard needs to judge it.
func (f *fix) takePatch(ctx context.Context, r *Round) (input guard.Input, err error) {
	patch, err := f.repo.Patch(ctx, f.Snapshot.Tree, r.tree)
	if err != nil {
		return input, err
	}
	if input, err = f.guardInput(ctx, r.tree); err != nil {
		return input, err
	}
	for _, change := range input.Changes {
		r.files = append(r.files, change.Path)
	}
	if guard.AddsSecret(input) {
		patch = f.mask(patch) // it will be rejected, and then shown to people
	}
	folder := f.host.Home.Path("patches")
	r.PatchID = PatchID(patch)
	r.Patch = filepath.Join(folder, fmt.Sprintf("%s-%.7s-%s.patch", f.repo.Name(), f.Snapshot.Tree, r.PatchID))
	return input, errors.Join(os.MkdirAll(folder, 0o700), disk.Replace(r.Patch, []byte(patch), 0o600))
}

func (f *fix) guardInput(ctx context.Context, id string) (guard.Input, error) {
	patched, err := f.repo.Tree(ctx, id)
	if err != nil {
		return guard.Input{}, err
	}
	input, err := guard.InputOf(ctx, f.tree, patched, guard.MaxFiles+1) // past that, the number alone decides
	input.Suspects, input.Secrets = f.before.diagnosis().SuspectFiles, redact.WithPasswords(f.secretValues())
	for _, c := range f.plan.Checks {
		input.Commands = append(input.Commands, commandsOf(c)...)
	}
	for _, setup := range f.plan.Setups {
		input.Commands = append(input.Commands, guard.Command{Dir: setup.Dir, Run: setup.Run})
	}
	return input, err
}

// PatchID names a git patch by its files and changed lines, so that the same
// change has the same id wherever in the file and on whichever commit it is made.
func PatchID(patch string) string {
	hash, index := sha256.New(), ""
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "index "):
			index = line
		case strings.HasPrefix(line, "GIT binary patch"):
			fmt.Fprint(hash, index)
		case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "new mode "), line[0] == '+', line[0] == '-':
			fmt.Fprint(hash, line)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// apply writes a proved fix to the working tree, and leaves the index and the
// refs alone. It refuses when the tree is no longer the one that was fixed.
func apply(ctx context.Context, h *host.Host, dir string, env environ.Env, result Result) error {
	if result.Outcome != Fixed {
		return fault.New(fault.Conflict, "only a proved fix is applied, and this one is %s", result.Outcome)
	}
	repo, err := h.Find(ctx, dir, env)
	if err != nil {
		return err
	}
	defer repo.Close()
	now, err := repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	if now.Tree != result.Base {
		return fault.New(fault.Conflict, "not applied, because the working tree changed while the agent worked; to try it all the same: git apply %s", result.Patch)
	}
	verbatim, err := verbatimFiles(ctx, repo, now, result)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Once begun it is not interrupted, which could leave half a patch.
	ctx = context.WithoutCancel(ctx)
	runner := repo.Runner(repo.Root).With(environ.Env{"GIT_DIR": repo.GitDir, "GIT_WORK_TREE": repo.Root})
	runner = runner.WithUmask(world.CallersLimits(ctx).Umask)
	if _, err = runner.Run(ctx, "apply", "--whitespace=nowarn", result.Patch); err != nil {
		return fault.New(fault.Conflict, "not applied: %v", err)
	}
	for name, content := range verbatim {
		err = errors.Join(err, os.WriteFile(filepath.Join(repo.Root, name), content, 0o644))
	}
	return err
}

// verbatimFiles returns the patched contents of the files that the user has as git stores them. `git apply` would
// convert those, by core.autocrlf for one, and so write other bytes than were proved.
func verbatimFiles(ctx context.Context, repo *git.Repo, now git.Snapshot, result Result) (map[string][]byte, error) {
	stored, storedErr := repo.Tree(ctx, now.Tree)
	shown, shownErr := repo.Tree(ctx, now.Files())
	patched, patchedErr := repo.Tree(ctx, result.Tree)
	if err := errors.Join(storedErr, shownErr, patchedErr); err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	written, _ := patched.Since(stored)
	for _, file := range written {
		old, existed := stored.Find(file.Path)
		seen, _ := shown.Find(file.Path)
		if !existed || !file.Mode.IsRegular() {
			continue
		}
		if seen.ID != old.ID && repo.IsDecoded(seen) {
			return nil, fault.New(fault.Conflict, "not applied, because %s passes through a git filter, and what the filter "+
				"keeps from git would be lost; to apply it all the same: git apply %s", file.Path, result.Patch)
		}
		if !repo.HoldsBlob(filepath.Join(repo.Root, file.Path), old.ID) {
			continue
		}
		content, err := patched.Read(ctx, file.Path, math.MaxInt32)
		if err != nil {
			return nil, err
		}
		contents[file.Path] = content
	}
	return contents, nil
}
