package plan

import (
	"context"
	"runtime"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/toolchain"
	"actiond/internal/sys/world"
)

// keyVersion must rise when the engine judges the same definition differently.
const keyVersion = 3

// programStamps tells an edited plugin from a flaky one.
func programStamps(program *check.Plugin) (stamps []disk.Stamp) {
	if program == nil {
		return nil
	}
	for _, word := range program.Argv {
		stamps = append(stamps, disk.StampOf(disk.From(program.Dir, word)))
	}
	return stamps
}

func pick(keys map[string]string, names []string) (picked []string) {
	for _, name := range names {
		picked = append(picked, keys[name])
	}
	return picked
}

// keyer holds what the keys of one request share.
type keyer struct {
	finder       *toolchain.Finder
	repo         *git.Repo
	snapshot     git.Snapshot
	caller       environ.Env
	limits       world.Limits
	surroundings map[string]surrounding // by the variables that a command sets and asks for
	surveys      map[string]string      // digests of paths outside the tree
	unseen       []string               // those of them that could not be looked at
	included     Included
	history      string
	err          error
}

// surrounding is a command's environment, and the tools that it finds there.
type surrounding struct {
	env    environ.Env
	envKey string
	tools  *toolchain.Toolset
}

func (p *Planner) newKeyer(repo *git.Repo, snapshot git.Snapshot, caller environ.Env, limits world.Limits) *keyer {
	return &keyer{
		finder: p.finder, repo: repo, snapshot: snapshot, caller: caller, limits: limits,
		surroundings: map[string]surrounding{}, surveys: map[string]string{},
	}
}

func (k *keyer) surroundingOf(command check.Command) surrounding {
	variables := memo.Key(command.Env, command.PassEnv)
	if _, known := k.surroundings[variables]; !known {
		env := CheckEnv(command, k.caller)
		k.surroundings[variables] = surrounding{env, memo.Key(env, k.limits.ForKey(), world.Kind()), k.finder.Find(env)}
	}
	return k.surroundings[variables]
}

func (k *keyer) key(ctx context.Context, reach reach, command check.Command, definition ...any) string {
	around := k.surroundingOf(command)
	history := ""
	if reach.usesGit {
		if k.history == "" {
			var refs string
			refs, k.err = k.repo.Refs(ctx)
			k.history = memo.Key(k.snapshot.Commit.ID, k.snapshot.Tree, refs)
		}
		history = k.history
	}
	return memo.Key(keyVersion, runtime.GOOS, runtime.GOARCH, definition, reach.inputs, k.snapshot.View.Pointers,
		around.envKey, around.tools.Identify(ctx, reach.words), history, k.outsideOf(reach, command), k.included)
}

// base is the part of a key that no observer could show. A record describes one repository's workspaces.
func (k *keyer) base(reach reach, command check.Command, definition ...any) string {
	declared := ""
	if len(command.Inputs) > 0 {
		declared = reach.inputs
	}
	return memo.Key(keyVersion, runtime.GOOS, runtime.GOARCH, definition, declared, k.snapshot.View.Pointers,
		k.surroundingOf(command).envKey, k.repo.Dir(), k.included)
}

// Rekey returns the plan with keys that also cover this machine's platform and
// tools, for a worker that runs what another machine has planned.
func (p *Planner) Rekey(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, plan Plan, env environ.Env) (Plan, error) {
	facts, err := p.facts(ctx, repo, snapshot.Files(), plugin.Set{}, env)
	if err != nil {
		return Plan{}, err
	}
	plan.Limits = world.Current().Limits
	keyer := p.newKeyer(repo, snapshot, env, plan.Limits)
	plan.Setups, plan.Checks = slices.Clone(plan.Setups), slices.Clone(plan.Checks)
	setupKeys := map[string]string{}
	for i, setup := range plan.Setups {
		reach := facts.setups[setup.Name]
		plan.Setups[i].Key = keyer.key(ctx, reach, setup.Command, setup.Key)
		tools := keyer.surroundingOf(setup.Command).tools.IdentifyAnywhere(reach.words)
		plan.Setups[i].Shared = memo.Key(setup.Key, tools, keyer.outsideOf(reach, setup.Command))
		if !setup.OnlyTidies {
			setupKeys[setup.Name] = plan.Setups[i].Key
		}
	}
	for i, c := range plan.Checks {
		plan.Checks[i].Key = keyer.key(ctx, facts.checks[c.Name], c.Command, c.Key, pick(setupKeys, c.Setups))
		plan.Checks[i].Outside = keyer.outsideOf(facts.checks[c.Name], c.Command)
	}
	return plan, keyer.err
}
