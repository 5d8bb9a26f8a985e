package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

const unbornHead = "ref: refs/heads/main"

// configure carries over the settings that decide how files are written.
// Remotes stay behind, so that no check can push to the user's by accident.
func (c *checkout) configure(ctx context.Context) error {
	settings, err := c.repo.Settings(ctx)
	if err != nil {
		return err
	}
	c.config = configLine("core.repositoryformatversion", "0")
	if c.repo.ObjectFormat != "sha1" {
		c.config = configLine("core.repositoryformatversion", "1") + configLine("extensions.objectformat", c.repo.ObjectFormat)
	}
	c.config += configLine("core.filemode", "true") + configLine("core.symlinks", "true") + configLine("gc.auto", "0") +
		configLine("maintenance.auto", "false") + configLine("lfs.storage", filepath.Join(c.repo.CommonDir, "lfs"))
	for _, setting := range settings.List {
		if strings.HasPrefix(setting.Key, "filter.") || slices.Contains([]string{"core.autocrlf", "core.eol", "lfs.storage"}, setting.Key) {
			c.config += configLine(setting.Key, setting.Value)
		}
	}
	for _, name := range without(settings.Filters(), []string{git.LFS}) {
		for _, key := range []string{"clean", "smudge", "process", "required"} {
			c.mutedFilters += configLine("filter."+name+"."+key, "")
		}
	}
	c.ignoresModes, c.advice = settings.Get("core.filemode") == "false", settings.Advice()
	return nil
}

func configLine(key, value string) string {
	quote := func(text string) string {
		return `"` + strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`), "\n", `\n`) + `"`
	}
	section, rest, _ := strings.Cut(key, ".")
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		section, rest = section+" "+quote(rest[:dot]), rest[dot+1:]
	}
	return fmt.Sprintf("[%s]\n\t%s = %s\n", section, rest, quote(value))
}

// usersConfig has git find the checkout as unchanged as the user's git finds the working tree.
func (c *checkout) usersConfig() string {
	if c.ignoresModes && c.tree.ID != c.snapshot.Tree {
		return c.config + configLine("core.filemode", "false")
	}
	return c.config
}

// verbatim outranks every .gitattributes, so that our git writes and compares the view's very bytes.
func (c *checkout) verbatim() string {
	const noConversion = "\n* -text -ident !working-tree-encoding\n"
	if c.snapshot.View.Pointers {
		return noConversion + noFilters
	}
	return noConversion
}

// writeOwnRepository needs no refs: it is only ever asked about a tree.
func (c *checkout) writeOwnRepository() error {
	if disk.StampOf(filepath.Join(c.gitDir, "index")).Exists() {
		return os.RemoveAll(filepath.Join(c.gitDir, "index.lock"))
	}
	// Without an index git would not know which files to delete.
	if entries, _ := os.ReadDir(c.root); len(entries) > 0 {
		return errors.New("the workspace has lost its index")
	}
	return c.writeRepository(c.gitDir, map[string]string{
		"HEAD": unbornHead, "config": c.config + c.mutedFilters, "info/attributes": c.verbatim(),
	})
}

// writeDisposableRepository gives checks a repository with the user's history
// and tags, whose HEAD is the user's commit.
func (c *checkout) writeDisposableRepository(ctx context.Context) error {
	dir := filepath.Join(c.root, ".git")
	if err := disk.RemoveAll(dir); err != nil {
		return err
	}
	refs, err := c.repo.Refs(ctx)
	if err != nil {
		return err
	}
	return c.writeRepository(dir, map[string]string{
		"HEAD": cmp.Or(c.snapshot.Commit.ID, unbornHead), "config": c.usersConfig(), "packed-refs": refs,
	})
}

// writeRepository does what `git init` would, without the cost of a process.
func (c *checkout) writeRepository(dir string, files map[string]string) (err error) {
	for _, name := range []string{"shallow", "info/attributes"} {
		users, err := os.ReadFile(filepath.Join(c.repo.CommonDir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		files[name] = string(users) + files[name]
	}
	files["objects/info/alternates"] = c.repo.Objects()
	if c.untrusted {
		files["info/attributes"] += noFilters
	} else if dir == c.gitDir {
		files["objects/info/alternates"] += "\n" + c.repo.DecodedObjects()
	}
	err = os.MkdirAll(filepath.Join(dir, "refs"), 0o755)
	for name, content := range files {
		if path := filepath.Join(dir, name); content != "" && err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.TrimSuffix(content, "\n")+"\n"), 0o644))
		}
	}
	return err
}
