package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
)

// LFS names the filter of Git LFS.
const LFS = "lfs"

// Setting is one line of git configuration.
type Setting struct{ Key, Value string }

// Settings is git's configuration of all scopes, as it applies to one working tree.
type Settings struct {
	List []Setting // a later line beats an earlier one

	sources        disk.Stamps // the files that it came from, or would have
	attributeFiles []string    // those outside the tree
	skipsSmudge    bool        // by the caller's environment
	key            string
}

// Settings returns the configuration. It asks git again only when one of its files has changed.
func (r *Repo) Settings(ctx context.Context) (*Settings, error) {
	key := r.GitDir
	for _, name := range []string{
		"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_LFS_SKIP_SMUDGE",
	} {
		key += "\x00" + r.caller[name]
	}
	settings, known := r.library.settings.Get(key)
	if known && settings.sources.Unchanged() {
		return settings, nil
	}
	settings, err := r.readSettings(ctx)
	if err == nil {
		r.library.settings.Add(key, settings)
	}
	return settings, err
}

func (r *Repo) readSettings(ctx context.Context) (*Settings, error) {
	home := r.caller["HOME"]
	userDir := filepath.Join(cmp.Or(r.caller["XDG_CONFIG_HOME"], filepath.Join(home, ".config")), "git")
	s := &Settings{skipsSmudge: r.caller["GIT_LFS_SKIP_SMUDGE"] != "", sources: disk.Stamps{}}
	s.sources.Watch(
		filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"), filepath.Join(userDir, "config"),
		cmp.Or(r.caller["GIT_CONFIG_GLOBAL"], filepath.Join(home, ".gitconfig")),
		cmp.Or(r.caller["GIT_CONFIG_SYSTEM"], "/etc/gitconfig"),
	)
	records, err := r.user.List(ctx, "config", "--list", "--show-origin", "-z")
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(records, 2) {
		key, value, hasValue := strings.Cut(pair[len(pair)-1], "\n")
		if !hasValue {
			value = "true"
		}
		s.List = append(s.List, Setting{key, value})
		s.sources.Watch(r.resolve(strings.TrimPrefix(pair[0], "file:")))
		if strings.HasPrefix(key, "includeif.onbranch:") {
			s.sources.Watch(filepath.Join(r.GitDir, "HEAD"))
		}
	}
	s.attributeFiles = []string{
		filepath.Join(r.CommonDir, "info", "attributes"), "/etc/gitattributes",
		r.resolve(cmp.Or(s.Get("core.attributesfile"), filepath.Join(userDir, "attributes"))),
	}
	s.sources.Watch(s.attributeFiles...)
	s.key = memo.Key(s.sources, s.skipsSmudge)
	return s, nil
}

// resolve makes a path of the configuration absolute.
func (r *Repo) resolve(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(r.caller["HOME"], rest)
	}
	return disk.From(r.user.dir, path)
}

// Get returns the value of a key, whose section and name are in lower case.
func (s *Settings) Get(key string) string {
	for _, setting := range slices.Backward(s.List) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

func (s *Settings) isOn(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.Get(key)))
}

// Filters names the filters that have a program.
func (s *Settings) Filters() (names []string) {
	for _, setting := range s.List {
		rest, isFilter := strings.CutPrefix(setting.Key, "filter.")
		name := rest[:max(0, strings.LastIndexByte(rest, '.'))]
		if isFilter && s.hasFilter(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Settings) hasFilter(name string) bool { return s.filterCommands(name) != "" }

func (s *Settings) filterCommands(name string) string {
	return s.Get("filter."+name+".process") + s.Get("filter."+name+".smudge") + s.Get("filter."+name+".clean")
}

// fillsPointers reports whether LFS turns every pointer into its content. A workspace
// then gets that content from LFS's own store, and ours needs no copy of it.
func (s *Settings) fillsPointers() bool {
	selective := s.Get("lfs.fetchinclude")+s.Get("lfs.fetchexclude") != ""
	return s.hasFilter(LFS) && !strings.Contains(s.filterCommands(LFS), "--skip") && !s.skipsSmudge && !selective
}

// IsPartialClone reports whether objects may be missing on purpose.
func (s *Settings) IsPartialClone() bool {
	return slices.ContainsFunc(s.List, func(setting Setting) bool {
		return strings.HasSuffix(setting.Key, ".promisor") || setting.Key == "extensions.partialclone"
	})
}

// readAll joins the files that can be read. Git too passes over an attributes file that cannot.
func readAll(paths []string) string {
	var all strings.Builder
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		all.Write(content)
	}
	return all.String()
}

// Advice continues the message of a checkout that failed.
func (s *Settings) Advice() string {
	if !s.IsPartialClone() {
		return ""
	}
	return "; this is a partial clone, which may lack files: check that commit out once, or run `git fetch --refetch --no-filter`"
}
