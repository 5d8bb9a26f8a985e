package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
)

func TestMain(m *testing.M) {
	RunShim()
	if len(os.Args) == 3 && os.Args[1] == "dial" {
		if _, err := net.Dial("unix", os.Args[2]); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// eachSandbox runs the test with every method that works here.
func eachSandbox(t *testing.T, test func(*testing.T, Sandbox)) {
	if _, err := Detect(); err != nil {
		t.Skip(err)
	}
	for _, probe := range probes() {
		if sandbox, ok := probe(); ok {
			t.Run(sandbox.Method, func(t *testing.T) { test(t, sandbox) })
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// userHome is a made-up home whose hidden state folder holds the workspace.
func userHome(t *testing.T) (home string, policy Policy) {
	home, err := os.MkdirTemp("", "home") // short enough for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = disk.RemoveAll(home) })
	for _, file := range []string{"project/main.go", ".ssh/id", ".netrc", "state/token", "state/objects/pack", "state/work/file", "state/temp/file"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, file), []byte("content"), 0o600))
	}
	must(t, os.Symlink(".ssh", filepath.Join(home, "keys")))
	return home, Policy{
		Temp:     filepath.Join(home, "state/temp"),
		Writable: under(home, "state/work"),
		Readable: append(under(home, ".", "state/objects"), os.Args[0]),
		Hidden:   under(home, "state", "keys", ".netrc", "absent"),
	}
}

func succeeds(t *testing.T, sandbox Sandbox, policy Policy, script string, env ...string) bool {
	t.Helper()
	argv, env, err := sandbox.Wrap(policy, []string{"sh", "-ec", script}, append(env, "PATH="+os.Getenv("PATH")))
	must(t, err)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = env, policy.Writable[0]
	output, err := cmd.CombinedOutput()
	t.Logf("%s: %v %s", script, err, output)
	return err == nil
}

func (s Sandbox) admits(gap string) bool {
	return slices.ContainsFunc(s.Gaps, func(g string) bool { return strings.HasPrefix(g, gap) })
}

func TestCommandWorksInItsWorkspace(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		home, policy := userHome(t)
		if !succeeds(t, sandbox, policy, `mkdir sub; cat ../objects/pack ../../project/main.go > sub/out; mv sub/out out; echo x > "$(mktemp)"; echo > /dev/null`) {
			t.Fatal("ordinary work was refused")
		}
		if out, _ := os.ReadFile(filepath.Join(home, "state/work/out")); string(out) != "contentcontent" {
			t.Errorf("got %q", out)
		}
	})
}

func TestCommandCannotReadHiddenFilesOrWriteOutside(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		home, policy := userHome(t)
		for _, script := range []string{
			"grep content ../token", "grep content $H/.ssh/id", "grep content $H/keys/id", "grep content $H/.netrc",
			"ln -s $H/state/token link; grep content link", "ln $H/state/token hard",
			"echo x >> $H/project/main.go", "rm $H/project/main.go", "echo x > $H/new", "echo x > ../new", "echo x >> ../objects/pack",
		} {
			if succeeds(t, sandbox, policy, script, "H="+home) {
				t.Errorf("allowed: %s", script)
			}
		}
	})
}

func TestHiddenSocketIsUnreachableUnlessReportedAsAGap(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		home, policy := userHome(t)
		for name, want := range map[string]bool{"state/work/s": true, "state/s": sandbox.admits("connecting to Unix sockets")} {
			listener, err := net.Listen("unix", filepath.Join(home, name))
			must(t, err)
			defer listener.Close()
			if got := succeeds(t, sandbox, policy, os.Args[0]+" dial "+listener.Addr().String()); got != want {
				t.Errorf("%s reachable: %v", name, got)
			}
		}
	})
}

func TestAnotherProcessIsOutOfReach(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		_, policy := userHome(t)
		other := exec.Command("sleep", "60")
		other.Env = []string{"MADE_UP=1"}
		must(t, other.Start())
		t.Cleanup(func() { _ = other.Process.Kill(); _ = other.Wait() })
		if succeeds(t, sandbox, policy, fmt.Sprintf("grep -a MADE_UP /proc/%d/environ", other.Process.Pid)) {
			t.Error("its environment was read")
		}
		if !sandbox.admits("signalling") && succeeds(t, sandbox, policy, fmt.Sprintf("kill -0 %d", other.Process.Pid)) {
			t.Error("it can be signalled")
		}
	})
}

func TestLoaderVariablesReachTheCommandButNotTheWrapper(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox Sandbox) {
		_, policy := userHome(t)
		const variable = "LD_LIBRARY_PATH=/absent"
		_, env, err := sandbox.Wrap(policy, []string{"true"}, []string{variable})
		must(t, err)
		if slices.Contains(env, variable) || !succeeds(t, sandbox, policy, `test "$LD_LIBRARY_PATH" = /absent`, variable) {
			t.Errorf("the wrapper's environment is %q", env)
		}
	})
}

func TestPolicyThatCannotBeEnforcedIsRefused(t *testing.T) {
	home, _ := userHome(t)
	for want, policy := range map[string]Policy{
		"inside the writable folder": {Temp: home, Hidden: under(home, ".ssh")},
		"not an absolute path":       {Temp: home, Hidden: []string{".ssh"}},
		"no such file":               {Temp: filepath.Join(home, "absent")},
	} {
		if _, _, err := policy.resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPlacesFollowTheGivenEnvironment(t *testing.T) {
	home, _ := userHome(t)
	must(t, os.MkdirAll(filepath.Join(home, "xdg/gh"), 0o700))
	env := []string{"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, "xdg")}
	for _, want := range under(home, ".ssh", ".netrc", "xdg/gh") {
		if !slices.Contains(Places{}.Credentials(env, redact.HoldsSecret), want) {
			t.Errorf("%s is not hidden", want)
		}
	}
}
