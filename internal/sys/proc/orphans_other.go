//go:build !linux

package proc

import (
	"os"
	"syscall"
)

// Self returns a path to the running program.
func Self() (string, error) { return os.Executable() }

// adoptOrphans has no equivalent here, so a process that leaves its group survives.
func adoptOrphans() error { return nil }

func killLeftovers(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
