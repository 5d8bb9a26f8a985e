package daemon

import (
	"context"

	"actiond/internal/core/fault"
	"actiond/internal/heal/watch"
)

// Watches implements server.Daemon.
func (d *daemon) Watches() (*watch.Service, error) { return d.watches, nil }

func (noDaemon) Watches() (*watch.Service, error) {
	return nil, fault.New(fault.Usage, "a watch is the daemon's work; leave out --no-daemon, or wait for one commit with `actiond watch --commit REV`")
}

// stopWatches ends the watches of a daemon that no other follows, so that none wakes up unasked days later.
func (d *daemon) stopWatches(ctx context.Context, force bool) error {
	if !force && d.watches.Live() > 0 {
		return fault.New(fault.Conflict, "the daemon is watching GitHub (`actiond watch list`); wait, or cancel the work with --force")
	}
	return d.watches.CancelAll(ctx, "the daemon was stopped")
}
