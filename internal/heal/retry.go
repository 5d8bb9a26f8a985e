package heal

import (
	"context"
	"fmt"

	"actiond/internal/heal/chain"
)

// explainRetry says what a retry has set going, given the chain after it.
func (h *Healer) explainRetry(ctx context.Context, c chain.Chain) Answer {
	answer := Answer{OK: true, Message: h.outlook(ctx, c), Superseded: c.Replaces()}
	if pull := answer.Superseded; pull != nil {
		const format = " Pull request #%d is superseded, and is closed when the chain publishes or gives up: %s"
		answer.Message += fmt.Sprintf(format, pull.Number, pull.URL)
	}
	return answer
}

func (h *Healer) outlook(ctx context.Context, c chain.Chain) string {
	switch {
	case h.setup.Load().repository(c.Repo) == nil:
		return "The chain waits, because " + notHealed(c.Repo) + "."
	case c.Step == chain.Fix && h.capHoldsBack(ctx):
		return "The daily cap on agent runs is reached, so the next attempt waits."
	case c.Step == chain.Fix || c.Step == chain.Rerun:
		return "The next attempt is due now."
	}
	return "The next step is due now."
}

func (h *Healer) capHoldsBack(ctx context.Context) bool {
	if left, _, err := h.agentRunsLeft(ctx); err != nil || left > 0 {
		return false
	}
	_, _, noAgent := h.setup.Load().agent() // without one the project's tools go ahead, which the cap does not count
	return noAgent == nil
}
