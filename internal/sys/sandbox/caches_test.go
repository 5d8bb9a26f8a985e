package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"actiond/internal/sys/environ"
)

func TestPrivateCachesStartFromTheirBaseAndChangeNothingBelow(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		for _, sandbox.mounts = range []bool{sandbox.mounts, false} {
			home, policy := userHome(t)
			must(t, os.Mkdir(filepath.Join(home, ".cache"), 0o700))
			run := func(dir, base, script string) {
				t.Helper()
				set, err := sandbox.PrivateCaches(t.Context(), Places{}, environ.Env{"HOME": home}, filepath.Join(home, "state", dir), base)
				must(t, err)
				policy := policy
				policy.Layers, policy.Writable = set.Layers, append(under(home, "state/work"), set.Writable)
				if !succeeds(t, sandbox, policy, `mkdir -p "$XDG_CACHE_HOME"; cd "$XDG_CACHE_HOME"; `+script, set.Env.List()...) {
					t.Errorf("failed: %s", script)
				}
			}
			run("first", "", "echo one >entry")
			run("second", filepath.Join(home, "state/first"), "grep one entry; echo two >entry")
			run("first", "", "grep one entry")
			if entries, _ := os.ReadDir(filepath.Join(home, ".cache")); len(entries) > 0 {
				t.Errorf("the user's cache has %v", entries)
			}
		}
	})
}
