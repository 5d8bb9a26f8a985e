package world

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// ampleFiles is more than a check opens. Above it, the limits of a login and of a service often differ.
const ampleFiles = 1 << 16

// Limits is the part of a world that a process can hand to another. The zero value stands for the receiver's own.
type Limits struct {
	Umask     uint64   `json:"umask"`
	Files     Limit    `json:"files"`
	Resources [6]Limit `json:"resources"` // in the order of resources
}

// Limit is a soft and a hard limit.
type Limit [2]uint64

const soft, hard = 0, 1

func resources() [6]int {
	return [...]int{unix.RLIMIT_CPU, unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_STACK, unix.RLIMIT_AS, unix.RLIMIT_NPROC}
}

func limitOf(resource int) Limit {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(resource, &limit) // it fails only for an unknown resource
	return Limit{limit.Cur, limit.Max}
}

func currentLimits() Limits {
	limits := Limits{Umask: uint64(umask()), Files: inheritedFileLimit()}
	for i, resource := range resources() {
		limits.Resources[i] = limitOf(resource)
	}
	return limits
}

func (l Limits) canGive(wanted Limits) bool {
	for i := range l.Resources {
		if l.Resources[i][hard] < wanted.Resources[i][hard] {
			return false
		}
	}
	return l.Files[hard] >= min(wanted.Files[hard], ampleFiles)
}

// Adopt makes these the limits of this process, as far as its hard limits allow. That cannot be undone.
func (l Limits) Adopt() error {
	if l == (Limits{}) {
		return nil
	}
	syscall.Umask(int(l.Umask))
	err := adopt(unix.RLIMIT_NOFILE, l.Files)
	for i, resource := range resources() {
		err = errors.Join(err, adopt(resource, l.Resources[i]))
	}
	return err
}

func adopt(resource int, wanted Limit) error {
	ceiling := min(wanted[hard], limitOf(resource)[hard])
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(wanted[soft], ceiling), Max: ceiling})
}

// ForKey leaves out the limit on open files, which many programs raise for all that they start.
func (l Limits) ForKey() Limits {
	l.Files = Limit{}
	return l
}
