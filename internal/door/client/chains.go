package client

import (
	"context"
	"fmt"
	"net/http"

	"actiond/internal/core/chain"
	"actiond/internal/heal"
)

// Chains lists the chains by id; with a state, only those in it.
func (c *Client) Chains(ctx context.Context, state chain.State) ([]chain.View, error) {
	return Call[[]chain.View](ctx, c, http.MethodGet, "/api/chains", Query("state", state), nil)
}

// Chain returns a chain with its diagnosis and attempts, or a fault.NotFound.
func (c *Client) Chain(ctx context.Context, id int64) (chain.Detail, error) {
	return Call[chain.Detail](ctx, c, http.MethodGet, fmt.Sprint("/api/chains/", id), nil, nil)
}

// PauseChain keeps a chain from acting.
func (c *Client) PauseChain(ctx context.Context, id int64) (heal.Answer, error) {
	return c.commandChain(ctx, id, "pause")
}

// ResumeChain lets a paused chain go on.
func (c *Client) ResumeChain(ctx context.Context, id int64) (heal.Answer, error) {
	return c.commandChain(ctx, id, "resume")
}

// RetryChain starts a chain's next attempt now.
func (c *Client) RetryChain(ctx context.Context, id int64) (heal.Answer, error) {
	return c.commandChain(ctx, id, "retry")
}

// CreateChainIssue opens a chain's issue now, or names the one that it has.
func (c *Client) CreateChainIssue(ctx context.Context, id int64) (heal.Answer, error) {
	return c.commandChain(ctx, id, "issue")
}

func (c *Client) commandChain(ctx context.Context, id int64, command string) (heal.Answer, error) {
	return Call[heal.Answer](ctx, c, http.MethodPost, fmt.Sprintf("/api/chains/%d/%s", id, command), nil, nil)
}

// SetChainConfig stores an override, which beats the environment and config.json.
func (c *Client) SetChainConfig(ctx context.Context, key, value string) (heal.Answer, error) {
	return Call[heal.Answer](ctx, c, http.MethodPost, "/api/chains/config", nil, heal.Setting{Key: key, Value: value})
}

// ChainHealth counts the chains, and lists what keeps healing from working.
func (c *Client) ChainHealth(ctx context.Context) (heal.Health, error) {
	return Call[heal.Health](ctx, c, http.MethodGet, "/api/chains/health", nil, nil)
}
