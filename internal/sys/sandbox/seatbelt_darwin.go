package sandbox

import (
	"fmt"
	"os/exec"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func probes() []func() (Sandbox, bool) { return []func() (Sandbox, bool){probeSeatbelt} }

// probeSeatbelt really runs it: inside another sandbox it refuses.
func probeSeatbelt() (Sandbox, bool) {
	trial := seatbelt([]rule{{Path: "/private/var/empty", Access: hidden}})
	return Sandbox{
		Method: "sandbox-exec",
		Gaps:   []string{"asking other programs to act, over sockets and system services that are not hidden", "reading the environment of other processes"},
		wrap:   func(rules []rule, _ string) ([]string, error) { return seatbelt(rules), nil },
	}, exec.Command(trial[0], append(trial[1:], "/usr/bin/true")...).Run() == nil
}

// seatbelt builds a profile, in which the last matching rule wins. Paths are parameters, never profile text.
func seatbelt(rules []rule) []string {
	args := []string{sandboxExec}
	profile := `(version 1) (allow default) (deny file-write*) (deny signal) (allow signal (target same-sandbox))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(deny mach-lookup (global-name "com.apple.SecurityServer"))`
	for i, r := range rules {
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, r.Path))
		profile += fmt.Sprintf(map[access]string{
			readable: "\n(allow file-read-data %[1]s)",
			writable: "\n(allow file-read-data file-write* %[1]s) (allow network-outbound (remote unix-socket %[1]s))",
			hidden:   "\n(deny file-read-data %[1]s) (deny network-outbound (remote unix-socket %[1]s))",
		}[r.Access], fmt.Sprintf(`(subpath (param "P%d"))`, i))
	}
	return append(args, "-p", profile)
}

// RunShim has nothing to do: only Landlock needs a shim.
func RunShim() {}
