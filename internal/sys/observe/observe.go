// Package observe sees what a command's processes read, list, miss, write and connect to.
//
// On Linux a seccomp filter stops each such system call until the observer has looked at it. Elsewhere,
// and where the kernel refuses the filter, nothing is seen, and Saw says so.
package observe

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"actiond/internal/sys/disk"
)

// MaxPaths is how many paths are kept for all scopes together.
const MaxPaths = 1_000_000

// A process speaks to its observer by looking for a path that cannot exist.
const (
	// EnterMark, a process id or nothing, a slash and a name put that process and its later children in that scope.
	EnterMark = "/dev/null/actiond/enter/"
	// UseMark and a name add to the Uses of the caller's scope.
	UseMark = "/dev/null/actiond/use/"
	// GlanceMark and "on" say that, until "off", the caller's stats ask only whether a file is there.
	// That does not hold for the files with one of the endings that follow, each after a space.
	GlanceMark = "/dev/null/actiond/glance/"
)

// Orphans is the scope of the processes that had lost their parent by the time of their first call.
const Orphans = "orphans"

// Options say what need not be seen.
type Options struct {
	// Ignores is asked about each path, with its links resolved.
	Ignores func(path string, stamp disk.Stamp, access Access) bool
	// Glancers names the programs whose stat of that file asks only whether it is there.
	Glancers func(path string) []string
	// Lists chooses the paths of which more than a stamp is noted: a folder's entries, and a lively file's bytes.
	Lists func(path string) bool
	// Intolerant is a socket whose server treats an observed process differently.
	Intolerant string
	// Downloads says that other machines give the same answers each time.
	Downloads bool
}

// Observer follows one command. It is safe for concurrent use.
type Observer struct {
	options Options

	mu          sync.Mutex
	saw         bool
	disturbance string
	interrupted bool
	paths       int
	whole       *Scope
	scopes      map[string]*Scope
	processes   processes
	servers     map[string]*Scope // by address; the scope that listens there
}

// New returns an observer for proc.Command.
func New(options Options) *Observer {
	return &Observer{options: options, whole: newScope(), scopes: map[string]*Scope{}, servers: map[string]*Scope{}}
}

// Saw reports whether the command was observed at all.
func (o *Observer) Saw() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.saw
}

// Disturbance says how the command needed what observing takes away. Its result then means nothing.
func (o *Observer) Disturbance() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.disturbance
}

// Interrupted reports whether a signal has cut short a call that waited for us. Most programs then repeat it.
func (o *Observer) Interrupted() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.interrupted
}

// Whole returns what all processes have done. Call it once the command has ended.
func (o *Observer) Whole() *Scope { return o.whole }

// Copy returns a scope as it is now. The one with no name has what the processes
// outside all scopes have done since the first scope was entered.
func (o *Observer) Copy(name string) *Scope {
	o.mu.Lock()
	defer o.mu.Unlock()
	scope := o.named(name)
	return &Scope{Touches: maps.Clone(scope.Touches), Blind: scope.Blind}
}

// MadeBy returns a scope with just the paths that the named ones have made so far.
func (o *Observer) MadeBy(names ...string) *Scope {
	o.mu.Lock()
	defer o.mu.Unlock()
	made := newScope()
	for _, name := range names {
		for path, touch := range cmp.Or(o.scopes[name], &Scope{}).Touches {
			if touch.Access&Made != 0 {
				made.Touches[path] = touch
			}
		}
	}
	return made
}

// Take hands over the scopes whose names have the prefix, by the rest of their names.
func (o *Observer) Take(prefix string) map[string]*Scope {
	o.mu.Lock()
	defer o.mu.Unlock()
	taken := map[string]*Scope{}
	for name, scope := range o.scopes {
		if rest, found := strings.CutPrefix(name, prefix); found {
			taken[rest], scope.isTaken = scope, true
			o.paths -= len(scope.Touches)
		}
	}
	maps.DeleteFunc(o.scopes, func(_ string, scope *Scope) bool { return scope.isTaken })
	return taken
}

// Add counts a path as touched by the command, for a part of it that did not need to run.
func (o *Observer) Add(path string, access Access) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.whole.Touches[path].Access&access != access {
		o.note(nil, path, disk.LinkStampOf(path), access)
	}
}

func (o *Observer) named(name string) *Scope {
	if o.scopes[name] == nil {
		o.scopes[name] = newScope()
	}
	return o.scopes[name]
}

// note records a touch for the whole, and for a scope unless that is nil.
func (o *Observer) note(scope *Scope, path string, stamp disk.Stamp, access Access) {
	if IsKernels(path) || o.options.Ignores != nil && o.options.Ignores(path, stamp, access) {
		return
	}
	if o.paths >= MaxPaths {
		o.lose(scope, fmt.Sprintf("it touches more than %d paths", MaxPaths))
		return
	}
	o.paths += o.whole.note(path, stamp, access, o.options.Lists)
	if scope != nil && !scope.isTaken {
		o.paths += scope.note(path, stamp, access, o.options.Lists)
	}
}

// lose notes that something was done out of our sight.
func (o *Observer) lose(scope *Scope, how string) {
	o.whole.lose(how)
	scope.lose(how)
}

// IsKernels reports whether a path is a view of the kernel and no file.
func IsKernels(path string) bool {
	return disk.Within(path, "/proc") || disk.Within(path, "/sys") ||
		disk.Within(path, "/dev") && !disk.Within(path, "/dev/shm")
}
