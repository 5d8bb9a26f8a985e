package engine

import (
	"context"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/build"
	"actiond/internal/sys/config"
	"actiond/internal/sys/git"
)

// UsePluginFolder adds the plugins folder of dir, where someone ran `actiond
// start`. No other request may do so: it would run code from any cloned repository in all others.
func (e *Engine) UsePluginFolder(dir string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.serviceDir = dir
}

// PluginFolders lists where plugins are looked for, in order.
func (e *Engine) PluginFolders() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	folders := []string{filepath.Join(filepath.Dir(build.Current().Program), "plugins"), filepath.Join(e.serviceDir, "plugins"), plugin.UserFolder(e.env["HOME"])}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}

func (e *Engine) machine(settings config.Config) plugin.Machine {
	m := plugin.Machine{Found: e.finder.Find(e.PluginFolders()), Config: settings, ConfigPath: e.ConfigPath()}
	e.mu.Lock()
	defer e.mu.Unlock()
	m.Dir = e.serviceDir
	return m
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
func (e *Engine) Inventory(ctx context.Context, dir string, inspect func(*git.Tree)) (Inventory, error) {
	settings, broken := e.settings()
	v := Inventory{Machine: e.machine(settings)}
	if dir == "" {
		if v.Set = v.For("", ""); broken != nil {
			v.Set.Problems = append(v.Set.Problems, broken.Error())
		}
		return v, nil
	}
	if !filepath.IsAbs(dir) {
		return v, fault.New(fault.Usage, "dir must be the absolute path of a folder in the repository, not %q", dir)
	}
	repo, err := e.library.Find(ctx, dir, e.callerEnv(nil))
	if err != nil {
		return v, err
	}
	defer repo.Close()
	v.Project = repo.Project()
	v.Set = v.For(v.Project, repo.Name())
	var request Request
	if repo.Root == "" {
		request.Rev = "HEAD"
	}
	snapshot, err := takeSnapshot(ctx, repo, request, nil)
	if err == nil {
		v.Suite, err = e.planner.Suite(ctx, repo, snapshot.Files(), v.Set)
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

// ForgetPlugins has the next request search the plugin folders anew.
func (e *Engine) ForgetPlugins() { e.finder.Forget() }
