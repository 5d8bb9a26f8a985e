//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"actiond/internal/sys/disk"
)

// address returns what a bind or connect is about: a socket's path, its name after "@", or a host and port.
func (c *call) address() (name string, host netip.AddrPort) {
	const portAt, v4At, v6At = 2, 4, 8
	raw := c.memory(c.args[1], int(uint32(c.args[2])))
	if len(raw) <= portAt {
		return "", host
	}
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_UNIX && raw[portAt] == 0:
		name, _, _ := bytes.Cut(raw[portAt+1:], []byte{0})
		return "@" + string(name), host
	case family == unix.AF_UNIX:
		path, _, _ := bytes.Cut(raw[portAt:], []byte{0})
		return string(path), host
	case family == unix.AF_INET && len(raw) >= v4At+4:
		return "", netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[v4At:])), binary.BigEndian.Uint16(raw[portAt:]))
	case family == unix.AF_INET6 && len(raw) >= v6At+16:
		ip := netip.AddrFrom16([16]byte(raw[v6At:])).Unmap()
		return "", netip.AddrPortFrom(ip, binary.BigEndian.Uint16(raw[portAt:]))
	}
	return "", host
}

func (c *call) bind() {
	name, host := c.address()
	switch {
	case host.Port() != 0:
		c.whole.Serves = true
		if c.scope != nil && !c.scope.isTaken {
			c.scope.Serves = true
		}
	case name == "" || name[0] == '@': // see listen
	default:
		socket := c.resolve(unix.AT_FDCWD, name, false)
		if !socket.canBeMade() {
			c.touch(socket, Looked) // another server may have it
			return
		}
		c.touch(socket, Made)
		c.servers[socket.path] = c.scope
	}
}

// listen learns the address that a socket really has: the kernel may have chosen it, or refused it.
func (c *call) listen() {
	c.withSocket(func(socket int) {
		switch address, _ := unix.Getsockname(socket); bound := address.(type) {
		case *unix.SockaddrInet4:
			c.servers[strconv.Itoa(bound.Port)] = c.scope
		case *unix.SockaddrInet6:
			c.servers[strconv.Itoa(bound.Port)] = c.scope
		case *unix.SockaddrUnix:
			if strings.HasPrefix(bound.Name, "@") {
				c.servers[bound.Name] = c.scope
			}
		}
	})
}

// withSocket lends a copy of the call's socket, where the system allows that.
func (c *call) withSocket(use func(socket int)) {
	process, err := unix.PidfdOpen(c.processes.of(int(c.thread)).id, 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	if socket, err := unix.PidfdGetfd(process, int(int32(c.args[0])), 0); err == nil {
		defer unix.Close(socket)
		use(socket)
	}
}

func (c *call) connect() {
	const nameService = 53
	name, host := c.address()
	isLocal := host.Addr().IsLoopback() || host.Addr().IsUnspecified()
	switch {
	case name != "" && name[0] == '@':
		c.callServer(name, name)
	case name != "":
		c.reach(c.resolve(unix.AT_FDCWD, name, true))
	case !host.IsValid() || host.Port() == 0:
	case c.options.Downloads && (!isLocal || host.Port() == nameService):
	case isLocal && host.Port() != nameService && c.isDatagram(): // by which resolvers rank the addresses of localhost
	case isLocal:
		port := strconv.Itoa(int(host.Port()))
		if _, isOwn := c.servers[port]; isOwn || IsListenedOn(PortsFolder+port) {
			c.callServer(port, host.String())
		} else {
			c.note(c.scope, PortsFolder+port, disk.Stamp{}, Looked)
		}
	default:
		c.lose(c.scope, "it connects to "+host.String())
	}
}

func (c *call) isDatagram() (is bool) {
	c.withSocket(func(socket int) {
		kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE)
		is = kind == unix.SOCK_DGRAM
	})
	return is
}

// reach is for a socket or a named pipe, behind which another program may work.
func (c *call) reach(t target) {
	if t.path != "" && t.path == c.options.Intolerant {
		c.disturbance = "it calls actiond"
	}
	c.touch(t, Looked)
	_, isServed := c.servers[t.path]
	if t.stamp.Exists() && !c.ignores(t) && (isServed || !c.whole.HasMade(t.path)) {
		c.callServer(t.path, t.path)
	}
}

func (c *call) callServer(address, shown string) {
	server, isOwn := c.servers[address]
	switch {
	case !isOwn:
		c.lose(c.scope, "it connects to "+shown)
	case c.scope != nil && !c.scope.isTaken && server != c.scope && !slices.Contains(c.scope.Calls, server):
		c.scope.Calls = append(c.scope.Calls, server)
	}
}
