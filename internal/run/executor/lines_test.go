package executor

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"actiond/internal/run/schedule"
)

func TestAFreePlaceGoesToWhoIsMostWantedByThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all lines
		var order []string
		var raised atomic.Bool
		join := func(ctx context.Context, name string, priority func() schedule.Priority) {
			go func() {
				defer all.await(ctx, slotLine, 1, name, priority)()
				if ctx.Err() == nil {
					order = append(order, name)
				}
			}()
			synctest.Wait()
		}
		queued := func() schedule.Priority { return schedule.Queued }
		leave := all.await(t.Context(), slotLine, 1, "holder", queued)
		gone, cancel := context.WithCancel(t.Context())
		join(gone, "cancelled", queued)
		join(t.Context(), "first", queued)
		join(t.Context(), "raised", func() schedule.Priority {
			return map[bool]schedule.Priority{false: schedule.Background, true: schedule.Awaited}[raised.Load()]
		})
		cancel()
		raised.Store(true)
		leave()
		synctest.Wait()
		if got := strings.Join(order, " "); got != "raised first" || len(all.byName) > 0 {
			t.Errorf("got %s, and %d lines are left", got, len(all.byName))
		}
	})
}
