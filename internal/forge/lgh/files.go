// Package lgh reads the files and events of LGH, a local git server, and calls its API.
package lgh

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Install is where one user's LGH keeps its files. They need not exist.
type Install struct {
	Root     string `yaml:"-"`
	DataDir  string `yaml:"data_dir"`
	ReposDir string `yaml:"repos_dir"`
	Port     int    `yaml:"port"`
	Bind     string `yaml:"bind_address"`
}

// Find reads LGH's configuration. With an error it returns LGH's defaults.
func Find(env environ.Env) (Install, error) {
	install := Install{Root: filepath.Join(cmp.Or(env["HOME"], "/"), ".localgithub")}
	err := readYAML(filepath.Join(install.Root, "config.yaml"), &install)
	install.DataDir = cmp.Or(install.DataDir, install.Root)
	install.ReposDir = cmp.Or(install.ReposDir, filepath.Join(install.Root, "repos"))
	return install, err
}

func readYAML(path string, value any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = yaml.Unmarshal(content, value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// Socket is where a running LGH announces events.
func (i Install) Socket() string { return filepath.Join(i.DataDir, "lgh.sock") }

// EventLog is where LGH records them.
func (i Install) EventLog() string { return filepath.Join(i.DataDir, "events", "events.jsonl") }

// Locate returns the folder of a repository, given its name without ".git", and
// that of its working copy if LGH knows one. It asks the mappings first, then
// looks in LGH's own folder and in root, if given.
func (i Install) Locate(name, root string) (dir, source string, _ error) {
	var mappings struct {
		Repos []struct {
			Name   string
			Source string `yaml:"source_path"`
			Bare   string `yaml:"bare_path"`
		}
	}
	path := filepath.Join(i.Root, "mappings.yaml")
	unreadable := readYAML(path, &mappings)
	var candidates []string
	for _, repo := range mappings.Repos {
		if strings.TrimSuffix(repo.Name, ".git") == name {
			candidates = append(candidates, repo.Bare)
			source, _ = filepath.EvalSymlinks(repo.Source) // it may be gone
		}
	}
	for _, dir := range []string{i.ReposDir, root} {
		if dir != "" && filepath.IsLocal(name) {
			candidates = append(candidates, filepath.Join(dir, name+".git"), filepath.Join(dir, name))
		}
	}
	for _, dir := range candidates {
		// Git would take any other folder for a part of the repository above it.
		if disk.StampOf(filepath.Join(dir, "HEAD")).Exists() || disk.StampOf(filepath.Join(dir, ".git")).Exists() {
			return dir, source, nil
		}
	}
	return "", "", cmp.Or(unreadable, fmt.Errorf("unknown repository %.100q: %s leads to none of that name; register it with `lgh add`, or start actiond with --repo-root", name, path))
}
