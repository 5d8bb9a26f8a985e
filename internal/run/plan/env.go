package plan

import (
	"maps"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Caller prepares a caller's environment for planning and running.
func Caller(env environ.Env, repo git.Location) environ.Env {
	caller := env.Detached()
	for _, checkout := range repo.Checkouts() {
		caller = caller.Relocated(checkout, ecosystem.Known().Variables.SearchPaths)
	}
	return caller
}

// CheckEnv is the environment of a check.
func CheckEnv(command check.Command, caller environ.Env) environ.Env {
	return ecosystem.Standard(caller).With(caller.Select(command.PassEnv...)).With(command.Env)
}

// SetupEnv is the environment of a set-up.
func SetupEnv(command check.Command, caller environ.Env) environ.Env {
	return ecosystem.Downloads(caller).With(CheckEnv(command, caller))
}

// Given names the caller's variables that a check and its set-ups get through pass_env, and that have a value.
func (p Plan) Given(c Check, caller environ.Env) []string {
	given := caller.Select(c.PassEnv...)
	for _, setup := range p.Setups {
		if slices.Contains(c.Setups, setup.Name) {
			given = given.With(caller.Select(setup.PassEnv...))
		}
	}
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	return slices.Sorted(maps.Keys(given))
}

// Used returns the part of the caller's environment that the plan passes on.
func (p Plan) Used(caller environ.Env) environ.Env {
	used := ecosystem.Standard(caller)
	for _, c := range p.Checks {
		used = used.With(caller.Select(c.PassEnv...))
	}
	for _, setup := range p.Setups {
		used = used.With(ecosystem.Downloads(caller)).With(caller.Select(setup.PassEnv...))
	}
	return used
}
