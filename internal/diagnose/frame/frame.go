// Package frame follows how a CI system divides a log into steps, to tell which
// command failed and which lines are that command's own output.
package frame

import (
	"bytes"
	"strconv"

	"actiond/internal/core/logline"
)

// Ending is how a step or a whole job ended.
type Ending uint8

// The endings.
const (
	Unknown Ending = iota
	Passed
	Failed
)

// Role says who wrote a line.
type Role uint8

// The roles of a line.
const (
	Output  Role = iota // the step's command
	Command             // the CI system, to open a step
	Script              // the CI system, to echo the step's script
	Exit                // the CI system, to report a failure without its cause
	Chrome              // the CI system: markers and settings
)

// Step is one command's part of the log.
type Step struct {
	Name     string // may be empty
	Command  string
	Ending   Ending // may change until the log ends
	ExitCode int
	Chore    bool // the runner's own work, such as fetching sources or uploading artifacts
}

// maxFailed bounds the failed steps of a job. Past it, each replaces the one before.
const maxFailed = 8

// Framer is fed every line of one log, in order.
type Framer struct {
	JobName string // if the log has told it

	step    *Step
	failed  []*Step
	ending  Ending // of the job
	plain   bool
	closing bool // the last line ended its step

	view   runView
	github github
	travis travis
	gitlab gitlab
}

// New returns a Framer. With a command, the log is that command's bare output,
// and text in it that resembles a CI system's is ordinary output.
func New(command string) *Framer {
	return &Framer{step: &Step{Command: command}, plain: command != ""}
}

// Next takes a raw line and its clean form. It returns the part of clean that
// follows the CI system's prefix, the line's role and its step.
func (f *Framer) Next(raw, clean []byte) ([]byte, Role, *Step) {
	text := logline.TrimStamp(f.view.trim(clean))
	if f.plain {
		return text, Output, f.step
	}
	if f.closing {
		f.closing = false
		f.open(nil)
	}
	role := f.github.read(f, text)
	if role == Output && !f.github.seen && len(text) > 0 && (f.travis.quoting || mayFrame(text[0])) {
		if role = f.travis.read(f, raw, text); role == Output {
			if role = f.gitlab.read(f, raw, text); role == Output {
				role = readJenkins(f, text)
			}
		}
	}
	if f.ending == Passed && role == Output && len(text) > 0 {
		f.ending = Unknown // that was not the end
	}
	return text, role, f.step
}

// mayFrame reports whether Travis, GitLab or Jenkins has a line of its own that starts with c.
// It spares most lines of a large log thirty comparisons.
func mayFrame(c byte) bool { return c-'A' < 26 || c == '$' || c == '[' || c == 't' || c == 's' }

// End returns how the job ended and the steps that failed, after the last line.
func (f *Framer) End() (Ending, []*Step) {
	f.github.closeStep(f)
	if len(f.failed) > 0 && f.ending == Unknown {
		f.ending = Failed
	}
	if f.ending == Unknown && f.github.finished && !f.github.doubtful {
		f.ending = Passed
	}
	return f.ending, f.failed
}

func (f *Framer) open(command []byte) {
	f.step = &Step{Name: f.view.step, Command: string(command)}
}

// pass marks the current step as passed, unless it failed.
func (f *Framer) pass() {
	if f.step.Ending == Unknown {
		f.step.Ending = Passed
	}
}

func (f *Framer) fail(step *Step, exitCode int) {
	f.ending = Failed
	if step.Ending == Failed {
		return
	}
	step.Ending, step.ExitCode = Failed, exitCode
	if len(f.failed) == maxFailed {
		f.failed[maxFailed-1].Ending = Passed
		f.failed = f.failed[:maxFailed-1]
	}
	f.failed = append(f.failed, step)
}

func starts(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix
}

func holds(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

// numberAfter returns the number that follows the last occurrence of marker, or -1.
func numberAfter(text []byte, marker string) int {
	at := bytes.LastIndex(text, []byte(marker))
	if at < 0 {
		return -1
	}
	rest := text[at+len(marker):]
	n, err := strconv.Atoi(string(rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]))
	if err != nil {
		return -1
	}
	return n
}
