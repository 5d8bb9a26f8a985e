package daemon

import (
	"context"
	"os"
	"time"

	"actiond/internal/disk"
)

const (
	retentionPeriod = 6 * time.Hour
	// retentionLook is how often the daemon asks whether a period has passed. The
	// first look waits too, which keeps it away from the check that started the daemon.
	retentionLook = 30 * time.Second
)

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
			if time.Since(time.Unix(0, disk.StampOf(stamp).Modified)).Abs() < retentionPeriod {
				continue
			}
		}
		result, err := d.engine.Retain(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			d.log.Warn("retention failed", "error", err)
		} else {
			d.log.Info("retention applied", "jobs", result.DeletedJobs, "workspaces", result.DeletedWorkspaces)
		}
		_ = os.WriteFile(stamp, []byte("\n"), 0o600) // on a full disk, the next look tries again
	}
}
