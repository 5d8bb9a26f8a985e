package e2e

import (
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"actiond/internal/fix/fixer"
)

// withoutLandlock makes the kernel look too old for Landlock to every program that this test starts.
// The filter is on the test's thread alone, which ends with it.
func withoutLandlock(t *testing.T) {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the system call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("no seccomp filters here: ", errno)
	}
}

func TestWithoutConfinementNoWorkflowOrAgentRunsUnlessAllowed(t *testing.T) {
	m := newMachine(t)
	ran := m.scratch("ran")
	repo := m.repo("app", files{
		"value": "bad\n", ".actiond.yml": "checks: {value: grep good value}", ciFile: jobWith("    - run: echo step >" + ran + "\n"),
	})
	m.sh("ln -s /bin/false bin/bwrap").exits(0)
	withoutLandlock(t)
	agent := "--agent-command=echo agent >" + ran + "; echo good >value"

	repo.actiond("check", "--workflow", "ci.yml").exits(2).says("run only confined", "install bubblewrap")
	repo.actiond("fix", agent).exits(2).says("cannot confine", "allowUnconfined")
	equal(t, m.read(ran), "")

	m.write(files{"state/config.json": `{"agent": {"allowUnconfined": true}}`})
	repo.actiond("check", "--workflow", "ci.yml").exits(2)
	equal(t, repo.fix(0, fixer.Fixed, agent).Sandbox, "none")
	equal(t, m.read(ran), "agent\n")
}
