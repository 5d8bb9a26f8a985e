package sandbox

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"actiond/internal/sys/disk"
)

const (
	shimArgument  = "__confine"
	guardsSockets = 9 // the first version of Landlock that does
)

func probeLandlock() (Sandbox, bool) {
	abi, err := ll.LandlockGetABIVersion()
	wrap := func(rules []rule, _ string) ([]string, error) {
		encoded, err := json.Marshal(rules)
		// Unlike our path, this link outlasts an upgrade of the binary.
		return []string{fmt.Sprintf("/proc/%d/exe", os.Getpid()), shimArgument, string(encoded)}, err
	}
	return Sandbox{Method: "landlock", Gaps: landlockGaps(abi), Observable: abi >= guardsSockets, wrap: wrap},
		err == nil && abi >= 1
}

func landlockGaps(abi int) []string {
	gaps := []string{"listing the names in hidden folders", "changing the modes and times of files"}
	if abi < 3 {
		gaps = append(gaps, "truncating files")
	}
	if abi < 6 {
		gaps = append(gaps, "signalling other processes", "connecting to abstract Unix sockets")
	}
	if abi < guardsSockets {
		gaps = append(gaps, "connecting to Unix sockets, such as an SSH agent's")
	}
	return gaps
}

// RunShim becomes the confined command if this process was started for that, and
// otherwise returns. Call it first in main, and in TestMain of tests that confine.
func RunShim() {
	if len(os.Args) < 4 || os.Args[1] != shimArgument {
		return
	}
	fmt.Fprintln(os.Stderr, "actiond: confine the command:", confineAndExec(os.Args[2], os.Args[3:]))
	os.Exit(126)
}

func confineAndExec(encodedRules string, argv []string) error {
	var rules []rule
	if err := json.Unmarshal([]byte(encodedRules), &rules); err != nil {
		return err
	}
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return err
	}
	config := landlock.V9
	config.HandledAccessNet = 0
	ruleset, flags, err := config.BestEffort().NewRulesetFD(allowList(rules, abi)...)
	if err != nil {
		return err
	}

	// All of this holds for one thread, which is the one that survives exec.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// With its capabilities, root could still read the daemon's environment.
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return err
	}
	if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
		return err
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return unix.Exec(program, argv, os.Environ())
}

// allowList turns the rules into grants, since Landlock cannot deny.
func allowList(rules []rule, abi int) []landlock.Rule {
	closed := []string{"/dev", "/tmp"} // root owns the disks in /dev even without capabilities
	for _, r := range rules {
		if r.Access == hidden {
			closed = append(closed, r.Path)
		}
	}
	grants := []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadDir, "/"), // tools walk up through a workspace's parents
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").IgnoreIfMissing(),
		landlock.RWDirs("/dev/shm").IgnoreIfMissing(),
	}
	grants = grantReading(grants, "/", closed)
	for _, r := range rules {
		switch {
		case r.Access == readable:
			// Only what is hidden at or below this path stays closed.
			inner := slices.DeleteFunc(slices.Clone(closed), func(path string) bool { return !disk.Within(path, r.Path) })
			grants = grantReading(grants, r.Path, inner)
		case r.Access == hidden:
		case !disk.StampOf(r.Path).IsDir():
			grants = append(grants, landlock.RWFiles(r.Path))
		case abi == 1: // asking for "refer" would turn all enforcement off
			grants = append(grants, landlock.RWDirs(r.Path))
		default:
			grants = append(grants, landlock.RWDirs(r.Path).WithRefer().WithResolveUnix())
		}
	}
	return grants
}

// grantReading opens path, going round what is closed below it.
func grantReading(grants []landlock.Rule, path string, closed []string) []landlock.Rule {
	switch {
	case slices.Contains(closed, path):
		return grants
	case !slices.ContainsFunc(closed, func(c string) bool { return disk.Within(c, path) }):
		return append(grants, landlock.ROFiles(path).IgnoreIfMissing())
	}
	entries, _ := os.ReadDir(path) // what we cannot list stays closed
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 { // a grant on a link would open its target
			grants = grantReading(grants, filepath.Join(path, entry.Name()), closed)
		}
	}
	return grants
}
