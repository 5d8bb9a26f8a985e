package console

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// isFromOtherUser reports whether a request may come from a process of another user of this machine, root aside.
// Only Linux tells.
func isFromOtherUser(r *http.Request) bool {
	ours, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	theirs, err := netip.ParseAddrPort(r.RemoteAddr)
	if !isTCP || err != nil {
		return false
	}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		sockets, _ := os.ReadFile(table)
		for _, owner := range socketOwners(string(sockets), int(theirs.Port()), ours.Port) {
			if owner != "0" && owner != strconv.Itoa(os.Getuid()) {
				return true
			}
		}
	}
	return false
}

// socketOwners returns the user ids of the sockets that lead from one port to another. See proc_net(5).
func socketOwners(table string, from, to int) (owners []string) {
	const local, remote, uid = 1, 2, 7
	hasPort := func(address string, port int) bool { return strings.HasSuffix(address, fmt.Sprintf(":%04X", port)) }
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) > uid && hasPort(fields[local], from) && hasPort(fields[remote], to) {
			owners = append(owners, fields[uid])
		}
	}
	return owners
}
