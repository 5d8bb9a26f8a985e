package fixer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/fix/guard"
	"actiond/internal/logs/redact"
	"actiond/internal/run/host"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

const patchFolder = "patches"

// savePatch stores all that a round's tree has changed since the fix began.
func (f *fix) savePatch(ctx context.Context, r *Round, holdsSecret bool) (err error) {
	if r.files, err = f.differences(ctx, f.base, r.tree); err != nil {
		return err
	}
	r.Patch, r.PatchID, err = f.storePatch(ctx, f.base, r.tree, holdsSecret)
	return err
}

func (f *fix) storePatch(ctx context.Context, from, to string, holdsSecret bool) (file, id string, err error) {
	patch, err := f.repo.Patch(ctx, from, to)
	if err != nil {
		return "", "", err
	}
	if holdsSecret {
		patch = f.mask(patch) // it will be shown to people
	}
	folder, id := f.host.Home.Path(patchFolder), PatchID(patch)
	file = filepath.Join(folder, fmt.Sprintf("%s-%.7s-%s.patch", f.repo.Name(), from, id))
	return file, id, errors.Join(os.MkdirAll(folder, 0o700), disk.Replace(file, []byte(patch), 0o600))
}

func (f *fix) trees(ctx context.Context, first, second string) (*git.Tree, *git.Tree, error) {
	one, err := f.repo.Tree(ctx, first)
	if err != nil {
		return nil, nil, err
	}
	other, err := f.repo.Tree(ctx, second)
	return one, other, err
}

func (f *fix) differences(ctx context.Context, first, second string) ([]string, error) {
	one, other, err := f.trees(ctx, first, second)
	if err != nil {
		return nil, err
	}
	return one.Differences(other), nil
}

// combine returns a tree with some paths as they are in another.
func (f *fix) combine(ctx context.Context, tree, from string, paths []string) (string, error) {
	one, other, err := f.trees(ctx, tree, from)
	if err != nil {
		return "", err
	}
	return one.WithFilesOf(ctx, other, paths)
}

// bases returns the commits that the work under test has started from, the earliest first.
func (f *fix) bases(ctx context.Context) []git.Commit {
	given := f.Snapshot
	given.Tree = f.base
	bases := f.repo.Bases(ctx, given)
	if fork, err := f.repo.Commit(ctx, cmp.Or(f.Fork, given.Commit.ID)); err == nil && f.Fork != "" && fork.Tree != f.base {
		bases = slices.Insert(bases, 0, fork)
	}
	return slices.Compact(bases)
}

func (f *fix) guardBases(ctx context.Context) (bases []guard.Base) {
	for _, commit := range f.bases(ctx) {
		if tree, err := f.repo.Tree(ctx, commit.Tree); err == nil { // a partial clone may lack it
			bases = append(bases, guard.BaseOf(ctx, phrase.ShortID(commit.ID), tree))
		}
	}
	return bases
}

// onlyTestsFailed goes by named tests: a failure has the category of one also when only its command is called "test".
func onlyTestsFailed(failure finding.Diagnosis) bool {
	for _, job := range failure.Jobs {
		isOther := func(s finding.Signature) bool { return s.Category != finding.Test || s.Test == "" }
		if len(job.Signatures) == 0 || slices.ContainsFunc(job.Signatures, isOther) {
			return false
		}
	}
	return len(failure.Jobs) > 0
}

func (f *fix) guardInput(ctx context.Context, from, to string, mostFiles int) (guard.Input, error) {
	before, after, err := f.trees(ctx, from, to)
	if err != nil {
		return guard.Input{}, err
	}
	input, err := guard.InputOf(ctx, before, after, mostFiles)
	failure := f.before.diagnosis()
	input.Suspects, input.Secrets = failure.SuspectFiles, redact.WithPasswords(f.secretValues())
	input.OnlyTestsFailed = onlyTestsFailed(failure)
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
