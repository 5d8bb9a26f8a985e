package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"actiond/internal/core/fault"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// databaseOf returns the address of the database that the environment chooses.
func databaseOf(dir home.Dir) string { return cmp.Or(os.Getenv(home.DatabaseVariable), dir.Database()) }

// Migrate copies the SQLite history and queue to an empty PostgreSQL database,
// all or nothing, and returns the number of rows by table. The source stays.
func Migrate(ctx context.Context, dir home.Dir, url string) (copied map[string]int, err error) {
	if filepath.IsAbs(url) {
		return nil, fault.New(fault.Usage, "--to takes a postgres:// URL")
	}
	if !disk.StampOf(dir.Database()).Exists() {
		return nil, fault.New(fault.NotFound, "there is no history to carry over in %s; just set %s", dir, home.DatabaseVariable)
	}
	lock, err := disk.TryLock(dir.DaemonLock())
	if errors.Is(err, disk.ErrLocked) {
		return nil, fault.New(fault.Conflict, "the daemon is running; `actiond stop` it first")
	}
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	source, sourceTasks, err := openWithQueue(ctx, dir.Database())
	if err != nil {
		return nil, err
	}
	defer source.Close()
	target, targetTasks, err := openWithQueue(ctx, url)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	disown, err := target.Own(ctx, func(error) {}) // a rival would find our transaction's rows or none
	if err != nil {
		return nil, err
	}
	defer disown()
	err = target.Write(ctx, func(tx store.Tx) error {
		if copied, err = source.CopyTo(ctx, tx); err != nil {
			return err
		}
		return sourceTasks.CopyTo(ctx, targetTasks, tx.SQL)
	})
	return copied, err
}

func openWithQueue(ctx context.Context, address string) (*store.Store, *queue.Queue, error) {
	db, err := store.Open(ctx, address)
	if err != nil {
		return nil, nil, err
	}
	tasks, err := queue.Open(ctx, db, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		db.Close()
		return nil, nil, err
	}
	return db, tasks, nil
}
