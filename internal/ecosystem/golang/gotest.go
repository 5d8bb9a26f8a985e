package golang

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"actiond/internal/core/unit"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/observe"
)

// starter is what `go test -exec` starts each test binary with. It puts the binary in its unit's scope or,
// without an observer, has it log what it opens. The tests see nothing of ours.
const starter = `/bin/sh -c 'group=$ACTIOND_GROUP logs=$ACTIOND_LOGS; unset ACTIOND_GROUP ACTIOND_LOGS $ACTIOND_OURS ACTIOND_OURS
if [ -z "$logs" ]; then [ -e "` + observe.EnterMark + `/$group` + unit.ScopeOwn + `$PWD" ]; exec "$@"; fi
mkdir -p "$logs$PWD"; program=$1; shift; exec "$program" "-test.testlogfile=$logs$PWD/.log" "$@"' sh`

// testRun is one `go test`, of which only the packages run that an edit can affect.
type testRun struct {
	helper.Session
	program string // go
	command testCommand
	units   helper.Units
	survey  *survey
	env     []string // for the go command
	ask     *unit.Ask
}

// runTests stands in for the program in the first argument, with `test` and the other arguments.
func runTests(s helper.Session, args []string) error {
	t, hasChannel, understood := newTestRun(s, args)
	if !understood || !hasChannel {
		return t.becomeGo(args[1:])
	}
	reply, err := t.choose(args)
	if err != nil {
		return t.becomeGo(args[1:])
	}
	// Packages are reused across changes to functions that they never execute. Those must still compile.
	var changed []string
	for _, reused := range reply.Reused {
		changed = append(changed, reused.Despite...)
	}
	compiles := sync.OnceValue(func() bool { return t.compiles(slices.Compact(slices.Sorted(slices.Values(changed)))) })
	go compiles()
	failed := t.run(reply.Run, reply.Observed, nil)
	var doubted []string
	for _, reused := range reply.Reused {
		if len(reused.Despite) > 0 && !compiles() {
			doubted = append(doubted, reused.Name)
		} else {
			s.Printf("%s", reused.Output)
		}
	}
	_, _ = t.units.Call(unit.Request{End: &unit.End{}}) // the group also ends with its check
	return errors.Join(failed, t.run(doubted, reply.Observed, nil))
}

// learnTests runs the packages that have passed once more, to find out which functions they execute.
func learnTests(s helper.Session, args []string) error {
	t, _, understood := newTestRun(s, args)
	if !understood {
		return helper.ErrFailed
	}
	reply, err := t.choose(args)
	if err != nil || len(reply.Run) == 0 {
		return err
	}
	var linked []string
	for _, u := range t.ask.Units {
		if slices.Contains(reply.Run, u.Name) {
			linked = append(append(linked, u.Name), u.Components[u.Own:]...)
		}
	}
	overlay, err := writeOverlay(t.units.Dir, t.survey.detail(t.ask.Components, slices.Compact(slices.Sorted(slices.Values(linked)))))
	if err == nil {
		reply, err = t.units.Call(unit.Request{Ask: t.ask})
	}
	if err != nil {
		return err
	}
	return t.run(reply.Run, true, []string{"-overlay=" + overlay, "-vet=off"})
}

func newTestRun(s helper.Session, args []string) (t *testRun, hasChannel, understood bool) {
	t = &testRun{Session: s, program: args[0]}
	t.units, hasChannel = helper.TakeUnits()
	if t.command, understood = parseTestCommand(args[1:]); !understood || len(t.command.patterns) == 0 {
		return t, hasChannel, false
	}
	var err error
	if t.survey, err = takeSurvey(s, t.program, t.command); err != nil {
		return t, hasChannel, false
	}
	headers, err := sharedHeaders(s, t.survey.foreignFolders())
	if headers != "" {
		t.env = append(t.env, "CGO_CPPFLAGS="+t.survey.settings["CGO_CPPFLAGS"]+" -DACTIOND_HEADERS=0x"+headers)
	}
	defaults, understood := parseTestCommand(strings.Fields(t.survey.settings["GOFLAGS"]))
	if err != nil || !understood || !hasChannel || len(t.survey.tested) == 0 {
		return t, hasChannel, false
	}
	t.command.flags = append(defaults.flags, t.command.flags...)
	t.ask = &unit.Ask{Noun: "package", Key: append(t.survey.key(), t.command.flags...), Env: os.Environ(), Logs: true}
	t.ask.Components, err = t.survey.components()
	for _, tested := range t.survey.tested {
		t.ask.Units = append(t.ask.Units, t.survey.unitOf(tested, headers))
	}
	return t, hasChannel, err == nil
}

