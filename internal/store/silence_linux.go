package store

import (
	"cmp"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func limitSilence(network, _ string, conn syscall.RawConn) (err error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	unusable := conn.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(silencePatience.Milliseconds()))
	})
	return cmp.Or(unusable, err)
}
