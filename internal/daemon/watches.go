package daemon

import (
	"context"

	"actiond/internal/core/fault"
)

// stopWatches ends the watches of a daemon that no other follows, so that none wakes up unasked days later.
func (d *daemon) stopWatches(ctx context.Context, force bool) error {
	if !force && d.watches.Live() > 0 {
		return fault.New(fault.Conflict, "the daemon is watching GitHub (`actiond watch list`); wait, or cancel the work with --force")
	}
	return d.watches.CancelAll(ctx, "the daemon was stopped")
}
