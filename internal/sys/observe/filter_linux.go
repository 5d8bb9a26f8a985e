//go:build linux && (amd64 || arm64)

package observe

import (
	"errors"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's lower half comes first.
const numberAt, architectureAt, argumentsAt = 0, 4, 16

// x32 marks the calls of another ABI that has our architecture.
const x32 = 0x40000000

// Install puts the calling thread, and every process that it starts, under observation for good.
// Their calls then wait until the listener is served.
func Install() (listener int, err error) {
	listener, err = install()
	if errors.Is(err, unix.EACCES) {
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
			return install()
		}
	}
	return listener, err
}

func install() (listener int, err error) {
	// Without the second flag, which Linux has since 5.19, a signal could interrupt a call while we look at it.
	// The third keeps the kernel from slowing the command down with defences against speculation.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	steps := filter()
	program := unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

func filter() []unix.SockFilter {
	load := func(at uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_ABS, K: at} }
	skip := func(test uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: ifSo, Jf: ifNot}
	}
	notify := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}

	steps := []unix.SockFilter{
		load(architectureAt), skip(unix.BPF_JEQ, architecture, 1, 0), notify,
		load(numberAt), skip(unix.BPF_JGE, x32, 0, 1), notify,
	}
	// With a descriptor and AT_EMPTY_PATH these are the fstat of a file that was seen when it was opened.
	const isNegative = 1 << 31
	for _, stat := range [][2]uint32{{unix.SYS_NEWFSTATAT, 3}, {unix.SYS_STATX, 2}} {
		number, flagsAt := stat[0], argumentsAt+8*stat[1]
		steps = append(steps, skip(unix.BPF_JEQ, number, 0, 6),
			load(argumentsAt), skip(unix.BPF_JSET, isNegative, 3, 0),
			load(flagsAt), skip(unix.BPF_JSET, unix.AT_EMPTY_PATH, 0, 1), allow, notify)
	}
	steps = append(steps, skip(unix.BPF_JEQ, unix.SYS_RT_SIGACTION, 0, 4),
		load(argumentsAt), skip(unix.BPF_JEQ, uint32(unix.SIGCHLD), 1, 0), allow, notify)
	numbers := slices.Sorted(maps.Keys(handlers()))
	for i, number := range numbers {
		steps = append(steps, skip(unix.BPF_JEQ, uint32(number), uint8(len(numbers)-i), 0))
	}
	return append(steps, allow, notify)
}
