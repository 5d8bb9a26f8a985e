//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// trustedFor is how long a thread's id is taken to stand for the same process.
// The kernel needs longer to use up all ids.
const trustedFor = 200 * time.Millisecond

// processes knows the scope of each process. One is in that of its parent when it first makes a call.
type processes struct {
	byID     map[int]*process
	byThread map[int]sighting
	first    int // the command itself
}

type process struct {
	id      int
	born    string
	scope   string
	glances []string // "on" and the endings: see GlanceMark; its children do not
}

type sighting struct {
	*process
	at time.Time
}

func procPath(id int, name string) string { return "/proc/" + strconv.Itoa(id) + "/" + name }

// of returns a thread's process.
func (all *processes) of(thread int) *process {
	if last, known := all.byThread[thread]; known && time.Since(last.at) < trustedFor {
		return last.process
	}
	status, _ := os.ReadFile(procPath(thread, "status")) // if it has gone, so has its call
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:\t"))
	digits, _, _ := bytes.Cut(rest, []byte("\n"))
	id, _ := strconv.Atoi(string(digits))
	all.byThread[thread] = sighting{all.withID(id), time.Now()}
	return all.byThread[thread].process
}

func (all *processes) withID(id int) *process {
	const parentField, birthField = 1, 19
	stat, _ := os.ReadFile(procPath(id, "stat")) // it reads "id (name) state parent ...", and the name may hold anything
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= birthField || id == os.Getpid() {
		return &process{id: id, scope: Orphans} // its line of parents does not lead to the command
	}
	if known := all.byID[id]; known != nil && known.born == fields[birthField] {
		return known
	}
	found := &process{id: id, born: fields[birthField]}
	if id != all.first {
		parent, _ := strconv.Atoi(fields[parentField])
		found.scope = all.withID(parent).scope
	}
	all.byID[id] = found
	return found
}
