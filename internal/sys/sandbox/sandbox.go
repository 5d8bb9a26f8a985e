// Package sandbox confines a command: it may write only where a policy says,
// and cannot read what the policy hides. The network is not restricted.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Policy says what a command may touch. Paths are absolute. Where they nest, the
// innermost decides, so a workspace may lie in a hidden folder. Whatever is not
// named is read-only, except /tmp: name what the command needs from there.
type Policy struct {
	Temp     string // a private, writable folder; it becomes TMPDIR
	Writable []string
	Readable []string // exceptions to Hidden; missing ones are ignored
	Hidden   []string // files, folders and sockets; missing ones are ignored
	Scratch  []string // those of Hidden that take writes and forget them, where the method can do that
	Layers   []Layer  // from [Sandbox.PrivateCaches]
}

// Opening returns the policy with further readable paths, which may have been hidden.
func (p Policy) Opening(paths []string) Policy {
	isOpened := func(hidden string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return disk.Resolved(path) == disk.Resolved(hidden) })
	}
	p.Readable, p.Hidden = slices.Concat(p.Readable, paths), slices.DeleteFunc(slices.Clone(p.Hidden), isOpened)
	return p
}

// Sandbox is one way to confine commands.
type Sandbox struct {
	Method string   `json:"method"` // bubblewrap, landlock or sandbox-exec
	Gaps   []string `json:"gaps"`   // what it cannot prevent on this system

	// Observable says that it leaves a command's view of the files as it is, and keeps it from other programs' sockets.
	Observable bool `json:"-"`

	mounts bool // it covers what it hides, links too, and may be able to lay a private folder over a user's
	wrap   func(rules []rule, temp string) (prefix []string, err error)
}

// ErrUnavailable means that commands cannot be confined on this system.
var ErrUnavailable = errors.New("this system cannot confine commands: on Linux, install bubblewrap or use a kernel with Landlock (5.13 or later)")

var strongest, observable atomic.Pointer[Sandbox]

// Detect returns the strongest sandbox that works here. It probes until one has, since a user may install one.
func Detect() (Sandbox, error) { return find(&strongest, func(Sandbox) bool { return true }) }

// DetectObservable is Detect, but prefers a sandbox in which commands can be observed.
func DetectObservable() (Sandbox, error) {
	sandbox, err := find(&observable, func(s Sandbox) bool { return s.Observable })
	if err == nil {
		return sandbox, nil
	}
	if sandbox, err = Detect(); err == nil {
		observable.Store(&sandbox)
	}
	return sandbox, err
}

func find(found *atomic.Pointer[Sandbox], fits func(Sandbox) bool) (Sandbox, error) {
	if sandbox := found.Load(); sandbox != nil {
		return *sandbox, nil
	}
	for _, probe := range probes() {
		if sandbox, works := probe(); works && fits(sandbox) {
			found.Store(&sandbox)
			return sandbox, nil
		}
	}
	return Sandbox{}, ErrUnavailable
}

// Wrap returns the argv and environment that run argv confined. Start them in
// a folder that the policy lets the command read. argv[0] is found on env's PATH.
func (s Sandbox) Wrap(policy Policy, argv, env []string) (wrappedArgv, wrappedEnv []string, err error) {
	rules, temp, err := policy.resolve()
	if err != nil {
		return nil, nil, err
	}
	if s.mounts {
		rules = append(rules, policy.hiddenLinks(rules)...)
	}
	prefix, err := s.wrap(rules, temp)
	if err != nil {
		return nil, nil, err
	}
	// The wrapper starts unconfined, so variables that load code into it are set only inside.
	variables := environ.Parse(env).With(environ.Env{"TMPDIR": temp})
	if hidesGitConfig(rules, variables) {
		variables["GIT_CONFIG_GLOBAL"] = os.DevNull
	}
	loader := variables.Select("LD_*", "DYLD_*", "GCONV_PATH", "GLIBC_TUNABLES")
	if len(loader) > 0 {
		prefix = slices.Concat(prefix, []string{"/usr/bin/env"}, loader.List())
	}
	return slices.Concat(prefix, argv), variables.Without(loader).List(), nil
}

