package proc

import (
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// onSpareThread does work on a thread that ends with it.
func onSpareThread(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if runtime.LockOSThread(); unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		onSpareThread(work) // the first thread cannot end
		runtime.UnlockOSThread()
	}()
	<-done
}

// lowerPriority applies to the calling thread.
func lowerPriority() {
	const threadsIO, idleIO = 1, 3 << 13
	// Where this is refused, it still yields.
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_IOPRIO_SET, threadsIO, 0, idleIO)
}

// lowerSessionPriority is for systems that share the processors between sessions first.
func lowerSessionPriority(leader int) {
	_ = os.WriteFile("/proc/"+strconv.Itoa(leader)+"/autogroup", []byte("19"), 0) // others have no such file
}
