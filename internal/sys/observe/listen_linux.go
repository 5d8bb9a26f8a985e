//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is struct seccomp_notif.
type notification struct {
	id           uint64
	thread       uint32
	_            uint32
	number       int32
	architecture uint32
	_            uint64
	args         [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

// call is a system call that waits for us.
type call struct {
	*Observer
	notification
	scope      *Scope // of its process; nil while no scope was entered
	hasGlancer bool   // a process has used GlanceMark
	buffer     [unix.PathMax]byte
}

// Serve looks at the calls that wait at the listener, until stop is called. It closes the listener.
// onDisturbance is called once there is a Disturbance.
func (o *Observer) Serve(listener int, onDisturbance func()) (stop func(), err error) {
	stopped, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		unix.Close(listener)
		return nil, err
	}
	// Since Linux 6.6, this has caller and observer take turns on one processor, which halves the cost.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	o.mu.Lock()
	o.saw = true
	o.mu.Unlock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer unix.Close(listener)
		o.serve(listener, stopped, onDisturbance)
	}()
	return func() {
		_, _ = unix.Write(stopped, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // which fails only at the counter's limit
		<-done
		unix.Close(stopped)
	}, nil
}

func (o *Observer) serve(listener, stopped int, onDisturbance func()) {
	c, known := &call{Observer: o}, handlers()
	waits := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(stopped), Events: unix.POLLIN}}
	for next := uint64(0); ; {
		if _, err := unix.Poll(waits, -1); err != nil {
			continue // a signal
		}
		if waits[1].Revents != 0 || waits[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		}
		if waits[0].Revents&unix.POLLIN == 0 {
			continue // a signal that meets the listener's lock shows as POLLERR
		}
		c.notification = notification{}
		if control(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) != nil {
			continue // the caller has been interrupted
		}
		o.mu.Lock()
		o.interrupted = o.interrupted || next != 0 && c.id != next // ids are consecutive
		next = c.id + 1
		c.handle(known)
		isDisturbed := o.disturbance != ""
		o.mu.Unlock()
		if isDisturbed {
			onDisturbance()
		}
		goOn := response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		for errors.Is(control(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&goOn)), unix.EINTR) {
			continue // any other error means that the caller was killed
		}
	}
}

func control(listener int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

func (c *call) handle(known map[int32]handler) {
	if c.processes.first == 0 {
		c.processes = processes{first: int(c.thread), byID: map[int]*process{}, byThread: map[int]sighting{}}
	}
	if len(c.scopes) > 0 {
		c.scope = c.named(c.processes.of(int(c.thread)).scope)
	}
	if handle := known[c.number]; handle != nil && c.architecture == architecture {
		handle(c)
	} else {
		c.lose(c.scope, "it runs a program for another processor")
	}
}

// memory returns up to size bytes of the caller's. They are valid until the next use of the buffer.
func (c *call) memory(address uint64, size int) []byte {
	if address == 0 || size <= 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &c.buffer[0], Len: uint64(min(size, len(c.buffer)))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: int(local[0].Len)}}
	length, err := unix.ProcessVMReadv(int(c.thread), local, remote, 0)
	if err != nil && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ESRCH) { // then the call fails too
		c.lose(c.scope, "one of its processes may not be looked into")
	}
	return c.buffer[:max(0, length)]
}

// text returns the string at an address of the caller's.
func (c *call) text(address uint64) string {
	const usual = 256
	for _, size := range []int{usual, len(c.buffer)} {
		if text, _, ended := bytes.Cut(c.memory(address, size), []byte{0}); ended {
			return string(text)
		}
	}
	return ""
}

// link reads one of the caller's links in /proc.
func (c *call) link(name string) string {
	target, _ := os.Readlink(procPath(int(c.thread), name)) // without it, the call fails too
	return target
}
