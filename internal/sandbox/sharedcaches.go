package sandbox

import (
	"path/filepath"

	"actiond/internal/disk"
	"actiond/internal/environ"
)

// SharedCaches is for the user's own commands. It returns the user's caches, for
// [Policy.Writable], and variables that send the tools which have none yet to
// dir, since a confined command could not create one.
func SharedCaches(env environ.Env, dir string) (writable []string, redirects environ.Env) {
	env, redirects = goSettings(env).With(env), environ.Env{}
	for _, c := range userCaches(env) {
		if !disk.StampOf(c.path).IsDir() {
			redirects[c.variable] = c.setting(env, filepath.Join(dir, c.variable))
		}
	}
	return Caches(env.List()), redirects
}

// setting is the value of the cache's variable that moves it to place.
func (c cache) setting(env environ.Env, place string) string {
	if c.variable == "MAVEN_OPTS" {
		return env[c.variable] + " -Dmaven.repo.local=" + place
	}
	return place
}
