package fixer

import (
	"cmp"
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
	"actiond/internal/run/workspace"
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

// Preflight finds the sandbox, the agent and its model. Its error says what to install or set.
func Preflight(settings config.Agent, env environ.Env) (ready Readiness, err error) {
	ready.Agent, err = agent.Find(settings, env)
	var unconfined error
	if ready.Sandbox, unconfined = sandbox.Detect(); !ready.CanConfine(settings) {
		const advice = `to let an agent run with all your rights instead, put "agent": {"allowUnconfined": true} in config.json`
		return ready, fault.New(fault.Usage, "%v; %s", unconfined, advice)
	}
	return ready, err
}

// CanConfine reports whether code that nobody has reviewed may run here.
func (r Readiness) CanConfine(settings config.Agent) bool {
	return r.Sandbox.Method != "" || settings.AllowUnconfined
}

// closedPlaces is what the commands of a fix cannot read, with the exceptions.
// It is settled before an agent has run, so that nothing which one does can open a place.
type closedPlaces struct {
	homes   []string
	tools   []string // in those
	secrets []string // which are closed wherever they lie
	logins  []string // those of them that lead to registries of packages
}

func (f *fix) closePlaces() closedPlaces {
	known := ecosystem.Known()
	closed := closedPlaces{homes: sandbox.Homes(f.caller), secrets: f.secretPlaces()}
	closed.homes = slices.DeleteFunc(closed.homes, func(home string) bool { return inAny(home, f.checkouts()) })
	passed := f.plan.Used(f.caller)
	closed.tools = known.Sandbox.InHomes(passed, closed.homes)
	for _, manager := range known.Tools.Managers {
		closed.tools = append(closed.tools, passed.Place(manager))
	}
	for _, files := range append(slices.Clone(known.Tools.Settings), environ.Files{In: "~", Names: strings.Join(known.Tools.Pins, " ")}) {
		closed.tools = append(closed.tools, passed.Paths(files)...)
	}
	self, _ := os.Executable() // without it, no built-in's helper can run anyway
	named := append(slices.Clone(f.Agent.Readable), self)
	for _, c := range f.plan.Checks {
		if c.Plugin != nil {
			named = slices.Concat(named, c.Plugin.Argv, []string{c.Plugin.Dir})
		}
	}
	if f.SeenHere { // the user's own tree, which has just run with all their rights
		named, closed.logins = append(named, f.plan.Reaches...), known.Sandbox.RegistryLogins(f.caller)
	}
	closed.tools = append(closed.tools, closed.openable(f.caller, named)...)
	closed.tools = slices.DeleteFunc(closed.tools, func(path string) bool {
		return !filepath.IsAbs(path) || inAny(disk.Resolved(path), resolved(slices.Concat(closed.secrets, f.checkouts())))
	})
	return closed
}

// openable returns those of the paths that lie in a home folder, and are no more than a small part of it.
func (c closedPlaces) openable(env environ.Env, paths []string) (open []string) {
	for _, path := range paths {
		path = env.Place(strings.NewReplacer("{", "", "}", "").Replace(cmp.Or(path, "-")))
		if sandbox.IsOpenable(path, c.homes) && !inAny(disk.Resolved(path), resolved(c.secrets)) {
			open = append(open, path)
		}
	}
	return open
}

func (f *fix) usesLogins() bool { return len(f.closed.logins) > 0 && len(f.plan.Setups) > 0 }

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

// confine lets a bench's commands write their workspace, the private folder and the caches in cacheDir,
// which start from those in base.
func (f *fix) confine(ctx context.Context, b *bench, cacheDir, base string) error {
	places := ecosystem.Known().Sandbox
	caches, err := f.ready.Sandbox.PrivateCaches(ctx, places, f.caller, cacheDir, base)
	if err != nil {
		return err
	}
	temp := filepath.Join(b.private, "tmp")
	if err := os.MkdirAll(temp, 0o700); err != nil {
		return err
	}
	standIns, err := places.WithoutLogins(f.caller, b.private)
	if err != nil {
		return err
	}
	policy := sandbox.Policy{
		Temp: temp, Layers: caches.Layers, Writable: []string{b.private, caches.Writable},
		Hidden:   slices.Concat(f.closed.homes, f.closed.secrets, f.checkouts()),
		Scratch:  f.closed.homes, // some tools keep their temporary files there
		Readable: slices.Concat(f.closed.tools, caches.Readable),
	}
	b.Confine = f.confinement(b.Workspace, policy, caches.Env.With(standIns))
	if b.role == baselineRole && f.usesLogins() { // no agent's code has been near it
		b.ConfineSetups = f.confinement(b.Workspace, policy.Opening(f.closed.logins), caches.Env)
	}
	forAgent := policy.Opening(slices.Concat(f.closed.openable(f.caller, f.ready.Agent.Needs()), f.ready.Agent.CloudLogins()))
	b.confineAgent = f.confinement(b.Workspace, forAgent, caches.Env.With(standIns))
	return nil
}

func (f *fix) confinement(w *workspace.Workspace, policy sandbox.Policy, set environ.Env) runner.Confine {
	return func(root string, command proc.Command) (_ proc.Command, err error) {
		env := environ.Parse(command.Env).With(set).With(environ.Env{"TMPDIR": policy.Temp})
		for _, name := range ecosystem.Known().Variables.Unwritable {
			delete(env, name)
		}
		if f.ready.Sandbox.Method == "" {
			command.Env = env.List()
			return command, nil
		}
		own := policy
		own.Writable = append(slices.Clone(policy.Writable), root)
		if out := filepath.Clean(env[plugin.ArtifactVariable]); inAny(out, f.outputs) {
			own.Writable = append(own.Writable, out)
		}
		own.Readable = slices.Concat(policy.Readable, f.named(append([]string{command.Dir}, command.Argv...), env), w.Borrowed())
		command.Argv, command.Env, err = f.ready.Sandbox.Wrap(own, command.Argv, env.List())
		return command, err
	}
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/[^\s:;'"|&<>(),=]+`) })

// named returns the closed places that a command is plainly meant to read: what
// its words and variables name in /tmp, which is closed because other programs'
// sockets are there, and the scripts that its words name in the user's checkout.
func (f *fix) named(argv []string, env environ.Env) (paths []string) {
	words := strings.Join(append(slices.Clone(argv), f.ready.Agent.Installation()), " ")
	secrets, checkouts := resolved(f.closed.secrets), resolved(f.checkouts())
	for _, name := range absolutePath().FindAllString(strings.Join(append(env.List(), words), " "), -1) {
		path, err := filepath.EvalSymlinks(name)
		stamp := disk.StampOf(path)
		switch {
		case err != nil || !stamp.IsDir() && !stamp.IsRegular() || inAny(path, secrets):
		case inAny(path, checkouts):
			if strings.Contains(words, name) && (stamp.IsRegular() || filepath.Base(path) == "node_modules") {
				paths = append(paths, path)
			}
		case !strings.HasPrefix(path, "/tmp/") || inAny(path, resolved(f.closed.homes)):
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
