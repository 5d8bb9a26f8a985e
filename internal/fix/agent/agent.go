// Package agent starts coding agents without a terminal: it finds the program,
// gives it an allow-listed environment and a home of its own, and reads its output.
package agent

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/shell"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Choose returns the settings for another agent or command. A model belongs to the agent it was set for.
func Choose(s config.Agent, name, command string) config.Agent {
	if name != cmp.Or(s.Name, openCode) {
		s.Model = ""
	}
	s.Name, s.Command = name, command
	return s
}

// Agent is an agent that is ready to run.
type Agent struct {
	Name    string `json:"name"` // "command" for the user's own
	Program string `json:"program"`
	Model   string `json:"model,omitempty"` // empty when the agent chooses

	command string
	preset  preset
	caller  environ.Env
	passEnv []string

	// From the user's settings for the agent.
	files       map[string][]byte // by their path in its home
	variables   environ.Env
	named       []string // further variables, which hold the provider's key
	secrets     []string
	cloudLogins []string
}

// Find checks that the agent is installed and has a model.
func Find(settings config.Agent, caller environ.Env) (Agent, error) {
	a := Agent{Name: cmp.Or(settings.Name, openCode), Model: settings.Model, caller: WithoutCredentials(caller), passEnv: settings.PassEnv}
	if strings.TrimSpace(settings.Command) != "" {
		script, err := shell.Strict(settings.Command)
		if err != nil {
			return a, fault.New(fault.Usage, "the agent's command has a syntax error on %v", err)
		}
		a.Name, a.Program, a.command, a.preset = "command", "/bin/sh", script, anyAgent()
		err = a.readSettings()
		return a, err
	}
	var known bool
	if a.preset, known = presets()[a.Name]; !known {
		return a, fault.New(fault.Usage, "unknown agent %q; %s", a.Name, usertext.Suggest(a.Name, Names()))
	}
	if err := a.readSettings(); err != nil {
		return a, err
	}
	if a.Name == openCode {
		err := a.findOpenCode()
		return a, err
	}
	if a.Program, known = caller.LookPath(a.Name, ""); !known {
		return a, fault.New(fault.Usage, "the agent %s is not installed; install it with `%s`, or choose another", a.Name, a.preset.install)
	}
	return a, nil
}

// Names lists the agents that can be named.
func Names() []string { return slices.Sorted(maps.Keys(presets())) }

// Prepare fills the empty folder home, takes what is Unwanted out of workspace, and returns the command line and
// the environment that run the agent there. It reads its briefing from stdin. forChecks is what the checks need.
func (a *Agent) Prepare(workspace, home string, forChecks environ.Env) (argv []string, env environ.Env, err error) {
	if err := a.readSettings(); err != nil { // an earlier round may have renewed the login
		return nil, nil, err
	}
	env = ecosystem.Standard(a.caller).With(forChecks)
	if a.command == "" {
		maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, a.preset.ownPrefix) })
	}
	env = env.With(a.variables).With(a.preset.fixed)
	for variable := range movedFolders() {
		delete(env, variable)
	}
	env["HOME"], env["PWD"] = home, workspace
	if err := errors.Join(a.furnish(home), a.clear(workspace)); err != nil {
		return nil, nil, err
	}
	if a.command != "" {
		return []string{a.Program, "-c", a.command}, env, nil
	}
	argv = append([]string{a.Program}, a.preset.arguments(workspace)...)
	if a.Model != "" {
		argv = append(argv, "--model", a.Model)
	}
	if a.Name == openCode {
		err = stopOpenCodeDownload(home)
	}
	return argv, env, err
}

func (a Agent) clear(workspace string) error {
	for _, name := range a.preset.unwanted {
		if err := disk.RemoveAll(filepath.Join(workspace, name)); err != nil {
			return err
		}
	}
	if a.preset.blank == "" {
		return nil
	}
	blank := filepath.Join(workspace, a.preset.blank)
	return errors.Join(os.MkdirAll(filepath.Dir(blank), 0o700), os.WriteFile(blank, nil, 0o600))
}

// Secrets lists the keys and tokens that the agent gets, from variables or from the user's files.
func (a Agent) Secrets() []string { return a.secrets }

// Unwanted lists the paths of a tree from which the agent would load code or
// settings as it starts. They are kept out of its workspace, and out of its patch.
func (a Agent) Unwanted() []string { return a.preset.unwanted }

// Installation is the folder that the agent's program is in.
func (a Agent) Installation() string {
	program, err := filepath.EvalSymlinks(a.Program)
	if err != nil {
		program = a.Program
	}
	if prefix, _, found := strings.Cut(program, "/node_modules/"); found {
		return prefix + "/node_modules"
	}
	return filepath.Dir(program)
}
