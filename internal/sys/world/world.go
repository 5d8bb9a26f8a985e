// Package world describes what a process sees and may do, which all that it starts inherits.
// A check must run in its caller's world, whoever has started the daemon.
package world

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// World is a process's place and limits.
type World struct {
	Place  Place
	Limits Limits
}

// fields lists all that a world consists of, for a text form that costs a command less than JSON would.
func (w *World) fields() (texts []*string, numbers []*uint64) {
	p, l := &w.Place, &w.Limits
	numbers = []*uint64{&l.Umask, &l.Files[soft], &l.Files[hard]}
	for i := range l.Resources {
		numbers = append(numbers, &l.Resources[i][soft], &l.Resources[i][hard])
	}
	return []*string{&p.User, &p.Files, &p.Network, &p.Processes, &p.Rights, &p.Priority, &p.Cgroup}, numbers
}

// String returns one line that Parse reads.
func (w World) String() string {
	var words []string
	texts, numbers := w.fields()
	for _, text := range texts {
		words = append(words, url.QueryEscape(*text))
	}
	for _, number := range numbers {
		words = append(words, strconv.FormatUint(*number, 16))
	}
	return strings.Join(words, ",")
}

// Parse reads what String has written.
func Parse(line string) (w World, err error) {
	texts, numbers := w.fields()
	words := strings.Split(line, ",")
	if len(words) != len(texts)+len(numbers) {
		return w, errors.New("not the description of a world")
	}
	for i := 0; i < len(words) && err == nil; i++ {
		if i < len(texts) {
			*texts[i], err = url.QueryUnescape(words[i])
		} else {
			*numbers[i-len(texts)], err = strconv.ParseUint(words[i], 16, 64)
		}
	}
	return w, err
}

// Place is the part of a world that one process cannot hand to another.
type Place struct {
	User      string `json:"user"`
	Files     string `json:"files,omitempty"`
	Network   string `json:"network,omitempty"`
	Processes string `json:"processes,omitempty"`
	Rights    string `json:"rights,omitempty"`
	Priority  string `json:"priority,omitempty"`
	Cgroup    string `json:"cgroup,omitempty"` // only its quotas count, since every terminal has one of its own
}

// Current returns this process's world.
var Current = sync.OnceValue(func() World {
	groups, _ := os.Getgroups() // which fails only for more groups than it has room for
	slices.Sort(groups)
	here := World{Place: Place{User: fmt.Sprint(os.Geteuid(), os.Getegid(), groups)}, Limits: currentLimits()}
	describe(&here.Place)
	return here
})

// Difference names something in which two places differ, or is "" if they are alike.
func (p Place) Difference(other Place) string {
	switch {
	case p.User != other.User:
		return "user or groups"
	case p.Files != other.Files:
		return "mounts"
	case p.Network != other.Network:
		return "network"
	case p.Processes != other.Processes:
		return "namespaces"
	case p.Rights != other.Rights:
		return "rights"
	case p.Priority != other.Priority:
		return "priority or processors"
	case p.Cgroup != other.Cgroup && quotas(p.Cgroup) != quotas(other.Cgroup):
		return "quotas"
	}
	return ""
}

// Kind is the same for worlds in which a check can do the same, such as the sandboxes that an agent makes
// for each command. A test that skips itself without a network or some right has not passed for those who have it.
var Kind = sync.OnceValue(func() string {
	here := Current().Place
	return fmt.Sprint(here.User, here.Rights, hasNetwork())
})

// Recognisable returns this process's place for a later one to compare with its own.
// No other matches it if it may be under rules that cannot be read.
var Recognisable = sync.OnceValue(func() Place {
	place := Current().Place
	if mayHaveHiddenRules() {
		place.Rights += rand.Text()
	}
	return place
})

// Obstacle names what keeps this process from starting commands in a caller's world, or is "" if nothing does.
func Obstacle(caller World) string {
	here := Current()
	if difference := here.Place.Difference(caller.Place); difference != "" {
		return difference
	}
	if !here.Limits.canGive(caller.Limits) {
		return "resource limits"
	}
	return ""
}

type callerKey struct{}

// WithCaller returns the context of a request from a process with these limits.
func WithCaller(ctx context.Context, limits Limits) context.Context {
	return context.WithValue(ctx, callerKey{}, limits)
}

// CallersLimits returns the limits of the process that a request comes from, or else our own.
func CallersLimits(ctx context.Context) Limits {
	if limits, known := ctx.Value(callerKey{}).(Limits); known && limits != (Limits{}) {
		return limits
	}
	return Current().Limits
}

// Peer returns the id of the process at the other end of a Unix socket. It is 0 for one that we cannot see.
func Peer(conn net.Conn) (pid int) {
	socket, isUnix := conn.(*net.UnixConn)
	if !isUnix {
		return 0
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peerOf(int(fd)) }) // it fails only once closed
	}
	return pid
}
