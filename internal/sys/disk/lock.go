// Package disk holds the file operations that must be safe across processes.
package disk

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("locked by another process")

const lockRetry = 5 * time.Millisecond

// TryLock locks path until the returned file, and every copy of its
// descriptor in other processes, is closed.
func TryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

// Lock is TryLock that waits.
func Lock(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := TryLock(path)
		if !errors.Is(err, ErrLocked) {
			return file, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(lockRetry):
		}
	}
}

// RemoveIdle deletes dir, unless dir.lock is held or isIdle, asked under that lock, says no. The marker
// inside it goes first, so that what a failed removal leaves is not trusted. The lock's file stays,
// as another process may be about to lock it.
func RemoveIdle(dir, marker string, isIdle func() bool) (removed bool, err error) {
	lock, err := TryLock(dir + ".lock")
	if errors.Is(err, ErrLocked) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer lock.Close()
	if !isIdle() {
		return false, nil
	}
	if err := os.RemoveAll(marker); err != nil {
		return false, err
	}
	err = RemoveAll(dir)
	return err == nil, err
}
