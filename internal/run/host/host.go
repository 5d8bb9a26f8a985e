// Package host is what this machine brings to a run: settings, an environment, plugins and open repositories.
package host

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/build"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// Host is safe for concurrent use.
type Host struct {
	Home    home.Dir
	Library *git.Library
	Planner *plan.Planner
	Finder  plugin.Finder

	mu         sync.Mutex
	env        environ.Env // for requests without a caller
	serviceDir string
}

// New returns the host whose state lies in dir.
func New(dir home.Dir) *Host {
	return &Host{
		Home: dir, Library: git.NewLibrary(dir.Repos()), Planner: plan.NewPlanner(), env: environ.Parse(os.Environ()),
	}
}

// Serve takes the environment and the plugins folder of where someone ran `actiond start`.
// No other request may add such a folder: it would run code from any cloned repository in all others.
func (h *Host) Serve(dir string, env []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.serviceDir, h.env = dir, environ.Parse(env)
}

// Env returns a caller's environment or, if that is empty, the one for requests without a caller.
func (h *Host) Env(caller []string) environ.Env {
	if len(caller) > 0 {
		return environ.Parse(caller)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.env
}

// ConfigPath returns the file of settings.
func (h *Host) ConfigPath() string { return config.Path(h.Home, h.Env(nil)) }

// Settings reads config.json anew, so that an edit needs no restart.
func (h *Host) Settings() (config.Config, error) { return config.Load(h.ConfigPath()) }

// Plugins returns what is installed, under these settings.
func (h *Host) Plugins(settings config.Config) plugin.Machine {
	h.mu.Lock()
	dir, user := h.serviceDir, plugin.UserFolder(h.env["HOME"])
	h.mu.Unlock()
	beside := filepath.Join(filepath.Dir(build.Current().Program), "plugins")
	folders := []string{beside, filepath.Join(dir, "plugins"), user}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
	return plugin.Machine{Found: h.Finder.Find(folders), Config: settings, ConfigPath: h.ConfigPath(), Dir: dir}
}

// Find opens the repository that a request names by one of its folders.
func (h *Host) Find(ctx context.Context, dir string, env environ.Env) (*git.Repo, error) {
	if !filepath.IsAbs(dir) {
		return nil, fault.New(fault.Usage, "dir must be the absolute path of a folder in the repository, not %q", dir)
	}
	return h.Library.Find(ctx, dir, env)
}

// Snapshot stores the working tree around dir.
func (h *Host) Snapshot(ctx context.Context, dir string, env environ.Env) (git.Location, git.Snapshot, error) {
	repo, err := h.Find(ctx, dir, env)
	if err != nil {
		return git.Location{}, git.Snapshot{}, err
	}
	defer repo.Close()
	defer repo.Hold()()
	snapshot, err := repo.Snapshot(ctx)
	return repo.Location, snapshot, err
}

// Inventory is all that could run on this machine, as one project sees it or as none does.
type Inventory struct {
	plugin.Machine
	Set     plugin.Set
	Project string
	Suite   check.Suite
}

// Inventory describes the project in dir, or none. inspect may look at its tree.
// It goes on without a broken config.json, which is then among the set's problems.
func (h *Host) Inventory(ctx context.Context, dir string, inspect func(*git.Tree)) (Inventory, error) {
	settings, broken := h.Settings()
	v := Inventory{Machine: h.Plugins(settings)}
	if dir == "" {
		v.Set = v.For("", "")
		if broken != nil {
			v.Set.Problems = append(v.Set.Problems, broken.Error())
		}
		return v, nil
	}
	repo, err := h.Find(ctx, dir, h.Env(nil))
	if err != nil {
		return v, err
	}
	defer repo.Close()
	v.Project = repo.Project()
	v.Set = v.For(v.Project, repo.Name())
	var snapshot git.Snapshot
	if repo.Root == "" {
		snapshot, err = repo.Resolve(ctx, "HEAD")
	} else {
		snapshot, err = repo.Snapshot(ctx)
	}
	if err == nil {
		v.Suite, err = h.Planner.Suite(ctx, repo, snapshot.Files(), v.Set, h.Env(nil))
	}
	if err != nil || inspect == nil {
		return v, err
	}
	tree, err := repo.Tree(ctx, snapshot.Files())
	if err == nil {
		inspect(tree)
	}
	return v, err
}
