package home

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// isFencedOff reports whether a sandbox forbids writing in a folder whose mode allows it. Landlock,
// AppArmor and SELinux may object only to a real attempt, so this makes one that leaves no trace.
func isFencedOff(dir string) bool {
	fd, err := unix.Open(filepath.Join(dir, marker), unix.O_WRONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil { // a nameless file costs more
		fd, err = unix.Open(dir, unix.O_WRONLY|unix.O_CLOEXEC|unix.O_TMPFILE, 0o600)
	}
	if err == nil {
		unix.Close(fd)
	}
	return errors.Is(err, unix.EACCES)
}
