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

	"actiond/internal/disk"
)

const unbornHead = "ref: refs/heads/main"

// configure carries over the settings that decide how files are written.
// Remotes stay behind, so that no check can push to the user's by accident.
func (c *checkout) configure(ctx context.Context) error {
	settings, err := c.repo.Settings(ctx)
	if err != nil {
		return err
	}
	var config strings.Builder
	set := func(key, value string) {
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
		section, rest, _ := strings.Cut(key, ".")
		if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
			section, rest = section+` "`+quote(rest[:dot])+`"`, rest[dot+1:]
		}
		fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, rest, quote(value))
	}
	if c.repo.ObjectFormat == "sha1" {
		set("core.repositoryformatversion", "0")
	} else {
		set("core.repositoryformatversion", "1")
		set("extensions.objectformat", c.repo.ObjectFormat)
	}
	set("core.filemode", "true")
	set("gc.auto", "0")
	set("maintenance.auto", "false")
	set("lfs.storage", filepath.Join(c.repo.CommonDir, "lfs"))
	for _, setting := range settings {
		if strings.HasPrefix(setting.Key, "filter.") || slices.Contains([]string{"core.autocrlf", "core.eol", "lfs.storage"}, setting.Key) {
			set(setting.Key, setting.Value)
		}
		if strings.HasSuffix(setting.Key, ".promisor") {
			c.advice = "; this is a partial clone, which may lack files: run `git sparse-checkout disable` or `git fetch --refetch --no-filter`"
		}
	}
	c.config = config.String()
	return nil
}

// writeOwnRepository needs no refs: it is only ever asked about a tree.
func (c *checkout) writeOwnRepository() error {
	if disk.StampOf(filepath.Join(c.gitDir, "index")).Exists() {
		if err := os.Remove(filepath.Join(c.gitDir, "index.lock")); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	// Without an index git would not know which files to delete.
	if entries, _ := os.ReadDir(c.root); len(entries) > 0 {
		return errors.New("the workspace has lost its index")
	}
	return c.writeRepository(c.gitDir, map[string]string{"HEAD": unbornHead})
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
	return c.writeRepository(dir, map[string]string{"HEAD": cmp.Or(c.snapshot.Commit.ID, unbornHead), "packed-refs": refs})
}

// writeRepository does what `git init` would, without the cost of a process.
func (c *checkout) writeRepository(dir string, files map[string]string) (err error) {
	files["config"] = c.config
	files["objects/info/alternates"] = c.repo.Objects()
	for _, name := range []string{"shallow", "info/attributes"} {
		if files[name], err = c.borrowed(name); err != nil {
			return err
		}
	}
	if c.untrusted {
		files["info/attributes"] += noFilters
	}
	err = os.MkdirAll(filepath.Join(dir, "refs"), 0o755)
	for name, content := range files {
		if path := filepath.Join(dir, name); content != "" && err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.TrimSuffix(content, "\n")+"\n"), 0o644))
		}
	}
	return err
}
