package world

import "net"

// Peer returns the id of the process at the other end of a Unix socket. It is 0 for one that we cannot see.
func Peer(conn net.Conn) (pid int) {
	socket, isUnix := conn.(*net.UnixConn)
	if !isUnix {
		return 0
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peerOf(int(fd)) }) // it fails only once closed
	}
	return pid
}
