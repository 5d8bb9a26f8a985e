// Package agent starts coding agents without a terminal: it finds the program,
// gives it an allow-listed environment and a home of its own, and reads its output.
package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/shell"
	"actiond/internal/usertext"
)

// Settings is the "agent" object of config.json. The zero value is OpenCode.
type Settings struct {
	Name    string `json:"name,omitempty"`    // opencode, claude, codex or gemini
	Command string `json:"command,omitempty"` // for sh -c, in place of a named agent
	Model   string `json:"model,omitempty"`
	// PassEnv names further variables for the agent. GitHub credentials are never passed.
	PassEnv []string `json:"passEnv,omitempty"`
	// AllowUnconfined lets an agent run on a system that has no sandbox.
	AllowUnconfined bool `json:"allowUnconfined,omitempty"`
}

// Choose returns the settings for another agent or command. A model belongs to the agent it was set for.
func (s Settings) Choose(name, command string) Settings {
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
}

// Find checks that the agent is installed and has a model.
func Find(settings Settings, caller environ.Env) (Agent, error) {
	a := Agent{Name: cmp.Or(settings.Name, openCode), Model: settings.Model, caller: WithoutCredentials(caller), passEnv: settings.PassEnv}
	if strings.TrimSpace(settings.Command) != "" {
		script, err := shell.Strict(settings.Command)
		if err != nil {
			return a, fault.New(fault.Usage, "the agent's command has a syntax error on %v", err)
		}
		a.Name, a.Program, a.command, a.preset = "command", "/bin/sh", script, anyAgent()
		return a, nil
	}
	var known bool
	if a.preset, known = presets()[a.Name]; !known {
		return a, fault.New(fault.Usage, "unknown agent %q; %s", a.Name, usertext.Suggest(a.Name, Names()))
	}
	if a.Name == openCode {
		return a, a.findOpenCode()
	}
	if a.Program, known = caller.LookPath(a.Name, ""); !known {
		return a, fault.New(fault.Usage, "the agent %s is not installed; install it with `%s`, or choose another", a.Name, a.preset.install)
	}
	return a, nil
}

// Names lists the agents that can be named.
func Names() []string { return slices.Sorted(maps.Keys(presets())) }

// Prepare fills the empty folder home, and returns the command line and the
// environment that run the agent in workspace. It reads its briefing from stdin.
func (a Agent) Prepare(workspace, home string) (argv []string, env environ.Env, err error) {
	env = a.caller.Standard().With(a.caller.Select(slices.Concat(a.preset.variables, a.passEnv)...)).With(a.preset.fixed)
	if err := a.furnish(home); err != nil {
		return nil, nil, err
	}
	for variable := range movedFolders() {
		delete(env, variable)
	}
	env["HOME"], env["PWD"] = home, workspace
	if a.command != "" {
		return []string{a.Program, "-c", a.command}, env, nil
	}
	argv = append([]string{a.Program}, a.preset.arguments(workspace)...)
	if a.Model != "" {
		argv = append(argv, "--model", a.Model)
	}
	if a.Name == openCode {
		err = a.configureOpenCode(env, home)
	}
	return argv, env, err
}

// Unwanted lists the paths of a tree from which the agent would load code as
// it starts. They are kept out of its workspace, and out of its patch.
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
