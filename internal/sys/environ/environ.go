// Package environ holds the variables of a caller or a command.
package environ

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
)

// JobVariable holds the id of the job that a process belongs to. It lets a
// check call actiond without waiting for its own slot.
const JobVariable = "ACTIOND_JOB_ID"

// workspaceMark stands for the workspace's path until one is chosen, so that
// cache keys do not depend on any folder.
const workspaceMark = "${ACTIOND_WORKSPACE}"

// Env maps variable names to values.
type Env map[string]string

// Parse reads NAME=value entries.
func Parse(entries []string) Env {
	env := make(Env, len(entries))
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// List returns sorted NAME=value entries. It is never nil, which to os/exec
// would mean our own environment.
func (e Env) List() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// With returns a copy with the given variables set.
func (e Env) With(more map[string]string) Env {
	merged := make(Env, len(e)+len(more))
	maps.Copy(merged, e)
	maps.Copy(merged, more)
	return merged
}

// Without returns a copy that lacks the variables of drop, whatever their values.
func (e Env) Without(drop Env) Env {
	rest := e.With(nil)
	for name := range drop {
		delete(rest, name)
	}
	return rest
}

// Append adds an item to a variable that is a list, unless it ends with that.
func (e Env) Append(name, separator, item string) {
	if !strings.HasSuffix(e[name], item) {
		e[name] = strings.TrimPrefix(e[name]+separator+item, separator)
	}
}

// Prepend puts a folder first in a search path.
func (e Env) Prepend(name, dir string) {
	e[name] = strings.TrimSuffix(dir+string(filepath.ListSeparator)+e[name], string(filepath.ListSeparator))
}

// Select returns the variables whose names match one of the globs.
func (e Env) Select(globs ...string) Env {
	selected := Env{}
	for _, glob := range globs {
		literal := strings.IndexAny(glob, `*?[\`)
		if literal < 0 {
			if value, ok := e[glob]; ok {
				selected[glob] = value
			}
			continue
		}
		for name, value := range e {
			if !strings.HasPrefix(name, glob[:literal]) {
				continue
			}
			if ok, _ := path.Match(glob, name); ok {
				selected[name] = value
			}
		}
	}
	return selected
}

// Detached drops what ties the environment to one repository, shell or hook.
// With GIT_DIR left in, a test's `git init` would rewrite the user's repository.
func (e Env) Detached() Env {
	detached := e.Without(e.Select(situational()...))
	if list, ok := detached["PATH"]; ok {
		var dirs []string
		for _, dir := range filepath.SplitList(list) {
			addedByGit := dir == e["GIT_EXEC_PATH"] || filepath.Base(dir) == "git-core"
			if dir != "" && !addedByGit && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
		detached["PATH"] = strings.Join(dirs, string(filepath.ListSeparator))
	}
	return detached
}

// Relocated points search paths that lead into the user's checkout at the
// workspace instead. Left alone they would let the user's good source stand in
// for the broken tree under test.
func (e Env) Relocated(checkout string, searchPaths []string) Env {
	relocated := maps.Clone(e)
	if checkout == "" || checkout == "/" || checkout == e["HOME"] {
		return relocated // such a checkout holds the user's toolchains too
	}
	for name, list := range e.Select(searchPaths...) {
		entries := filepath.SplitList(list)
		for i, entry := range entries {
			if real, err := filepath.EvalSymlinks(entry); err == nil && filepath.IsAbs(real) && !strings.HasPrefix(entry, checkout+"/") {
				entry = real
			}
			if rest, ok := strings.CutPrefix(entry+"/", checkout+"/"); ok {
				entries[i] = path.Join(workspaceMark, rest)
			}
		}
		relocated[name] = strings.Join(entries, string(filepath.ListSeparator))
	}
	return relocated
}

// In completes Relocated once the workspace is known.
func (e Env) In(workspace string) Env {
	placed := make(Env, len(e))
	for name, value := range e {
		placed[name] = strings.ReplaceAll(value, workspaceMark, workspace)
	}
	return placed
}

// LookPath finds a program on this environment's PATH. Relative entries are
// taken from dir, or passed over when dir is empty.
func (e Env) LookPath(name, dir string) (string, bool) {
	entries := filepath.SplitList(e["PATH"])
	if strings.Contains(name, "/") {
		entries = []string{""}
	}
	for _, entry := range entries {
		candidate := disk.From(dir, filepath.Join(entry, name))
		if filepath.IsAbs(candidate) && disk.StampOf(candidate).IsProgram() {
			return candidate, true
		}
	}
	return "", false
}

// situational starts with the output of `git rev-parse --local-env-vars`.
func situational() []string {
	return strings.Fields(`
		GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG GIT_CONFIG_PARAMETERS GIT_OBJECT_DIRECTORY GIT_DIR GIT_WORK_TREE
		GIT_IMPLICIT_WORK_TREE GIT_GRAFT_FILE GIT_INDEX_FILE GIT_NO_REPLACE_OBJECTS GIT_REPLACE_REF_BASE GIT_PREFIX
		GIT_INTERNAL_SUPER_PREFIX GIT_SHALLOW_FILE GIT_COMMON_DIR GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_*
		GIT_NAMESPACE GIT_QUARANTINE_PATH GIT_EXEC_PATH GIT_REFLOG_ACTION GIT_PUSH_OPTION_* GIT_TRACE*
		PWD OLDPWD SHLVL _ ` + JobVariable)
}
