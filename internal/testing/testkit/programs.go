// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need skips the test when a program, or a library named by its absolute path,
// is missing. Under .ci/run, which installs them all, it fails the test instead.
func Need(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if entries, _ := os.ReadDir(program); filepath.IsAbs(program) && len(entries) > 0 {
			continue
		}
		if os.Getenv("ACTIOND_TEST_NO_SKIP") != "" {
			tb.Fatalf("%s is not installed", program)
		}
		tb.Skipf("%s is not installed", program)
	}
}
