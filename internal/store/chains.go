package store

import (
	"context"
	"time"

	"actiond/internal/core/fault"
)

// Chain is the healing of one workflow on one branch. Only its owner reads the documents.
type Chain struct {
	ID                            int64
	Repo, Workflow, Branch, State string
	UpdatedAt                     time.Time
	Outline, Detail               any // without its evidence, and with it
}

// NextChainID returns the id for a new chain. Callers take turns.
func (t Tx) NextChainID(ctx context.Context) (id int64, err error) {
	err = t.selectInto(ctx, column(&id), `SELECT COALESCE(MAX(id), 0) + 1 FROM chains`)
	return id, err
}

// PutChain stores a chain, new or not.
func (t Tx) PutChain(ctx context.Context, c Chain) error {
	return t.exec(ctx, `INSERT INTO chains (id, repo, workflow, branch, state, updated_at, outline, detail)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, updated_at = excluded.updated_at, outline = excluded.outline, detail = excluded.detail`,
		c.ID, c.Repo, c.Workflow, c.Branch, c.State, at(c.UpdatedAt), document{c.Outline}, document{c.Detail})
}

// PruneChain leaves only the trace of an ended chain.
func (t Tx) PruneChain(ctx context.Context, id int64, trace any) error {
	return t.exec(ctx, `UPDATE chains SET pruned = 1, outline = $2, detail = '{}' WHERE id = $1`, id, document{trace})
}

// ChainDetail reads a chain with its evidence into detail.
func (q Queries) ChainDetail(ctx context.Context, id int64, detail any) error {
	rows, err := selectAll(ctx, q, func(*struct{}) []any { return []any{document{detail}} },
		`SELECT detail FROM chains WHERE id = $1 AND pruned = 0`, id)
	if err == nil && len(rows) == 0 {
		err = fault.New(fault.NotFound, "there is no chain %d; `actiond chains list` shows them", id)
	}
	return err
}

// ChainFilter selects chains. Every field is optional.
type ChainFilter struct {
	Repo, Workflow, Branch, State string
	Active                        bool
	UpdatedSince                  time.Time
	Traces                        bool // of pruned chains too
}

// Chains returns the outlines of the matching chains, by id.
func Chains[T any](ctx context.Context, q Queries, filter ChainFilter) ([]T, error) {
	where := &conditions{}
	where.equal("repo", filter.Repo)
	where.equal("workflow", filter.Workflow)
	where.equal("branch", filter.Branch)
	where.equal("state", filter.State)
	if !filter.Traces {
		where.add("pruned = 0")
	}
	if filter.Active {
		where.add("state NOT IN ('done', 'exhausted')")
	}
	if !filter.UpdatedSince.IsZero() {
		where.add("updated_at >= ?", at(filter.UpdatedSince))
	}
	return selectAll(ctx, q, documentColumn[T],
		`SELECT outline FROM chains`+where.String()+` ORDER BY id`, where.args...)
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
	return t.exec(ctx, `INSERT INTO chain_overrides (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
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