// hidesGitConfig matters because git refuses to work beside a configuration that it sees but cannot read.
func hidesGitConfig(rules []rule, env environ.Env) bool {
	files := []string{env["GIT_CONFIG_GLOBAL"]}
	if files[0] == "" {
		files = []string{filepath.Join(env["HOME"], ".gitconfig"), filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")), "git/config")}
	}
	return slices.ContainsFunc(existing(files), func(file string) bool {
		return isClosed(disk.Resolved(file), rules)
	})
}

func isClosed(path string, rules []rule) bool {
	closed := disk.Within(path, "/tmp")
	for _, r := range rules {
		if disk.Within(path, r.Path) && r.Access != linked {
			closed = r.Access == hidden
		}
	}
	return closed
}

// hiddenLinks returns the links in hidden folders that lead to what is readable, as ~/.gitconfig often does.
func (p Policy) hiddenLinks(rules []rule) (links []rule) {
	const maxHops = 40 // the kernel's
	for _, path := range slices.Concat(p.Readable, p.Writable) {
		at, rest := "/", strings.Split(path, "/")
		for hops := 0; len(rest) > 0 && hops < maxHops; {
			at, rest = filepath.Join(at, rest[0]), rest[1:]
			target, err := os.Readlink(at)
			if err != nil {
				continue
			}
			if link := (rule{Path: at, Access: linked, target: target}); isClosed(at, rules) && !slices.Contains(links, link) {
				links = append(links, link)
			}
			at, rest, hops = "/", append(strings.Split(disk.From(filepath.Dir(at), target), "/"), rest...), hops+1
		}
	}
	return links
}

type access int

// Where two rules name one path, the later kind wins.
const (
	readable access = iota
	writable
	hidden
	layered
	linked
)

type rule struct {
	Path   string
	Access access
	layer  Layer
	target string // of a link
	isOpen bool   // what stands in for a hidden folder can be written
}

// resolve returns rules on real paths, outer ones first.
func (p Policy) resolve() (rules []rule, temp string, err error) {
	for kind, paths := range [][]string{readable: p.Readable, writable: append([]string{p.Temp}, p.Writable...), hidden: p.Hidden} {
		for _, path := range paths {
			if !filepath.IsAbs(path) {
				return nil, "", fmt.Errorf("confine the command: %q is not an absolute path", path)
			}
			resolved, err := filepath.EvalSymlinks(path)
			if access(kind) != writable && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
				continue
			} else if err != nil {
				return nil, "", fmt.Errorf("confine the command: %w", err)
			}
			if path == p.Temp {
				temp = resolved
			}
			rules = append(rules, rule{Path: resolved, Access: access(kind)})
		}
	}
	for _, layer := range p.Layers {
		if !slices.Contains(rules, rule{Path: layer.path, Access: hidden}) {
			rules = append(rules, rule{Path: layer.path, Access: layered, layer: layer})
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Access, b.Access)) })
	for _, outer := range rules {
		for _, inner := range rules {
			// Landlock cannot take a right back, and a command that can rename a folder can move what lies in it.
			if outer.Access == writable && inner.Access != writable && disk.Within(inner.Path, outer.Path) && (inner.Access == hidden || inner.Path != outer.Path) {
				return nil, "", fmt.Errorf("confine the command: %s cannot be protected inside the writable folder %s", inner.Path, outer.Path)
			}
		}
	}
	for i, r := range rules {
		rules[i].isOpen = slices.ContainsFunc(p.Scratch, func(path string) bool { return disk.Resolved(path) == r.Path })
	}
	return slices.Compact(rules), temp, nil
}
