package modelfake

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"actiond/internal/testing/testkit"
)

const offlineVariable = "ACTIOND_TEST_OFFLINE"

// Offline runs the body of a top-level test in a new process, with an empty home, no other variables than PATH and
// no other network than its own loopback. An agent that loses the address of a Model turns to its vendor's.
func Offline(t *testing.T, body func()) {
	if os.Getenv(offlineVariable) != "" {
		body()
		return
	}
	if testing.Short() {
		t.Skip("runs a real agent")
	}
	testkit.Need(t, "unshare", "ip")
	if out, err := exec.Command("unshare", "--net", "--map-root-user", "true").CombinedOutput(); err != nil {
		t.Skipf("cannot make a network namespace: %v: %s", err, out)
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "unshare", "--net", "--map-root-user",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{offlineVariable + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	switch {
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	case !strings.Contains(string(out), "--- PASS: "+t.Name()):
		t.Skipf("%s", out)
	}
}
