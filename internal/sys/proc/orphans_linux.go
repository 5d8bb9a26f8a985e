package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Self names this very program, even after its file was replaced or deleted.
func Self() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Lstat(self); err != nil {
		return "", fmt.Errorf("%w; actiond needs /proc, so mount it in this sandbox or chroot", err)
	}
	return self, nil
}

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killLeftovers kills our children, then the orphans that this makes ours,
// until there are none. That reaches processes that left the group.
func killLeftovers(group int) {
	for {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if reaped != 0 {
			continue
		}
		_ = syscall.Kill(-group, syscall.SIGKILL)
		killed := 0
		for _, child := range children() {
			if syscall.Kill(child, syscall.SIGKILL) == nil {
				killed++
			}
		}
		if killed == 0 {
			return // what is left belongs to another user, as after sudo
		}
		for range killed {
			_, _ = syscall.Wait4(-1, nil, 0, nil)
		}
	}
}

func children() (pids []int) {
	entries, _ := os.ReadDir("/proc") // Self() has shown that it is mounted
	parent := []byte(strconv.Itoa(os.Getpid()))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty once the process is gone
		// The line reads "pid (name) state parent ...", and the name may hold anything.
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && bytes.Equal(fields[1], parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
