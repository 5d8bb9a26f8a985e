package route

import (
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/heal/watch"
)

// Watches on GitHub Actions. An id is a watch's jobId, or its start.
var (
	StartWatch = Route[watch.Request, watch.View]{
		Pattern: "POST /api/watches", Summary: "Watch GitHub Actions for new failures",
		Detail: "The watch, after its first poll",
	}
	ListWatches = Route[None, []watch.View]{
		Pattern: "GET /api/watches", Summary: "List the watches, the newest first and without detections",
	}
	GetWatch = Route[string, watch.View]{
		Pattern: "GET /api/watches/{id}", Summary: "Get a watch with its latest ten detections",
	}
	AwaitWatch = Route[WatchWait, watch.View]{
		Pattern: "POST /api/watches/{id}/wait", Summary: "Wait for a watch's next detection or its end",
		Detail: "The watch with up to ten detections after the given number",
	}
	CancelWatch = Route[string, watch.View]{Pattern: "POST /api/watches/{id}/cancel", Summary: "End a watch"}
)

// WatchWait waits on one watch.
type WatchWait struct {
	ID string `path:"id" json:"-"`
	watch.Wait
}

// ChainCommand steers the chain with an id. A refusal is an ordinary answer, with its reason.
type ChainCommand = Route[int64, heal.Answer]

// Chains that heal workflows.
var (
	ListChains = Route[ChainFilter, []chain.View]{Pattern: "GET /api/chains", Summary: "List the healing chains by id"}
	GetChain   = Route[int64, chain.Detail]{
		Pattern: "GET /api/chains/{id}", Summary: "Get a chain with its diagnosis and attempts",
	}
	PauseChain     = ChainCommand{Pattern: "POST /api/chains/{id}/pause", Summary: "Keep a chain from acting"}
	ResumeChain    = ChainCommand{Pattern: "POST /api/chains/{id}/resume", Summary: "Let a paused chain go on"}
	RetryChain     = ChainCommand{Pattern: "POST /api/chains/{id}/retry", Summary: "Start a chain's next attempt now"}
	OpenChainIssue = ChainCommand{Pattern: "POST /api/chains/{id}/issue", Summary: "Open a chain's issue now"}
	SetHealing     = Route[heal.Setting, heal.Answer]{
		Pattern: "POST /api/chains/config", Summary: "Override gh_oc_auto or retry_delays_min",
	}
	HealingHealth = Route[None, heal.Health]{Pattern: "GET /api/chains/health", Summary: "Say whether healing works"}
)

// ChainFilter chooses chains. An empty state matches all.
type ChainFilter struct {
	State chain.State `query:"state" enum:"running waiting fix_error paused done exhausted"`
}
