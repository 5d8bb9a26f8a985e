package frame

import (
	"bytes"

	"actiond/internal/core/logline"
)

// github reads GitHub Actions logs. A step opens with a group that echoes its
// script and settings; nothing marks its end but the next step.
type github struct {
	seen, finished bool

	opening   []byte // the command of a "Run" group that the next line must confirm
	inCleanup bool
	inHeader  bool
	inScript  bool // the header starts with it
	script    bool // the step is a script, whose failure the runner always reports
	container bool // the step is a container action, which may fail without a word
	doubtful  bool // the job's last step was one
	annotated bool // the step printed an error annotation
}

func (g *github) read(f *Framer, text []byte) Role {
	if g.opening != nil {
		g.confirm(f, text)
	}
	if g.inHeader && !starts(text, "##[error]") {
		g.script = g.script || starts(text, "shell: ")
		g.inHeader = !starts(text, "##[endgroup]")
		if g.inScript = g.inScript && g.inHeader && !g.script; g.inScript {
			return Script
		}
		return Chrome
	}
	g.inHeader = false
	switch {
	case starts(text, "##["):
		return g.readTag(f, text)
	case starts(text, "Complete job name: "):
		f.JobName = string(text[len("Complete job name: "):])
	case string(text) == "Post job cleanup.":
		g.next(f, []byte("Post job cleanup"), true)
		return Chrome
	case string(text) == "Cleaning up orphan processes":
		g.next(f, nil, true)
		g.finished = true
		return Chrome
	}
	return Output
}

func (g *github) readTag(f *Framer, text []byte) Role {
	if command, ok := bytes.CutPrefix(text, []byte("##[group]Run ")); ok {
		g.opening = bytes.Clone(command)
		return Command
	}
	if starts(text, "##[warning]") || starts(text, "##[notice]") {
		return Output
	}
	message, ok := bytes.CutPrefix(text, []byte("##[error]"))
	if !ok {
		g.container = g.container || starts(text, "##[command]") && holds(text, "docker run ")
		return Chrome
	}
	switch {
	case starts(message, "Process completed with exit code"):
		f.fail(f.step, max(0, numberAfter(message, "exit code ")))
		return Exit
	case starts(message, "The operation was canceled"), holds(message, "received a shutdown signal"),
		holds(message, "has timed out after"), holds(message, "exceeded the maximum execution time"):
		f.fail(f.step, 0)
	}
	g.annotated = true
	return Output
}

// confirm opens a step if text continues a step's header: programs also print
// groups whose title starts with "Run".
func (g *github) confirm(f *Framer, text []byte) {
	command := g.opening
	g.opening = nil
	echoed := bytes.Equal(bytes.TrimSpace(text), bytes.TrimSpace(command))
	action := !holds(command, " ") && bytes.ContainsAny(command, "@/")
	if echoed || action || len(text) == 0 || string(text) == "with:" || string(text) == "env:" || starts(text, "shell: ") {
		g.next(f, command, false)
		g.inHeader, g.inScript = true, echoed
	}
}

func (g *github) next(f *Framer, command []byte, cleanup bool) {
	g.closeStep(f)
	if cleanup && g.container {
		g.doubtful = true
	} else if len(f.failed) == 0 || g.inCleanup {
		f.pass()
	}
	g.inCleanup, g.finished = cleanup, false
	f.open(command)
	g.seen, g.script, g.container, g.annotated = true, false, false, false
}

// closeStep fails an action that printed an error. In a script, error
// annotations come from problem matchers too, and prove nothing.
func (g *github) closeStep(f *Framer) {
	if g.annotated && !g.script {
		f.fail(f.step, 0)
	}
}

// runView reads the "job<TAB>step<TAB>" that `gh run view --log` puts before each line.
type runView struct {
	decided, active bool
	step            string
}

func (v *runView) trim(line []byte) []byte {
	if v.decided && !v.active {
		return line
	}
	_, rest, _ := bytes.Cut(line, []byte("\t"))
	step, text, ok := bytes.Cut(rest, []byte("\t"))
	if !v.decided && len(line) > 0 {
		v.decided, v.active = true, ok && len(logline.TrimStamp(text)) < len(text)
	}
	if !v.active || !ok {
		return line
	}
	if string(step) == "UNKNOWN STEP" {
		step = nil
	}
	if string(step) != v.step {
		v.step = string(step)
	}
	return text
}
