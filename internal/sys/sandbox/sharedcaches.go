package sandbox

import (
	"path/filepath"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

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
