package observe

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// PortsFolder and a number stand for a port of this machine on which a command has found nobody listening.
const PortsFolder = "/:ports/"

// IsListenedOn reports whether a path stands for a port on which a server may now listen.
func IsListenedOn(path string) bool {
	digits, isPort := strings.CutPrefix(path, PortsFolder)
	if !isPort {
		return false
	}
	port, _ := strconv.Atoi(digits) // the observer has written it
	for table, nobody := range map[string]string{"tcp": strings.Repeat("0", 8), "tcp6": strings.Repeat("0", 32)} {
		sockets, err := os.ReadFile("/proc/net/" + table)
		const listening = "0A"
		entry := fmt.Sprintf(":%04X %s:0000 %s", port, nobody, listening)
		if err != nil && table == "tcp" || strings.Contains(string(sockets), entry) {
			return true
		}
	}
	return false
}
