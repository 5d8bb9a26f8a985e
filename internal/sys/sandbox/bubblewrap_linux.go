package sandbox

import (
	"os"
	"os/exec"
	"slices"

	"actiond/internal/sys/disk"
)

func probes() []func() (Sandbox, bool) {
	return []func() (Sandbox, bool){probeBubblewrap, probeLandlock}
}

// probeBubblewrap really runs it: many containers and some distributions forbid the namespaces it needs.
func probeBubblewrap() (Sandbox, bool) {
	program, err := exec.LookPath("bwrap")
	base := []string{
		program, "--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
	}
	if err != nil || exec.Command(program, slices.Concat(base[1:], []string{"/bin/sh", "-c", ":"})...).Run() != nil {
		return Sandbox{}, false
	}
	return Sandbox{
		Method: "bubblewrap",
		Gaps:   []string{"connecting to abstract Unix sockets, and to sockets that are not hidden"},
		mounts: true,
		wrap: func(rules []rule, temp string) ([]string, error) {
			return slices.Concat(base, mounts(rules, temp), []string{"--"}), nil
		},
	}, true
}

func mounts(rules []rule, temp string) []string {
	// /tmp holds other programs' sockets, and scripts expect to write there. The
	// private folder serves, unless mounts under /tmp would be made inside it,
	// where an earlier command may have left symbolic links.
	args := []string{"--bind", temp, "/tmp"}
	if slices.ContainsFunc(rules, func(r rule) bool { return disk.Within(r.Path, "/tmp") }) {
		args = []string{"--tmpfs", "/tmp"}
	}
	var seal []string
	for _, r := range rules {
		switch {
		case r.Access == writable:
			args = append(args, "--bind", r.Path, r.Path)
		case r.Access == layered:
			args = append(args, "--overlay-src", r.Path)
			if r.layer.base != "" {
				args = append(args, "--overlay-src", r.layer.base)
			}
			args = append(args, "--overlay", r.layer.upper, r.layer.work, r.Path)
		case r.Access == linked:
			args = append(args, "--symlink", r.target, r.Path)
		case r.Access == readable:
			args = append(args, "--ro-bind", r.Path, r.Path)
		case r.isOpen:
			args = append(args, "--tmpfs", r.Path)
		case disk.StampOf(r.Path).IsDir():
			args, seal = append(args, "--tmpfs", r.Path), append(seal, "--remount-ro", r.Path)
		default: // it reads as empty, which tools take better than a refusal
			args = append(args, "--dev-bind", os.DevNull, r.Path)
		}
	}
	return append(args, seal...)
}
