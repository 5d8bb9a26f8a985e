package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Layer shows a command one of the user's folders, and keeps its writes elsewhere.
type Layer struct{ path, base, upper, work string }

// CacheSet is a set of toolchain caches that a command can write without changing
// the user's. Only one command may use it at a time.
type CacheSet struct {
	Env      environ.Env // sends the tools there
	Writable string
	Readable []string
	Layers   []Layer
}

// Cache is where one tool keeps what it has built or downloaded.
type Cache struct {
	Program  string // it counts only where this is installed
	Variable string // moves it
	Option   string // if set, the variable holds options, and this one takes the place
	Default  string // where it is without the variable; see [environ.Env.Place]
	// Borrow lets a private cache draw on the user's, which cannot be laid below it.
	Borrow func(ctx context.Context, env environ.Env, set *CacheSet, private, users string) error

	path string
}

// PrivateCaches prepares a set in dir, keeping what an earlier use left there.
// It starts from the set in base, if that is named, and never writes to it. Where
// the system has overlay mounts it starts from the user's caches too.
func (s Sandbox) PrivateCaches(
	ctx context.Context, places Places, env environ.Env, dir, base string,
) (CacheSet, error) {
	set := CacheSet{Env: environ.Env{}, Writable: filepath.Join(dir, "own")}
	if own := filepath.Join(base, "own"); base != "" && disk.StampOf(own).IsDir() {
		if err := os.CopyFS(set.Writable, os.DirFS(own)); err != nil {
			return set, err
		}
	}
	if err := os.MkdirAll(set.Writable, 0o700); err != nil {
		return set, err
	}
	env = places.withStored(env)
	caches := places.userCaches(env)
	if s.mounts {
		layers, err := layOver(caches, dir, base)
		if err != nil {
			return set, err
		}
		if len(layers) > 0 && s.canRun(ctx, Policy{Temp: set.Writable, Layers: layers}) {
			set.Layers = layers
		}
	}
	for _, c := range caches {
		place := disk.Resolved(c.path) // a link to it may lie in a hidden folder
		if !covers(set.Layers, place) {
			place = filepath.Join(set.Writable, c.Variable)
			if c.Borrow != nil {
				if err := c.Borrow(ctx, env, &set, place, c.path); err != nil {
					return set, err
				}
			}
		}
		set.Env[c.Variable] = c.setting(env, place)
	}
	return set, nil
}

// userCaches lists the caches of the tools that are installed, outer folders first.
func (p Places) userCaches(env environ.Env) (caches []Cache) {
	for _, c := range append([]Cache{{Variable: "XDG_CACHE_HOME", Default: "~/.cache"}}, p.Caches...) {
		_, installed := env.LookPath(c.Program, "")
		c.path = env.Place("$" + c.Variable + "|" + c.Default)
		if c.path != "" && (installed || c.Program == "") {
			caches = append(caches, c)
		}
	}
	return caches
}

func layOver(caches []Cache, dir, base string) (layers []Layer, err error) {
	for _, c := range caches {
		path := disk.Resolved(c.path)
		if !disk.StampOf(path).IsDir() || covers(layers, path) || disk.Within(disk.Resolved(dir), path) {
			continue
		}
		name := memo.Key(path)[:12]
		layer := Layer{path: path, upper: filepath.Join(dir, "upper", name), work: filepath.Join(dir, "work", name)}
		if below := filepath.Join(base, "upper", name); base != "" && disk.StampOf(below).IsDir() {
			layer.base = below
		}
		err = errors.Join(err, os.MkdirAll(layer.upper, 0o700), os.MkdirAll(layer.work, 0o700))
		layers = append(layers, layer)
	}
	return layers, err
}

func covers(layers []Layer, path string) bool {
	return slices.ContainsFunc(layers, func(layer Layer) bool { return disk.Within(path, layer.path) })
}

// canRun really tries: overlays need a recent bubblewrap, and not every file system takes them.
func (s Sandbox) canRun(ctx context.Context, policy Policy) bool {
	argv, _, err := s.Wrap(policy, []string{"/bin/sh", "-c", ":"}, nil)
	return err == nil && exec.CommandContext(ctx, argv[0], argv[1:]...).Run() == nil
}

// SharedCaches is for the user's own commands. It returns the user's caches, for
// [Policy.Writable], and variables that send the tools which have none yet to
// dir, since a confined command could not create one.
func (p Places) SharedCaches(env environ.Env, dir string) (writable []string, redirects environ.Env) {
	env, redirects = p.withStored(env), environ.Env{}
	for _, c := range p.userCaches(env) {
		if !disk.StampOf(c.path).IsDir() {
			redirects[c.Variable] = c.setting(env, filepath.Join(dir, c.Variable))
		}
	}
	for _, files := range p.Shared {
		writable = append(writable, env.Paths(files)...)
	}
	return existing(writable), redirects
}

// setting is the value of the cache's variable that moves it to place.
func (c Cache) setting(env environ.Env, place string) string {
	if c.Option != "" {
		return env[c.Variable] + " " + c.Option + place
	}
	return place
}
