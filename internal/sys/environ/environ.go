// Package environ decides which of the caller's variables a command gets.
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

// GoSalt starts a setting in GODEBUG that only keeps Go from reusing test results.
const GoSalt = "actiondrun="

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

// Append adds an item to a variable that is a list, unless it ends with that.
func (e Env) Append(name, separator, item string) {
	if !strings.HasSuffix(e[name], item) {
		e[name] = strings.TrimPrefix(e[name]+separator+item, separator)
	}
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
	detached := maps.Clone(e)
	for name := range e.Select(situational()...) {
		delete(detached, name)
	}
	if own, _, salted := strings.Cut(e["GODEBUG"], GoSalt); salted {
		detached["GODEBUG"] = strings.TrimSuffix(own, ",")
	}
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
func (e Env) Relocated(checkout string) Env {
	relocated := maps.Clone(e)
	if checkout == "" || checkout == "/" || checkout == e["HOME"] {
		return relocated // such a checkout holds the user's toolchains too
	}
	for name, list := range e.Select(searchPaths()...) {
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

// Standard returns the variables that every check gets.
func (e Env) Standard() Env { return e.Select(standard()...).With(Env{"CI": "true"}) }

// Downloads returns the further variables that set-up gets.
func (e Env) Downloads() Env { return e.Select(downloads()...) }

// LookPath finds a program on this environment's PATH. Relative entries are
// taken from dir, or passed over when dir is empty.
func (e Env) LookPath(name, dir string) (string, bool) {
	entries := filepath.SplitList(e["PATH"])
	if strings.Contains(name, "/") {
		entries = []string{""}
	}
	for _, entry := range entries {
		candidate := filepath.Join(entry, name)
		if !filepath.IsAbs(candidate) {
			candidate = filepath.Join(dir, candidate)
		}
		if filepath.IsAbs(candidate) && disk.StampOf(candidate).IsProgram() {
			return candidate, true
		}
	}
	return "", false
}
