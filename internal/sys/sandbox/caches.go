package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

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

// cache is where one tool keeps what it has built or downloaded.
type cache struct{ program, variable, path string }

// PrivateCaches prepares a set in dir, keeping what an earlier use left there.
// It starts from the set in base, if that is named, and never writes to it. Where
// the system has overlay mounts it starts from the user's caches too.
func (s Sandbox) PrivateCaches(ctx context.Context, env environ.Env, dir, base string) (CacheSet, error) {
	set := CacheSet{Env: environ.Env{}, Writable: filepath.Join(dir, "own")}
	if own := filepath.Join(base, "own"); base != "" && disk.StampOf(own).IsDir() {
		if err := os.CopyFS(set.Writable, os.DirFS(own)); err != nil {
			return set, err
		}
	}
	if err := os.MkdirAll(set.Writable, 0o700); err != nil {
		return set, err
	}
	env = goSettings(env).With(env)
	caches := userCaches(env)
	if s.layers {
		layers, err := layOver(caches, dir, base)
		if err != nil {
			return set, err
		}
		if len(layers) > 0 && s.canRun(ctx, Policy{Temp: set.Writable, Layers: layers}) {
			set.Layers = layers
		}
	}
	for _, c := range caches {
		place := c.path
		if !covers(set.Layers, resolved(c.path)) {
			place = filepath.Join(set.Writable, c.variable)
			if c.variable == "GOMODCACHE" { // the user's downloads serve as a proxy, so the network is not needed
				set.Env["GOPROXY"] = "file://" + filepath.Join(c.path, "cache/download") + "," + goProxy(ctx, env)
			}
			if c.variable == "GOCACHE" && disk.StampOf(c.path).IsDir() {
				if err := set.readThroughGoCache(dir, place, c.path); err != nil {
					return set, err
				}
			}
		}
		set.Env[c.variable] = c.setting(env, place)
	}
	return set, nil
}

// userCaches lists the caches of the tools that are installed, outer folders first.
func userCaches(env environ.Env) []cache {
	home := env["HOME"]
	general := cmp.Or(env["XDG_CACHE_HOME"], filepath.Join(home, ".cache"))
	native := general
	if runtime.GOOS == "darwin" {
		native = filepath.Join(home, "Library/Caches")
	}
	goPath := append(filepath.SplitList(env["GOPATH"]), filepath.Join(home, "go"))[0]
	caches := []cache{
		{"", "XDG_CACHE_HOME", general},
		{"go", "GOPATH", goPath},
		{"go", "GOMODCACHE", filepath.Join(goPath, "pkg/mod")},
		{"go", "GOCACHE", filepath.Join(native, "go-build")},
		{"golangci-lint", "GOLANGCI_LINT_CACHE", filepath.Join(native, "golangci-lint")},
		{"npm", "npm_config_cache", filepath.Join(home, ".npm")},
		{"pnpm", "npm_config_store_dir", filepath.Join(home, ".local/share/pnpm/store")},
		{"yarn", "YARN_GLOBAL_FOLDER", filepath.Join(home, ".yarn/berry")},
		{"python3", "PIP_CACHE_DIR", filepath.Join(native, "pip")},
		{"uv", "UV_CACHE_DIR", filepath.Join(general, "uv")},
		{"cargo", "CARGO_HOME", filepath.Join(home, ".cargo")},
		{"java", "GRADLE_USER_HOME", filepath.Join(home, ".gradle")},
		{"java", "MAVEN_OPTS", filepath.Join(home, ".m2/repository")},
	}
	for i, c := range caches {
		if filepath.IsAbs(env[c.variable]) && c.variable != "GOPATH" {
			caches[i].path = env[c.variable]
		}
	}
	return slices.DeleteFunc(caches, func(c cache) bool {
		_, installed := env.LookPath(c.program, "")
		return c.program != "" && !installed || !filepath.IsAbs(c.path)
	})
}

// goSettings returns what `go env -w` has stored.
func goSettings(env environ.Env) environ.Env {
	config := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(env["HOME"], "Library/Application Support")
	}
	content, _ := os.ReadFile(cmp.Or(env["GOENV"], filepath.Join(config, "go/env"))) // most users have none
	return environ.Parse(strings.Split(string(content), "\n"))
}

// goProxy asks Go, whose default depends on how it was packaged.
func goProxy(ctx context.Context, env environ.Env) string {
	program, _ := env.LookPath("go", "") // its caches are listed only where it is installed
	cmd := exec.CommandContext(ctx, program, "env", "GOPROXY")
	cmd.Dir, cmd.Env = "/", env.List()
	proxy, _ := cmd.Output() // the checks report a broken Go
	return cmp.Or(strings.TrimSpace(string(proxy)), "off")
}

func layOver(caches []cache, dir, base string) (layers []Layer, err error) {
	for _, c := range caches {
		path := resolved(c.path)
		if !disk.StampOf(path).IsDir() || covers(layers, path) || disk.Within(resolved(dir), path) {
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

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// canRun really tries: overlays need a recent bubblewrap, and not every file system takes them.
func (s Sandbox) canRun(ctx context.Context, policy Policy) bool {
	argv, _, err := s.Wrap(policy, []string{"/bin/sh", "-c", ":"}, nil)
	return err == nil && exec.CommandContext(ctx, argv[0], argv[1:]...).Run() == nil
}
