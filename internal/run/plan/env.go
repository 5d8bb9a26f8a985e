package plan

import (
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
