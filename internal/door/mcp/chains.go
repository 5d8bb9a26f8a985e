package mcp

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/sys/config"
	"actiond/internal/sys/home"
)

func chainTools() []tool {
	return []tool{
		define("list_chains", reads, "List the chains that heal failing GitHub Actions workflows.", (*call).listChains),
		define("get_chain", reads, "Get a healing chain, with its diagnosis and attempts.", (*call).getChain),
		define("retry_now", writes|outside,
			"Start a healing chain's next attempt now. It may run an agent and push its fix.", command(route.RetryChain)),
		define("pause_chain", writes|repeatable, "Pause a healing chain.", command(route.PauseChain)),
		define("resume_chain", writes|repeatable|outside, "Resume a paused healing chain.", command(route.ResumeChain)),
		define("create_issue_now", writes|repeatable|outside, "Open the GitHub issue of a healing chain now.",
			command(route.OpenChainIssue)),
		define("set_config", writes|repeatable, "Override a setting of healing. It is stored, and beats the environment.", (*call).setChainConfig),
		define("health", reads, "Say whether healing works, and count its chains by state.",
			func(c *call, _ none) (any, error) { return route.HealingHealth.Call(c.ctx, c.Client, nil) }),
	}
}

// healsAnything reports whether a repository is configured, here or in the daemon that is up.
func (s *Server) healsAnything(ctx context.Context) bool {
	settings, _ := config.Load(config.Path(s.Home, s.env)) // the tools that need the file report its faults
	if s.env["GH_REPO"] != "" && s.env[home.HealingVariable] != "" || len(settings.Healing.Repos) > 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	health, _ := route.HealingHealth.Call(ctx, client.Existing(s.Home), nil) // no daemon, no healing
	return len(health.Repos) > 0
}

type chainsInput struct {
	State chain.State `json:"state,omitempty" enum:"running waiting fix_error paused done exhausted"`
}

func (c *call) listChains(in chainsInput) (any, error) {
	chains, err := route.ListChains.Call(c.ctx, c.Client, route.ChainFilter(in))
	return listEnd("chains", chains), err
}

type chainInput struct {
	ChainID int64 `json:"chain_id" jsonschema:"From list_chains"`
}

type chainResult struct {
	chain.Detail
	guidance
}

func (c *call) getChain(in chainInput) (any, error) {
	const patchBytes = 2000
	chain, err := route.GetChain.Call(c.ctx, c.Client, in.ChainID)
	if fault.KindOf(err) == fault.NotFound {
		return map[string]string{"error": "not_found"}, nil
	}
	result := chainResult{Detail: chain}
	room := patchBytes // for all patches, the latest first
	for i, attempt := range slices.Backward(chain.Attempts) {
		if room -= len(attempt.Patch); room < 0 && attempt.Patch != "" {
			chain.Attempts[i].Patch, result.Truncated = "", true
		}
	}
	if chain.Diagnosis != nil {
		brief, truncated := briefDiagnosis(*chain.Diagnosis, budget/2-500)
		result.Diagnosis, result.Truncated = &brief, result.Truncated || truncated
	}
	return result, err
}

func command(order route.ChainCommand) func(*call, chainInput) (any, error) {
	return func(c *call, in chainInput) (any, error) { return order.Call(c.ctx, c.Client, in.ChainID) }
}

type settingInput struct {
	Key   string `json:"key" jsonschema:"gh_oc_auto or retry_delays_min"`
	Value string `json:"value" jsonschema:"true or false; or minutes, as 15,30,60. Empty drops the override"`
}

func (c *call) setChainConfig(in settingInput) (any, error) {
	return route.SetHealing.Call(c.ctx, c.Client, heal.Setting(in))
}
