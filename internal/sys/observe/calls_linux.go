//go:build linux && (amd64 || arm64)

package observe

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// handler records what a call is about to do.
type handler func(*call)

// at names the arguments of a call that hold a path: a folder's descriptor, a name, and flags.
type at struct{ folder, name, flags int }

// In the place of an argument's position.
const (
	none      = -1
	noFollows = -2 // for flags: the call never follows a final link
)

var handlers = sync.OnceValue(func() map[int32]handler {
	known := map[int32]handler{
		unix.SYS_OPENAT:     func(c *call) { c.open(at{0, 1, none}, c.args[2]) },
		unix.SYS_OPENAT2:    (*call).openByStruct,
		unix.SYS_NEWFSTATAT: stats(at{0, 1, 3}),
		unix.SYS_STATX:      stats(at{0, 1, 2}),
		unix.SYS_FACCESSAT:  touches(at{0, 1, none}, Looked),
		unix.SYS_FACCESSAT2: touches(at{0, 1, 3}, Looked),
		unix.SYS_READLINKAT: touches(at{0, 1, noFollows}, Looked),
		unix.SYS_CHDIR:      touches(at{none, 0, none}, Looked),
		unix.SYS_GETDENTS64: (*call).list,
		unix.SYS_EXECVE:     executes(at{none, 0, none}),
		unix.SYS_EXECVEAT:   executes(at{0, 1, 4}),

		unix.SYS_MKDIRAT:   creates(at{0, 1, noFollows}),
		unix.SYS_MKNODAT:   creates(at{0, 1, noFollows}),
		unix.SYS_SYMLINKAT: creates(at{1, 2, noFollows}),
		unix.SYS_LINKAT:    (*call).linkAt,
		unix.SYS_RENAMEAT:  renames(at{0, 1, noFollows}, at{2, 3, noFollows}, none),
		unix.SYS_RENAMEAT2: renames(at{0, 1, noFollows}, at{2, 3, noFollows}, 4),
		unix.SYS_UNLINKAT:  removes(at{0, 1, noFollows}),
		unix.SYS_TRUNCATE:  touches(at{none, 0, none}, Written),
		unix.SYS_FCHMODAT:  touches(at{0, 1, none}, Written),
		unix.SYS_FCHMODAT2: touches(at{0, 1, 3}, Written),
		unix.SYS_UTIMENSAT: touches(at{0, 1, 3}, Written),

		unix.SYS_BIND:    (*call).bind,
		unix.SYS_LISTEN:  (*call).listen,
		unix.SYS_CONNECT: (*call).connect,

		unix.SYS_IO_URING_SETUP: (*call).setUpRing,
		unix.SYS_SECCOMP:        (*call).installFilter,
		unix.SYS_RT_SIGACTION:   (*call).handleChildSignal,
	}
	for _, number := range []int32{
		unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT, unix.SYS_MOUNT, unix.SYS_MOVE_MOUNT, unix.SYS_SETNS,
		unix.SYS_OPEN_BY_HANDLE_AT,
	} {
		known[number] = func(c *call) { c.lose(c.scope, "it gives itself another view of the files") }
	}
	maps.Copy(known, olderHandlers())
	return known
})

func touches(where at, access Access) handler {
	return func(c *call) { c.touch(c.find(where), access) }
}

func stats(where at) handler {
	return func(c *call) {
		if target := c.find(where); c.glancesAt(target) {
			c.touch(target, Looked)
		} else {
			c.touch(target, Read)
		}
	}
}

func creates(where at) handler {
	return func(c *call) {
		if target := c.find(where); target.canBeMade() {
			c.touch(target, Made)
		} else {
			c.touch(target, Looked)
		}
	}
}

func removes(where at) handler {
	return func(c *call) {
		switch target := c.find(where); KindOf(target.stamp) {
		case Absent:
			c.touch(target, Looked)
		case Folder:
			c.touch(target, Listed|Written) // it must be empty
		default:
			c.touch(target, Written)
		}
	}
}

func links(from, to at) handler {
	return func(c *call) {
		c.touch(c.find(from), Read)
		creates(to)(c)
	}
}

func (c *call) linkAt() {
	from := at{0, 1, noFollows}
	if c.args[4]&unix.AT_SYMLINK_FOLLOW != 0 {
		from.flags = none
	}
	links(from, at{2, 3, noFollows})(c)
}

