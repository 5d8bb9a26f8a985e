// Package ci is what a project's automation does, whichever file says so.
package ci

import (
	"fmt"
	"time"
)

// Job is steps that share a machine.
type Job struct {
	ID         string // the same for all entries of a matrix
	Name       string
	Source     Source
	Steps      []Step
	Pins       []Pin
	Services   []string
	Obstacle   string        // why it cannot run on this machine, such as another system
	Timeout    time.Duration // 0 if it names none
	IsHook     bool          // it runs before a commit or push, and counts only where CI has no such check
	OnlyStaged bool          // it judges only the files that are about to be committed
}

// Step is a script, or an action for which none is known.
type Step struct {
	Source   Source
	Run      string
	Action   string
	Dir      string // from the top of the tree
	Env      map[string]string
	Pipefail bool
	Lacks    string // a value in its script or folder that only the CI service has
	Secret   string // one that it gets in its environment
}

// Pin is a version of a program that the project asks for.
type Pin struct {
	Program, Version string
	Source           Source
}

// Source is a place in a file of the tree.
type Source struct {
	File string
	Line int
}

func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}
