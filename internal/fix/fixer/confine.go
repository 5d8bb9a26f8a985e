package fixer

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/ecosystem"
	"actiond/internal/fix/agent"
	"actiond/internal/logs/redact"
	"actiond/internal/run/plugin"
	"actiond/internal/run/runner"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/sandbox"
)

// Readiness is what a fix would run with.
type Readiness struct {
	Agent   agent.Agent     `json:"agent"`
	Sandbox sandbox.Sandbox `json:"sandbox"` // without a Method when the user has allowed going without
}

// Preflight finds the agent, its model and the sandbox. Its error says what to install or set.
func Preflight(settings config.Agent, env environ.Env) (ready Readiness, err error) {
	if ready.Agent, err = agent.Find(settings, env); err != nil {
		return ready, err
	}
	if ready.Sandbox, err = sandbox.Detect(); err != nil && !settings.AllowUnconfined {
		return ready, fault.New(fault.Usage, `%v; to let an agent run with all your rights instead, put "agent": {"allowUnconfined": true} in config.json`, err)
	}
	return ready, nil
}

// secretPlaces lists what no command of a fix may read. The caller, the service and this process
// may each have an environment of its own, which leads to other secrets.
func (f *fix) secretPlaces() []string {
	state := string(f.host.Home)
	socket, _ := f.host.Home.Socket()                // without one there is nothing to hide
	settings, _ := filepath.Abs(f.host.ConfigPath()) // which was read by that path
	places := []string{state, home.InPlainSight(state), socket, settings, f.Repo.GitDir, f.Repo.CommonDir}
	for _, env := range []environ.Env{f.Env, f.host.Env(nil), environ.Parse(os.Environ())} {
		places = append(places, env[home.ConfigVariable], env[home.EnvFileVariable])
		places = append(places, ecosystem.Known().Sandbox.Credentials(env.List(), redact.HoldsSecret)...)
	}
	places = append(places, f.ready.Agent.UserFiles()...)
	slices.Sort(places)
	return slices.DeleteFunc(slices.Compact(places), func(path string) bool { return !filepath.IsAbs(path) })
}

// checkouts lists the user's working trees, whose ignored files often hold tokens.
func (f *fix) checkouts() []string {
	roots := []string{f.Repo.Root, f.Repo.Project()}
	// A checkout that holds the home folder holds the toolchains too.
	return slices.DeleteFunc(roots, func(root string) bool { return root == "" || disk.Within(f.caller["HOME"], root) })
}

// confinement returns the wrapper for commands that may write their workspace,
// the private folder and the caches in cacheDir, which start from those in base.
func (f *fix) confinement(ctx context.Context, b bench, cacheDir, base string) (runner.Confine, error) {
	caches, err := f.ready.Sandbox.PrivateCaches(ctx, ecosystem.Known().Sandbox, f.caller, cacheDir, base)
	if err != nil {
		return nil, err
	}
	temp := filepath.Join(b.private, "tmp")
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return nil, err
	}
	return func(root string, command proc.Command) (proc.Command, error) {
		env := environ.Parse(command.Env).With(caches.Env).With(environ.Env{"TMPDIR": temp})
		for _, name := range ecosystem.Known().Variables.Unwritable {
			delete(env, name)
		}
		if f.ready.Sandbox.Method == "" {
			command.Env = env.List()
			return command, nil
		}
		writable := []string{root, b.private, caches.Writable}
		out := filepath.Clean(env[plugin.ArtifactVariable])
		if inAny(out, f.outputs) {
			writable = append(writable, out)
		}
		var err error
		command.Argv, command.Env, err = f.ready.Sandbox.Wrap(sandbox.Policy{
			Temp: temp, Layers: caches.Layers, Writable: writable,
			Hidden:   slices.Concat(f.secrets, f.checkouts()),
			Readable: slices.Concat(f.named(append([]string{command.Dir}, command.Argv...), env), b.workspace.Borrowed(), caches.Readable),
		}, command.Argv, env.List())
		return command, err
	}, nil
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/[^\s:;'"|&<>(),=]+`) })

// named returns the closed places that a command is plainly meant to read: what
// its words and variables name in /tmp, which is closed because other programs'
// sockets are there, and the scripts that its words name in the user's checkout.
func (f *fix) named(argv []string, env environ.Env) (paths []string) {
	words := strings.Join(append(slices.Clone(argv), f.ready.Agent.Installation()), " ")
	secrets, checkouts := resolved(f.secrets), resolved(f.checkouts())
	for _, name := range absolutePath().FindAllString(strings.Join(append(env.List(), words, f.caller["HOME"]), " "), -1) {
		path, err := filepath.EvalSymlinks(name)
		stamp := disk.StampOf(path)
		switch {
		case err != nil || !stamp.IsDir() && !stamp.IsRegular() || inAny(path, secrets):
		case inAny(path, checkouts):
			if strings.Contains(words, name) && (stamp.IsRegular() || filepath.Base(path) == "node_modules") {
				paths = append(paths, path)
			}
		case !strings.HasPrefix(path, "/tmp/"):
		case stamp.IsRegular() && filepath.Dir(path) != "/tmp":
			paths = append(paths, filepath.Dir(path)) // a script needs its neighbours
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// resolved returns where those of the places lead that exist.
func resolved(places []string) (real []string) {
	for _, place := range places {
		if place, err := filepath.EvalSymlinks(place); err == nil {
			real = append(real, place)
		}
	}
	return real
}

func inAny(path string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return disk.Within(path, place) })
}
