package rust

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/unit"
	"actiond/internal/ecosystem/helper"
)

// testRun is one `cargo test`. Its programs can leave files for one another, so they run together, in cargo's order.
type testRun struct {
	helper.Session
	argv    []string
	units   helper.Units
	targets []*target
}

// runTests stands in for the program in the first argument, with `test` and the other arguments.
func runTests(s helper.Session, args []string) error {
	t := &testRun{Session: s, argv: slices.Concat(args[:1], []string{"test"}, args[1:])}
	reply := t.ask(args)
	if reply == nil {
		return t.Become(nil, t.argv)
	}
	if reply.Learning {
		t.learn(reply.Run)
		return nil
	}
	for _, name := range reply.Alone {
		t.scout(name)
	}
	var failed error
	if len(reply.Run) == len(t.targets) {
		failed = t.run(nil)
	} else {
		for _, name := range reply.Run {
			failed = errors.Join(failed, t.run(t.selectorOf(name)))
		}
	}
	_, _ = t.units.Call(unit.Request{End: &unit.End{}}) // the group also ends with its check
	if exit, exited := errors.AsType[*exec.ExitError](failed); exited && exit.ExitCode() > 1 {
		os.Exit(exit.ExitCode())
	}
	return helper.Failure(failed)
}

// ask returns nil if the command must run as it is.
func (t *testRun) ask(args []string) *unit.Reply {
	var hasChannel bool
	if t.units, hasChannel = helper.TakeUnits(); !hasChannel || !hasOneOutput() {
		return nil
	}
	t.targets = listTargets(t.Session, args[0], args[1:])
	self, err := os.Executable()
	dir, lost := os.Getwd()
	if len(t.targets) < 2 || err != nil || lost != nil {
		return nil
	}
	ask := &unit.Ask{Noun: "target", Together: true, Env: os.Environ()}
	ask.Learner = &unit.Command{Argv: append([]string{self, "builtin", "cargo-test"}, args...), Dir: dir, Env: ask.Env}
	for _, target := range t.targets {
		ask.Units = append(ask.Units, unit.Unit{Name: target.name})
	}
	reply, _ := t.units.Call(unit.Request{Ask: ask}) // without one, cargo runs them all
	return reply
}

// hasOneOutput reports whether cargo's headings and the tests' results go to one place, where their order shows.
func hasOneOutput() bool {
	out, outErr := os.Stdout.Stat()
	complaints, err := os.Stderr.Stat()
	return outErr == nil && err == nil && os.SameFile(out, complaints)
}

func (t *testRun) selectorOf(name string) []string {
	return t.targets[slices.IndexFunc(t.targets, func(target *target) bool { return target.name == name })].selector
}

func (t *testRun) runAlone(name string) (output []byte, passed bool) {
	var both bytes.Buffer
	cmd := t.Command(nil, slices.Concat(t.argv, t.selectorOf(name)))
	cmd.Stdout, cmd.Stderr = &both, &both
	err := cmd.Run()
	return both.Bytes(), err == nil
}

// learn runs each target in its scope. There cargo looks at all its sources, and at no others.
func (t *testRun) learn(names []string) {
	for _, name := range names {
		t.units.Enter(unit.ScopeOwn + name)
		_, passed := t.runAlone(name)
		t.units.Enter(unit.ScopeNone)
		_ = t.units.Tell(unit.Request{Done: &unit.Done{Name: name, Passed: passed}}) // then it is learned next time
	}
}

// scout builds and runs one target before the others are built, and shows only a failure.
func (t *testRun) scout(name string) {
	if output, passed := t.runAlone(name); !passed {
		t.Printf("%s", output)
		_ = t.units.Tell(unit.Request{Done: &unit.Done{Name: name}}) // the whole run fails too
		time.Sleep(time.Second)                                      // in which actiond stops us
	}
}

// run shows cargo's output, and tells how each of its programs has ended.
func (t *testRun) run(selector []string) error {
	cmd := t.Command(nil, slices.Concat(t.argv, selector))
	pipe, err := cmd.StdoutPipe()
	if cmd.Stdin, cmd.Stderr = os.Stdin, cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	results := map[string]*unit.Done{}
	var current *unit.Done
	var start time.Time
	for lines := bufio.NewReader(io.TeeReader(pipe, t.Out)); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if name := t.announcedBy(strings.TrimSpace(line)); name != "" {
			if results[name] == nil {
				results[name] = &unit.Done{Name: name, Passed: true}
			}
			current, start = results[name], time.Now()
		} else if hasFailed := strings.HasPrefix(line, "test result: FAILED"); current != nil &&
			(hasFailed || strings.HasPrefix(line, "test result: ok")) {
			current.Passed, current.Duration = current.Passed && !hasFailed, current.Duration+time.Since(start)
			_ = t.units.Tell(unit.Request{Done: current}) // it is only a hint
		}
	}
	return cmd.Wait()
}

// announcedBy returns the name of the target whose program starts with that line, or "".
func (t *testRun) announcedBy(line string) string {
	if heading := headingOf(line); heading != "" {
		for _, target := range t.targets {
			if slices.Contains(target.headings, heading) {
				return target.name
			}
		}
	}
	return ""
}
