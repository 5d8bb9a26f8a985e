package world

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func describe(place *Place) {
	nice, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	place.Priority = strconv.Itoa(nice)
}

func quotas(string) string { return "" }

// Sees reports whether this process may signal another, which a sandbox allows only within itself.
func Sees(pid int) bool { return pid > 0 && unix.Kill(pid, 0) == nil }

func peerOf(fd int) (pid int) {
	pid, _ = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID) // 0 is no process
	return pid
}

// inheritedFileLimit returns the limit as Go has raised it at start-up.
func inheritedFileLimit() Limit { return limitOf(unix.RLIMIT_NOFILE) }

func umask() int {
	mask := unix.Umask(0o077)
	unix.Umask(mask)
	return mask
}

func hasNetwork() bool { return true }

func mayHaveHiddenRules() bool { return false }
