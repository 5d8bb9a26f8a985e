package cycle

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

const ignoreFile = ".gitignore"

// exposedBy returns a file that git ignores now and would not after a rollback, so that the next cycle would push it.
func (r repository) exposedBy(ctx context.Context, edits []edit) (string, error) {
	if !slices.ContainsFunc(edits, func(e edit) bool { return path.Base(e.path) == ignoreFile }) {
		return "", nil
	}
	listing, err := r.git.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return "", err
	}
	names := git.Records(listing)
	ignored, err := r.ignoredWithout(ctx, edits, names)
	for _, name := range names {
		if err == nil && !ignored[name] {
			return name, nil
		}
	}
	return "", err
}

// editedExcludes returns the edited file that also serves as the user's or the repository's own list of exclusions.
func (r repository) editedExcludes(ctx context.Context, edits []edit) string {
	for _, list := range []string{r.excludesFile(ctx), filepath.Join(r.CommonDir, "info", "exclude")} {
		rules, err := os.Stat(list)
		if err != nil {
			continue
		}
		for _, e := range edits {
			file, err := os.Stat(filepath.Join(r.Root, e.path))
			if err == nil && os.SameFile(rules, file) {
				return e.path
			}
		}
	}
	return ""
}

func (r repository) excludesFile(ctx context.Context) string {
	file, err := r.git.Line(ctx, "config", "--type=path", "--get", "core.excludesFile")
	switch {
	case err != nil:
		return filepath.Join(cmp.Or(r.env["XDG_CONFIG_HOME"], filepath.Join(r.env["HOME"], ".config")), "git", "ignore")
	case file == "" || filepath.IsAbs(file):
		return file
	}
	return filepath.Join(r.Root, file)
}

// ignoredWithout asks git which of the names it would ignore with the edits undone.
// It asks in a scratch folder that holds only the ignore files, as they would then be.
func (r repository) ignoredWithout(ctx context.Context, edits []edit, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	scratch, err := os.MkdirTemp(r.tempDir(), "actiond-rules-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := r.writeRules(ctx, scratch, edits, names); err != nil {
		return nil, err
	}
	const plain = "./" // keeps a leading colon from being read as a pathspec's magic
	asker := r.git.In(scratch).With(environ.Env{"GIT_DIR": r.GitDir, "GIT_WORK_TREE": scratch})
	listing, err := asker.Feed(ctx, plain+strings.Join(names, "\x00"+plain)+"\x00",
		"-c", "core.excludesFile="+r.excludesFile(ctx), "check-ignore", "--no-index", "--stdin", "-z")
	if err != nil && !git.ExitedWith(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range git.Records(listing) {
		ignored[strings.TrimPrefix(name, plain)] = true
	}
	return ignored, nil
}

// writeRules copies the ignore file of every folder above the names, as it was before the edits.
func (r repository) writeRules(ctx context.Context, scratch string, edits []edit, names []string) error {
	written := map[string]bool{}
	for _, name := range names {
		for folder := path.Dir(name); !written[folder]; folder = path.Dir(folder) {
			written[folder] = true
			file := path.Join(folder, ignoreFile)
			rules, err := r.contentWithout(ctx, edits, file)
			if err == nil && len(rules) > 0 {
				err = errors.Join(
					os.MkdirAll(filepath.Join(scratch, folder), 0o700), os.WriteFile(filepath.Join(scratch, file), rules, 0o600))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// contentWithout is empty for all but a regular file, since git follows no link to an ignore file.
func (r repository) contentWithout(ctx context.Context, edits []edit, name string) ([]byte, error) {
	i, edited := slices.BinarySearchFunc(edits, name, func(e edit, name string) int { return strings.Compare(e.path, name) })
	switch {
	case edited && edits[i].before.isRegular():
		content, err := r.git.Run(ctx, "cat-file", "blob", edits[i].before.id)
		return []byte(content), err
	case !edited && disk.LinkStampOf(filepath.Join(r.Root, name)).IsRegular():
		return os.ReadFile(filepath.Join(r.Root, name))
	}
	return nil, nil
}
