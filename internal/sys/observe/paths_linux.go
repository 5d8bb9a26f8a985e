//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"actiond/internal/sys/disk"
)

// target is what a call's path leads to. Without a path there is nothing to record.
type target struct {
	path  string
	stamp disk.Stamp
}

func (t target) canBeMade() bool { return !t.stamp.Exists() && t.isInWritableFolder() }

func (t target) canBeReplacedBy(other target) bool {
	return !t.stamp.IsDir() && !other.stamp.IsDir() && t.isInWritableFolder()
}

func (t target) isInWritableFolder() bool {
	return unix.Access(filepath.Dir(t.path)+"/", unix.W_OK) == nil
}

func (c *call) touch(t target, access Access) {
	if t.path == "" {
		return
	}
	if t.stamp.IsLink() {
		access |= Read
	}
	c.note(c.scope, t.path, t.stamp, access)
}

func (c *call) ignores(t target) bool {
	return IsKernels(t.path) || c.options.Ignores != nil && c.options.Ignores(t.path, t.stamp, Read)
}

func (c *call) glancesAt(t target) bool {
	if c.hasGlancer {
		if mark := c.processes.of(int(c.thread)).glances; mark != nil && mark[0] == "on" {
			return !slices.ContainsFunc(mark[1:], func(ending string) bool { return strings.HasSuffix(t.path, ending) })
		}
	}
	if !t.stamp.IsRegular() || c.options.Glancers == nil {
		return false
	}
	programs := c.options.Glancers(t.path)
	return len(programs) > 0 && !c.ignores(t) && slices.Contains(programs, filepath.Base(c.link("exe")))
}

// find resolves a call's path, and records the links on the way.
func (c *call) find(where at) target {
	folder := int32(unix.AT_FDCWD)
	if where.folder != none {
		folder = int32(c.args[where.folder])
	}
	follows := where.flags == none || where.flags >= 0 && c.args[where.flags]&unix.AT_SYMLINK_NOFOLLOW == 0
	name := c.text(c.args[where.name])
	if c.heedMark(name) {
		return target{}
	}
	return c.resolve(folder, name, follows)
}

func (c *call) heedMark(name string) bool {
	if used, found := strings.CutPrefix(name, UseMark); found {
		if c.scope != nil && len(c.scope.Uses) < MaxPaths {
			c.scope.Uses[used] = true
		}
		return true
	}
	if state, found := strings.CutPrefix(name, GlanceMark); found {
		c.hasGlancer, c.processes.of(int(c.thread)).glances = true, strings.Split(state, " ")
		return true
	}
	rest, found := strings.CutPrefix(name, EnterMark)
	if !found {
		return false
	}
	digits, scope, _ := strings.Cut(rest, "/")
	thread, err := strconv.Atoi(digits)
	if err != nil {
		thread = int(c.thread)
	}
	c.named("") // from here on, each call's process is looked up
	c.named(scope)
	c.processes.of(thread).scope = scope
	return true
}

func (c *call) resolve(folder int32, name string, follows bool) target {
	if name == "" {
		return target{}
	}
	if name[0] != '/' {
		from := "cwd"
		if folder != unix.AT_FDCWD {
			from = "fd/" + strconv.Itoa(int(folder))
		}
		if name = c.link(from) + "/" + name; name[0] != '/' {
			return target{} // such as a pipe
		}
	}
	if !strings.Contains(name, "/..") {
		if found, isPlain := plainly(filepath.Clean(name)); isPlain {
			return found
		}
	}
	return c.walk(name, follows || strings.HasSuffix(name, "/") || strings.HasSuffix(name, "/."))
}

// plainly looks up a path with no link in it, as most are.
func plainly(path string) (found target, isPlain bool) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return target{path: path}, errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
	}
	defer unix.Close(fd)
	return target{path, disk.StampOfOpen(fd)}, true
}

// walk follows a path part by part, as the kernel will.
func (c *call) walk(rest string, follows bool) target {
	const mostLinks = 40
	here := target{path: "/", stamp: disk.StampOf("/")}
	for links := 0; rest != "" && links <= mostLinks; {
		var part string
		if part, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/"); part == ".." {
			c.touch(here, Looked) // it must be there
		}
		if here.path == "/proc" && (part == "self" || part == "thread-self") {
			part = strconv.Itoa(int(c.thread))
		}
		next := target{path: filepath.Join(here.path, part)}
		next.stamp = disk.LinkStampOf(next.path)
		isLast := strings.Trim(rest, "/") == ""
		if !next.stamp.IsLink() || isLast && !follows {
			if here = next; !here.stamp.IsDir() && !isLast {
				c.touch(here, Looked)
				return target{}
			}
			continue
		}
		c.touch(next, Read)
		destination, _ := os.Readlink(next.path) // if it has gone, the call fails
		if links, rest = links+1, destination+"/"+rest; filepath.IsAbs(destination) {
			here.path = "/"
		}
	}
	return here
}

// interpreterOf returns the program on a script's first line, or "".
func interpreterOf(program string) string {
	const longestLine = 256
	fd, err := unix.Open(program, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	start := make([]byte, longestLine)
	length, _ := unix.Read(fd, start)
	line, _, _ := bytes.Cut(start[:max(0, length)], []byte("\n"))
	command, isScript := bytes.CutPrefix(line, []byte("#!"))
	if words := bytes.Fields(command); isScript && len(words) > 0 {
		return string(words[0])
	}
	return ""
}

// grantsRights reports whether a program, such as sudo, would have more rights if it were not observed.
func grantsRights(program target) bool {
	if os.Geteuid() == 0 {
		return false // see Install
	}
	size, _ := unix.Getxattr(program.path, "security.capability", nil)
	return program.stamp.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 || size > 0
}