// becomeGo replaces this process with the plain command.
func (t *testRun) becomeGo(args []string) error {
	cmd := t.Command(t.env, append([]string{t.program, "test"}, args...))
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}

// choose asks which packages must run, and tells as much as that takes.
func (t *testRun) choose(args []string) (*unit.Reply, error) {
	if self, err := os.Executable(); err == nil {
		argv := append([]string{self, "builtin", "go-learn"}, args...)
		t.ask.Learner = &unit.Command{Argv: argv, Dir: t.survey.dir, Env: t.ask.Env}
	}
	greeting, err := t.units.Call(unit.Request{})
	if err == nil && !greeting.Observed {
		err = t.survey.widen(t.Session, t.ask.Units)
	}
	if err != nil {
		return nil, err
	}
	reply, err := t.units.Call(unit.Request{Ask: t.ask})
	if err == nil && len(reply.Wanted) > 0 {
		t.survey.detail(t.ask.Components, reply.Wanted)
		reply, err = t.units.Call(unit.Request{Ask: t.ask})
	}
	if err == nil && len(reply.Wanted) > 0 { // another run has changed what is known
		err = helper.ErrFailed
	}
	return reply, err
}

func (t *testRun) compiles(packages []string) bool {
	if len(packages) == 0 {
		return true
	}
	build := t.Command(t.env, slices.Concat([]string{t.program, "build", "-o", os.DevNull}, t.command.buildFlags, noStamps, packages))
	build.Stderr = io.Discard // the tests will say the same
	return build.Run() == nil
}

// run tests the packages in that order, and tells how each ends.
func (t *testRun) run(packages []string, isObserved bool, moreFlags []string) error {
	if len(packages) == 0 {
		return nil
	}
	if t.command.has("-p", "-p=1") {
		slices.Sort(packages) // they may rely on their turns
	}
	logs, env := filepath.Join(t.units.Dir, t.units.Group), append(slices.Clone(t.env), "ACTIOND_GROUP="+t.units.Group)
	if !isObserved {
		env = append(env, "ACTIOND_LOGS="+logs)
	}
	if t.survey.settings["GOTMPDIR"] == "" { // a go command that is stopped leaves all that it has built there
		env = append(env, "GOTMPDIR="+t.units.Dir, "ACTIOND_OURS=GOTMPDIR")
	}
	t.units.Enter(unit.ScopeNone)
	results := newSplitter(t.command.has("-json", "-json", "-json=true"), packages, func(done unit.Done) {
		tested := t.survey.packages[done.Name]
		if hasTests := t.survey.packages[done.Name+".test"] != nil; hasTests && !isObserved {
			done.Reads, done.Blind = readLog(filepath.Join(logs, tested.Dir, ".log"), tested.Dir)
		}
		_ = t.units.Tell(unit.Request{Done: &done}) // then it runs again
	})
	argv := slices.Concat([]string{t.program, "test", "-exec", starter}, t.command.flags, moreFlags, packages)
	return t.watch(t.Command(env, argv), results.read)
}

// watch shows a program's output, and then each line of it to visit.
func (t *testRun) watch(cmd *exec.Cmd, visit func(line []byte)) error {
	cmd.Stderr = os.Stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(pipe); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		t.Printf("%s", line)
		visit(line)
	}
	return helper.Failure(cmd.Wait())
}
