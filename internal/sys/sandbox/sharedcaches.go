package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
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
	return sharedFolders(env), redirects
}

// sharedFolders lists the toolchain caches that exist for a user with this environment.
func sharedFolders(e environ.Env) []string {
	home := e["HOME"]
	goPath := append(filepath.SplitList(e["GOPATH"]), filepath.Join(home, "go"))[0]
	return existing(slices.Concat(
		[]string{e["GOCACHE"], e["GOMODCACHE"], e["npm_config_cache"], e["PIP_CACHE_DIR"], e["UV_CACHE_DIR"]},
		under(goPath, "pkg/mod", "pkg/sumdb"),
		under(cmp.Or(e["CARGO_HOME"], filepath.Join(home, ".cargo")), "registry", "git"),
		under(cmp.Or(e["GRADLE_USER_HOME"], filepath.Join(home, ".gradle")), "caches", "wrapper", "daemon", "native", ".tmp"),
		under(home, ".npm", ".m2/repository", ".local/share/pnpm/store", "Library/Caches/go-build", "Library/Caches/pip"),
		under(cmp.Or(e["XDG_CACHE_HOME"], filepath.Join(home, ".cache")), "go-build", "golangci-lint", "pip", "uv", "yarn", "pnpm"),
	))
}

// setting is the value of the cache's variable that moves it to place.
func (c cache) setting(env environ.Env, place string) string {
	if c.variable == "MAVEN_OPTS" {
		return env[c.variable] + " -Dmaven.repo.local=" + place
	}
	return place
}
