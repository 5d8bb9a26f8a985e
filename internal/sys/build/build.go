// Package build tells which binary this is.
package build

import (
	"os"
	"os/exec"
	"runtime/debug"
	"sync"

	"golang.org/x/mod/semver"

	"actiond/internal/sys/disk"
)

// release and commit are set by the linker for a release.
var release, commit string

// Binary identifies one build of actiond.
type Binary struct {
	Version string
	Program string // its path
	Built   int64  // the file's modification time, in Unix nanoseconds
}

// Current returns the running binary, as it was when first asked for.
var Current = sync.OnceValue(func() Binary {
	program, _ := os.Executable() // without it no daemon can start, and that says why
	binary := Binary{Version: release, Program: program, Built: disk.StampOf(program).Modified}
	if info, ok := debug.ReadBuildInfo(); ok && binary.Version == "" && semver.IsValid(info.Main.Version) {
		binary.Version = info.Main.Version
	}
	if binary.Version == "" {
		binary.Version = "dev"
	}
	return binary
})

// Lasting returns the path to write into other programs' settings. The name on
// PATH outlives an upgrade, where the file that it links to may not.
func Lasting() string {
	if onPath, err := exec.LookPath("actiond"); err == nil && disk.StampOf(onPath) == disk.StampOf(Current().Program) {
		return onPath
	}
	return Current().Program
}

// Commit returns the commit that the binary was built from, if that is known.
func Commit() string {
	if info, ok := debug.ReadBuildInfo(); ok && commit == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return commit
}

// NewerThan compares versions where both have one, and else the files' ages.
func (b Binary) NewerThan(other Binary) bool {
	if semver.IsValid(b.Version) && semver.IsValid(other.Version) && b.Version != other.Version {
		return semver.Compare(b.Version, other.Version) > 0
	}
	return b.Built > other.Built
}
