package e2e

import (
	"os"
	"testing"

	"actiond/internal/sys/disk"
	"actiond/internal/testing/testkit"
)

func TestAFolderThatHoldsOtherThingsKeepsThem(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {a: 'true', b: {run: 'true', profiles: [full]}}"))
	for name, mode := range map[string]os.FileMode{"own": 0o755, "open": 0o777 | os.ModeSticky} {
		folder := m.scratch(name)
		m.write(files{name + "/workspaces/site/1/notes": "mine", name + "/fixes/a": "mine", name + "/config.json": `{"profile": "full"}`})
		m.sh("find " + folder + " -exec touch -t 202001010000 {} +").exits(0)
		must(t, os.Chmod(folder, mode))
		before := disk.StampOf(folder).Mode
		user := r.with("ACTIOND_HOME=" + folder)
		equal(t, outcomes(user.check(pass, "--no-daemon")), "a:passed b:passed")
		user.actiond("cleanup", "--all", "--no-daemon").exits(0).says("1 workspace")
		equal(t, disk.StampOf(folder).Mode, before)
		equal(t, m.read(name+"/workspaces/site/1/notes"), "mine")
		equal(t, m.in(folder).sh("ls -A | grep -v ^actiond-").stdout, "config.json\nfixes\nworkspaces\n")
	}
}

func TestARunAsRootLeavesNothingInTheUsersWay(t *testing.T) {
	testkit.Need(t, "setpriv")
	if os.Getuid() != 0 {
		t.Skip("only root can act as two users")
	}
	m := newMachine(t).with("ACTIOND_HOME=", "ACTIOND_DATABASE_URL=", "SUDO_UID=65534")
	r := m.repo("app", config("checks: {a: 'true'}"))
	m.sh("cp " + program + " bin/ && chmod 755 . && chmod 1777 tmp && chown -R 65534 user app").exits(0)
	asUser := func() result {
		return r.sh("setpriv --reuid 65534 --regid 65534 --clear-groups actiond check --no-daemon --force --json")
	}
	for range 2 { // before the user has any state, and after
		r.check(pass, "--no-daemon", "--force")
		equal(t, m.sh("find user app ! -user 65534").stdout, "")
		asUser().verdict(pass)
	}
	r.actiond("start", "-d").exits(2).says("another user's")
}
