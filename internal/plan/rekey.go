package plan

import (
	"context"
	"slices"

	"actiond/internal/environ"
	"actiond/internal/git"
	"actiond/internal/plugin"
)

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
