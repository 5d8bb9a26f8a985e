package world

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// status is /proc/self/status by its keys. It is empty where /proc is hidden.
var status = sync.OnceValue(func() map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(read("/proc/self/status")) {
		key, value, _ := strings.Cut(line, ":")
		fields[key] = strings.TrimSpace(value)
	}
	return fields
})

func read(file string) string {
	content := make([]byte, 4<<10)
	fd, err := syscall.Open(file, syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // without package os, which would poll it
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	length, _ := syscall.Read(fd, content)
	return strings.TrimSpace(string(content[:max(0, length)]))
}

func describe(place *Place) {
	var root unix.Stat_t
	_ = unix.Stat("/", &root)
	place.Files = fmt.Sprint(namespaces("mnt"), root.Dev, root.Ino)
	place.Network, place.Processes = namespaces("net"), namespaces("pid", "user", "ipc", "uts")

	label := read("/proc/self/attr/current") // of AppArmor or SELinux
	if strings.Contains(label, "unconfined") {
		label = ""
	}
	filters := []string{status()["NoNewPrivs"], status()["Seccomp"], status()["Seccomp_filters"], label}
	place.Rights = fmt.Sprint(capabilities("CapEff"), capabilities("CapBnd"), filters)

	nice, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	place.Priority = fmt.Sprint(nice, " ", status()["Cpus_allowed_list"])
	place.Cgroup = read("/proc/self/cgroup")
}

func namespaces(kinds ...string) (ids string) {
	for _, kind := range kinds {
		id, _ := os.Readlink("/proc/self/ns/" + kind) // without /proc, Sees fails too
		ids += id
	}
	return ids
}

// capabilities leaves out the one that systemd gives to some of a user's sessions and not to others.
func capabilities(key string) uint64 {
	set, _ := strconv.ParseUint(status()[key], 16, 64)
	return set &^ (1 << unix.CAP_WAKE_ALARM)
}

// quotas lists the limits on memory and processor time of a process's control groups and of those above them.
func quotas(groups string) (limits string) {
	const noMemoryLimit = "92233720368" // as the first version of cgroups starts to write it
	for line := range strings.FieldsSeq(groups) {
		_, line, _ = strings.Cut(line, ":")
		controllers, group, _ := strings.Cut(line, ":")
		for ; strings.HasPrefix(group, "/") && group != "/"; group = path.Dir(group) {
			for _, name := range []string{"memory.max", "cpu.max", "memory.limit_in_bytes", "cpu.cfs_quota_us"} {
				limit := read(path.Join("/sys/fs/cgroup", controllers, group, name))
				if limit != "" && limit != "-1" && !strings.HasPrefix(limit, "max") && !strings.HasPrefix(limit, noMemoryLimit) {
					limits += name + "=" + limit + " "
				}
			}
		}
	}
	return limits
}

// Sees reports whether this process may look into another. Landlock shows itself in no
// other way: it lets no process look into one that has more rights.
func Sees(pid int) bool {
	_, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/ns/mnt")
	return err == nil
}

func peerOf(fd int) (pid int) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(credentials.Pid)
}

// inheritedFileLimit returns the limit that Go has raised at start-up. Go tells nobody
// what it was, but puts it back before an exec, even one that then fails.
func inheritedFileLimit() Limit {
	raised := limitOf(unix.RLIMIT_NOFILE)
	_ = syscall.Exec("", nil, nil)
	inherited := limitOf(unix.RLIMIT_NOFILE)
	// Past package syscall, which would stop putting it back for our children.
	_, _, _ = unix.RawSyscall6(unix.SYS_PRLIMIT64, 0, unix.RLIMIT_NOFILE, uintptr(unsafe.Pointer(&raised)), 0, 0, 0)
	return inherited
}

func umask() int {
	mask, err := strconv.ParseInt(status()["Umask"], 8, 0)
	if err != nil {
		mask = int64(unix.Umask(0o077))
		unix.Umask(int(mask))
	}
	return int(mask)
}

// hasNetwork reports whether there is an interface besides loopback.
func hasNetwork() bool { return strings.Count(read("/proc/self/net/dev"), ":") > 1 }

// mayHaveHiddenRules is for Landlock, which takes NoNewPrivs. Where a whole container has that, it tells nothing.
func mayHaveHiddenRules() bool {
	return status()["NoNewPrivs"] == "1" && !strings.Contains(read("/proc/1/status"), "NoNewPrivs:\t1")
}
