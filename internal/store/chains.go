package store

import (
	"context"
	"time"

	"actiond/internal/core/chain"
	"actiond/internal/core/fault"
)

// SaveChain stores a chain, and gives a new one its id. Callers take turns.
func (t Tx) SaveChain(ctx context.Context, c chain.Chain) (id int64, err error) {
	if c.ID == 0 {
		ids, err := selectAll(ctx, t.Queries, func(id *int64) []any { return []any{id} }, `SELECT COALESCE(MAX(id), 0) + 1 FROM chains`)
		if err != nil {
			return 0, err
		}
		c.ID = ids[0]
	}
	_, err = t.exec(ctx, `INSERT INTO chains (id, repo, workflow, branch, state, updated_at, outline, detail) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, updated_at = excluded.updated_at, outline = excluded.outline, detail = excluded.detail`,
		c.ID, c.Repo, c.Workflow, c.Branch, string(c.State()), at(c.UpdatedAt), document{c.WithoutEvidence()}, document{c})
	return c.ID, err
}

// PruneChains leaves only the traces of ended chains.
func (t Tx) PruneChains(ctx context.Context, chains []chain.Chain) error {
	for _, c := range chains {
		if _, err := t.exec(ctx, `UPDATE chains SET pruned = 1, outline = $2, detail = '{}' WHERE id = $1`, c.ID, document{c.Trace()}); err != nil {
			return err
		}
	}
	return nil
}

func chainFields(c *chain.Chain) []any { return []any{document{c}} }

// Chain returns a chain with its evidence.
func (q Queries) Chain(ctx context.Context, id int64) (chain.Chain, error) {
	chains, err := selectAll(ctx, q, chainFields, `SELECT detail FROM chains WHERE id = $1 AND pruned = 0`, id)
	if err == nil && len(chains) == 0 {
		err = fault.New(fault.NotFound, "there is no chain %d; `actiond chains list` shows them", id)
	}
	if err != nil {
		return chain.Chain{}, err
	}
	return chains[0], nil
}

// ChainFilter selects chains. Every field is optional.
type ChainFilter struct {
	chain.Key
	State        chain.State
	Active       bool
	UpdatedSince time.Time
	Traces       bool // of pruned chains too
}

// Chains returns the matching chains by id, without their evidence.
func (q Queries) Chains(ctx context.Context, filter ChainFilter) ([]chain.Chain, error) {
	where := &conditions{}
	where.equal("repo", filter.Repo)
	where.equal("workflow", filter.Workflow)
	where.equal("branch", filter.Branch)
	where.equal("state", string(filter.State))
	if !filter.Traces {
		where.add("pruned = 0")
	}
	if filter.Active {
		where.add("state NOT IN ('done', 'exhausted')")
	}
	if !filter.UpdatedSince.IsZero() {
		where.add("updated_at >= ?", at(filter.UpdatedSince))
	}
	return selectAll(ctx, q, chainFields, `SELECT outline FROM chains`+where.String()+` ORDER BY id`, where.args...)
}

// ChainCounts counts the chains by state.
func (q Queries) ChainCounts(ctx context.Context) (map[string]int, error) {
	return selectMap[int](ctx, q, `SELECT state, COUNT(*) FROM chains WHERE pruned = 0 GROUP BY state`)
}

// ChainOverrides returns the settings that beat the environment.
func (q Queries) ChainOverrides(ctx context.Context) (map[string]string, error) {
	return selectMap[string](ctx, q, `SELECT name, value FROM chain_overrides WHERE value <> ''`)
}

// OverrideChainSetting stores an override. An empty one does not count.
func (t Tx) OverrideChainSetting(ctx context.Context, name, value string) error {
	_, err := t.exec(ctx, `INSERT INTO chain_overrides (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
	return err
}

func selectMap[V any](ctx context.Context, q Queries, query string) (map[string]V, error) {
	type pair struct {
		key   string
		value V
	}
	pairs, err := selectAll(ctx, q, func(p *pair) []any { return []any{&p.key, &p.value} }, query)
	all := map[string]V{}
	for _, p := range pairs {
		all[p.key] = p.value
	}
	return all, err
}
