package fleet

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"actiond/internal/run/retention"
	"actiond/internal/run/units"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
)

// retain applies this machine's retention settings now, and then once a period.
func (w *worker) retain(ctx context.Context) {
	for {
		if err := w.applyRetention(); err != nil {
			w.Log.Warn("retention failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retention.Period):
		}
	}
}

func (w *worker) applyRetention() error {
	settings, err := config.Load(config.Path(w.Home, w.Env))
	if err != nil {
		return err // the defaults may keep less than the broken file asks for
	}
	_, err = retention.Workspaces(w.home.Repos(), retention.OfWorkspaces(settings.Retention))
	units.Prune(w.home.Repos(), time.Time{})
	if days := settings.Retention.MirrorDays; days > 0 {
		for _, mirror := range disk.Glob(string(w.home), "mirrors/*/*.git") {
			err = errors.Join(err, removeUnused(mirror, retention.DaysAgo(days)))
		}
	}
	return err
}

// removeUnused goes by the mirror's refs, which every order writes.
func removeUnused(mirror string, before time.Time) error {
	refs := filepath.Join(mirror, refsFile)
	_, err := disk.RemoveIdle(mirror, refs, func() bool { return !time.Unix(0, disk.StampOf(refs).Modified).After(before) })
	return err
}
