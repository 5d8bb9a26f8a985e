package plan

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"actiond/internal/check"
	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/git"
	"actiond/internal/memo"
	"actiond/internal/plugin"
	"actiond/internal/toolchain"
)

// keyVersion must rise when the engine judges the same definition differently.
const keyVersion = 1

// programStamps tells an edited plugin from a flaky one.
func programStamps(program *check.Plugin) (stamps []disk.Stamp) {
	if program == nil {
		return nil
	}
	for _, word := range program.Argv {
		if !filepath.IsAbs(word) {
			word = filepath.Join(program.Dir, word)
		}
		stamps = append(stamps, disk.StampOf(word))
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
	catalog  *toolchain.Catalog
	repo     *git.Repo
	snapshot git.Snapshot
	surveys  map[string]*toolchain.Survey
	history  string
	err      error
}

func (p *Planner) newKeyer(repo *git.Repo, snapshot git.Snapshot) *keyer {
	return &keyer{catalog: p.catalog, repo: repo, snapshot: snapshot, surveys: map[string]*toolchain.Survey{}}
}

func (k *keyer) key(ctx context.Context, reach reach, env environ.Env, definition ...any) string {
	envKey := memo.Key(env)
	if k.surveys[envKey] == nil {
		k.surveys[envKey] = k.catalog.Survey(env)
	}
	history := ""
	if reach.usesGit {
		if k.history == "" {
			var refs string
			refs, k.err = k.repo.Refs(ctx)
			k.history = memo.Key(k.snapshot.Commit.ID, k.snapshot.Tree, refs)
		}
		history = k.history
	}
	return memo.Key(keyVersion, runtime.GOOS, runtime.GOARCH, definition, reach.inputs, envKey, k.surveys[envKey].Identify(ctx, reach.words), history)
}

// Rekey returns the plan with keys that also cover this machine's platform and
// tools, for a worker that runs what another machine has planned.
func (p *Planner) Rekey(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, plan Plan, env environ.Env) (Plan, error) {
	facts, err := p.facts(ctx, repo, snapshot.Tree, plugin.Set{})
	if err != nil {
		return Plan{}, err
	}
	keyer := p.newKeyer(repo, snapshot)
	plan.Setups, plan.Checks = slices.Clone(plan.Setups), slices.Clone(plan.Checks)
	setupKeys := map[string]string{}
	for i, setup := range plan.Setups {
		plan.Setups[i].Key = keyer.key(ctx, facts.setups[setup.Name], CheckEnv(setup.Command, env), setup.Key)
		setupKeys[setup.Name] = plan.Setups[i].Key
	}
	for i, c := range plan.Checks {
		plan.Checks[i].Key = keyer.key(ctx, facts.checks[c.Name], CheckEnv(c.Command, env), c.Key, pick(setupKeys, c.Setups))
	}
	return plan, keyer.err
}
