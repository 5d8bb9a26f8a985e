package daemon

import (
	"context"
	"errors"
	"os"
	"time"

	"actiond/internal/run/retention"
	"actiond/internal/sys/disk"
)

// retentionLook is how often the daemon asks whether a period has passed. The
// first look waits too, which keeps it away from the check that started the daemon.
const retentionLook = 30 * time.Second

// retain applies the retention settings once a period, across daemons, and when the service starts.
func (d *daemon) retain(ctx context.Context) {
	stamp, promoted := d.Home.Path("retention.stamp"), d.promoted
	for {
		select {
		case <-ctx.Done():
			return
		case <-promoted:
			promoted = nil
		case <-time.After(retentionLook):
			if time.Since(time.Unix(0, disk.StampOf(stamp).Modified)).Abs() < retention.Period {
				continue
			}
		}
		counts, err := d.applyRetention(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			d.log.Warn("retention failed", "error", err)
		} else {
			d.log.Info("retention applied", counts...)
		}
		_ = os.WriteFile(stamp, []byte("\n"), 0o600) // on a full disk, the next look tries again
	}
}

// applyRetention returns what it deleted, as attributes for the log.
func (d *daemon) applyRetention(ctx context.Context) (counts []any, err error) {
	settings, err := d.Engine.Host.Settings()
	if err != nil {
		return nil, err // the defaults may keep less than the broken file asks for
	}
	result, runsErr := d.Sweeper.Retain(ctx, settings.Retention)
	chains, mirrors, err := d.Healer.Retain(ctx, settings.Retention)
	counts = []any{"jobs", result.Jobs, "workspaces", result.Workspaces, "chains", chains, "mirrors", mirrors}
	return counts, errors.Join(runsErr, err)
}
