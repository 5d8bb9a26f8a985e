package node

import (
	"testing"

	"actiond/internal/core/check"
)

func TestChecksTakeTurnsWithOneThatEmptiesTheirInstall(t *testing.T) {
	for run, wantTurns := range map[string]bool{"npm ci && npm test": true, "npm test": false} {
		checks := []check.Check{
			{Kind: check.Custom, Command: check.Command{Run: run}, Setups: []string{"web"}},
			{Setups: []string{"web"}},
			{Setups: []string{"python"}},
		}
		takeTurnsWithReinstalls(nil, &check.Suite{Checks: checks})
		own, sharing, other := checks[0].Exclusive, checks[1].Exclusive, checks[2].Exclusive
		if own != sharing || (own != "") != wantTurns || other != "" {
			t.Errorf("%s: the turns are %q, %q and %q", run, own, sharing, other)
		}
	}
}