// renames counts the destination as made only if the call will replace it, since that hides all later reads there.
func renames(from, to at, flagsAt int) handler {
	return func(c *call) {
		var flags uint64
		if flagsAt != none {
			flags = c.args[flagsAt]
		}
		switch source, destination := c.find(from), c.find(to); {
		case !source.stamp.Exists():
			c.touch(source, Looked)
		case flags&unix.RENAME_EXCHANGE != 0:
			c.move(source)
			c.move(destination)
		case destination.canBeReplacedBy(source) && flags&unix.RENAME_NOREPLACE == 0, destination.canBeMade():
			c.move(source)
			c.touch(destination, Made)
		case source.stamp.IsDir() && destination.stamp.IsDir() && flags&unix.RENAME_NOREPLACE == 0:
			c.move(source)
			c.touch(destination, Listed|Written) // it must be empty
		default:
			c.touch(source, Looked)
			c.touch(destination, Looked)
		}
	}
}

// move is for a path whose content turns up under another name.
func (c *call) move(source target) {
	if source.stamp.IsDir() && !c.ignores(source) {
		for _, scope := range []*Scope{c.whole, c.scope} {
			if scope != nil && !scope.HasMade(source.path) {
				scope.lose("it moves the folder " + source.path)
			}
		}
	}
	c.touch(source, Read|Written)
}

func executes(where at) handler {
	return func(c *call) {
		const mostInterpreters = 4
		program := c.find(where)
		for range mostInterpreters {
			if !program.stamp.IsProgram() {
				c.touch(program, Read)
				return
			}
			c.touch(program, Read|opened)
			if grantsRights(program) {
				c.disturbance = "it starts " + program.path + ", which needs more rights than its caller has"
			}
			program = c.resolve(unix.AT_FDCWD, interpreterOf(program.path), true) // which the kernel opens itself
		}
	}
}

func (c *call) open(where at, flags uint64) {
	isExclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	if flags&unix.O_NOFOLLOW != 0 || isExclusive {
		where.flags = noFollows
	}
	switch target, mode := c.find(where), flags&unix.O_ACCMODE; {
	case flags&unix.O_CREAT != 0 && target.canBeMade():
		if mode != unix.O_WRONLY && flags&(unix.O_TRUNC|unix.O_EXCL) == 0 {
			c.touch(target, Read) // it would have read what was there
		}
		c.touch(target, Made)
	case !target.stamp.Exists() || target.stamp.IsDir() || isExclusive:
		c.touch(target, Looked)
	case KindOf(target.stamp) == Special:
		c.reach(target)
	case flags&unix.O_TRUNC != 0 && unix.Access(target.path, unix.W_OK) == nil:
		c.touch(target, Made)
	case mode == unix.O_RDONLY:
		c.touch(target, Read|opened)
	case mode == unix.O_WRONLY:
		c.touch(target, Written)
	default:
		c.touch(target, Read|Written|opened)
	}
}

func (c *call) openByStruct() {
	const size = 24 // flags, mode and rules for resolving
	how := c.memory(c.args[2], size)
	if len(how) < size {
		return
	}
	if binary.NativeEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0 {
		c.lose(c.scope, "it gives itself another view of the files")
	}
	c.open(at{0, 1, none}, binary.NativeEndian.Uint64(how))
}

func (c *call) list() { c.touch(c.resolve(int32(c.args[0]), ".", false), Listed) }

// setUpRing lets pass the ring through which Node's event loop changes what it polls. Any other may open files.
func (c *call) setUpRing() {
	const eventLoopSize = 256
	if c.args[0] != eventLoopSize || !strings.HasPrefix(filepath.Base(c.link("exe")), "node") {
		c.lose(c.scope, "it uses io_uring")
	}
}

// installFilter is about a second observer, which the kernel does not allow.
func (c *call) installFilter() {
	asksForListener := c.args[0] == unix.SECCOMP_SET_MODE_FILTER && c.args[1]&unix.SECCOMP_FILTER_FLAG_NEW_LISTENER != 0
	if isProbe := c.args[2] == 0; asksForListener && !isProbe {
		c.disturbance = "it observes processes itself"
	}
}
