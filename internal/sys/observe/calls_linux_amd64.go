package observe

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

// olderHandlers is for the calls that newer architectures lack.
func olderHandlers() map[int32]handler {
	followed, exact, second := at{none, 0, none}, at{none, 0, noFollows}, at{none, 1, noFollows}
	return map[int32]handler{
		unix.SYS_OPEN:     func(c *call) { c.open(followed, c.args[1]) },
		unix.SYS_CREAT:    func(c *call) { c.open(followed, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC) },
		unix.SYS_STAT:     stats(followed),
		unix.SYS_LSTAT:    stats(exact),
		unix.SYS_ACCESS:   touches(followed, Looked),
		unix.SYS_READLINK: touches(exact, Looked),
		unix.SYS_GETDENTS: (*call).list,
		unix.SYS_MKDIR:    creates(exact),
		unix.SYS_MKNOD:    creates(exact),
		unix.SYS_SYMLINK:  creates(second),
		unix.SYS_LINK:     links(exact, second),
		unix.SYS_RENAME:   renames(exact, second, none),
		unix.SYS_UNLINK:   removes(exact),
		unix.SYS_RMDIR:    removes(exact),
		unix.SYS_CHMOD:    touches(followed, Written),
	}
}
