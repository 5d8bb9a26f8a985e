//go:build linux && (amd64 || arm64)

package observe

import (
	"encoding/binary"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// handleChildSignal has the kernel repeat a shell's calls that the end of a child cuts short while they wait for us.
// These shells do not ask for that, since an unobserved stat never waits, and would take the file to be missing.
// Other programs are left alone: some count on the interruption.
func (c *call) handleChildSignal() {
	const flagsAt, size, restart = 8, 8, 0x10000000 // in struct sigaction; SA_RESTART
	if c.args[1] == 0 || !slices.Contains([]string{"dash", "ash", "busybox"}, filepath.Base(c.link("exe"))) {
		return
	}
	flags := c.memory(c.args[1]+flagsAt, size)
	if len(flags) < size {
		return
	}
	binary.NativeEndian.PutUint64(flags, binary.NativeEndian.Uint64(flags)|restart)
	local := []unix.Iovec{{Base: &flags[0], Len: size}}
	remote := []unix.RemoteIovec{{Base: uintptr(c.args[1] + flagsAt), Len: size}}
	_, _ = unix.ProcessVMWritev(int(c.thread), local, remote, 0) // it is on the stack, which we have just read
}
