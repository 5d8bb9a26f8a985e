package journal

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"actiond/internal/sys/disk"
)

func lockPath(dir, id string) string { return filepath.Join(dir, id+".lock") }

// Hold marks an entry as still being written, until it is released or this process dies. It precedes the first Write.
func (j Journal[T]) Hold(id string) (release func(), _ error) {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := disk.TryLock(lockPath(j.dir, id))
	if err != nil {
		return nil, err
	}
	return func() {
		_ = os.Remove(lock.Name()) // or Prune does
		lock.Close()
	}, nil
}

// isHeld takes a shared lock, so that one reader does not mistake another for the writer.
func isHeld(dir, id string) bool {
	lock, err := os.Open(lockPath(dir, id))
	if err != nil {
		return false
	}
	defer lock.Close()
	return errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}
