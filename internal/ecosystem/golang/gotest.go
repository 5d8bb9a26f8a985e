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

	"actiond/internal/core/unit"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/observe"
)

// starter is what `go test -exec` starts each test binary with. It puts the binary in its unit's scope or,
// without an observer, has it log what it opens. The tests see nothing of ours.
const starter = `/bin/sh -c 'group=$ACTIOND_GROUP logs=$ACTIOND_LOGS
unset ACTIOND_GROUP ACTIOND_LOGS $ACTIOND_OURS ACTIOND_OURS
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

	isObserved, hasFailure bool
	awaits                 bool         // other workers run further packages
	share                  *shareOutput // nil unless these packages run for another worker
}

// runTests stands in for the program in the first argument, with `test` and the other arguments.
func runTests(s helper.Session, args []string) error {
	t := &testRun{Session: s, program: args[0]}
	if !t.prepare(args[1:]) {
		return t.becomeGo(args[1:])
	}
	reply, err := t.choose(args)
	if err != nil {
		return t.becomeGo(args[1:])
	}
	if t.awaits = reply.Awaits; reply.IsShare {
		t.share = &shareOutput{}
	}
	if t.command.keepsOrder() {
		return t.runInOrder(reply)
	}
	return t.runLikeliestFirst(reply)
}

// runLikeliestFirst starts with the packages that may fail, and prints the reused ones last.
func (t *testRun) runLikeliestFirst(reply *unit.Reply) error {
	var standing []unit.Reused
	var doubted []string
	var compiling sync.WaitGroup
	compiling.Go(func() { standing, doubted = t.confirm(reply.Reused) })
	failed := t.run(reply.Run, func(string) {})
	compiling.Wait()
	for _, reused := range standing {
		t.Printf("%s", reused.Output.Bytes())
	}
	return t.end(errors.Join(failed, t.run(doubted, func(string) {})))
}

// runInOrder prints each package where Go would.
func (t *testRun) runInOrder(reply *unit.Reply) error {
	standing, doubted := t.confirm(reply.Reused)
	outputs := map[string][]byte{} // what is left to print of the packages that have ended
	for _, reused := range standing {
		outputs[reused.Name] = reused.Output.Bytes()
	}
	packages := slices.Concat(reply.Run, doubted)
	place := func(name string) int { return slices.Index(t.survey.order, name) }
	slices.SortFunc(packages, func(a, b string) int { return place(a) - place(b) })
	waiting, running := t.survey.order, slices.Clone(packages)
	catchUp := func() {
		for ; len(waiting) > 0 && !slices.Contains(running, waiting[0]); waiting = waiting[1:] {
			t.Printf("%s", outputs[waiting[0]])
		}
	}
	catchUp()
	err := t.run(packages, func(ended string) {
		running = slices.DeleteFunc(running, func(name string) bool { return name == ended })
		catchUp()
	})
	running = nil
	catchUp()
	return t.end(err)
}

// confirm doubts the packages that are reused across a change to functions, if those do not compile.
func (t *testRun) confirm(all []unit.Reused) (standing []unit.Reused, doubted []string) {
	var changed []string
	for _, reused := range all {
		changed = append(changed, reused.Despite...)
	}
	if slices.Sort(changed); len(changed) == 0 || t.compiles(slices.Compact(changed)) {
		return all, nil
	}
	for _, reused := range all {
		if len(reused.Despite) > 0 {
			doubted = append(doubted, reused.Name)
		} else {
			standing = append(standing, reused)
		}
	}
	return standing, doubted
}

func (t *testRun) compiles(packages []string) bool {
	start := []string{t.program, "build", "-o", os.DevNull}
	build := t.Command(t.env, slices.Concat(start, t.command.buildFlags, noStamps, packages))
	build.Stderr = io.Discard // the tests will say the same
	return build.Run() == nil
}

// end closes the group, and passes on how Go has ended.
func (t *testRun) end(failed error) error {
	end := &unit.End{}
	if failed != nil && !t.hasFailure {
		end.Void = "Go failed, and none of its packages"
	}
	if othersFailed := t.endWithShares(end); failed == nil && othersFailed {
		return helper.ErrFailed
	}
	if exit, exited := errors.AsType[*exec.ExitError](failed); exited && exit.ExitCode() > 1 {
		os.Exit(exit.ExitCode()) // such as 2 for a flag that Go refuses
	}
	return helper.Failure(failed)
}

// prepare finds out what goes into each package's tests. It reports false if the command must run as it is.
func (t *testRun) prepare(args []string) bool {
	var hasChannel, understood bool
	t.units, hasChannel = helper.TakeUnits()
	if t.command, understood = parseTestCommand(args); !understood || len(t.command.patterns) == 0 {
		return false
	}
	var err error
	if t.survey, err = takeSurvey(t.Session, t.program, t.command); err != nil {
		return false
	}
	headers, err := sharedHeaders(t.Session, t.survey.foreignFolders())
	if headers != "" {
		t.env = append(t.env, saltedFlags(t.survey.settings["CGO_CPPFLAGS"], headers))
	}
	defaults, understood := parseTestCommand(strings.Fields(t.survey.settings["GOFLAGS"]))
	if err != nil || !understood || !hasChannel || len(t.survey.tested) == 0 {
		return false
	}
	t.command.flags = append(defaults.flags, t.command.flags...)
	if t.survey.order == nil { // GOFLAGS may yet ask for one
		for _, tested := range t.survey.tested {
			t.survey.order = append(t.survey.order, tested.ImportPath)
		}
	}
	t.ask = &unit.Ask{Noun: "package", Key: append(t.survey.key(), t.command.flags...), Env: os.Environ(), Logs: true}
	t.ask.Tools, t.ask.Width = t.survey.tools(), t.command.width()
	t.ask.Components, err = t.survey.components()
	for _, tested := range t.survey.tested {
		t.ask.Units = append(t.ask.Units, t.survey.unitOf(tested, headers))
	}
	return err == nil && len(t.survey.order) == len(t.survey.tested)
}

func (t *testRun) becomeGo(args []string) error {
	if t.survey == nil {
		t.env = headerEnv(t.Session, t.program)
	}
	return t.Become(t.env, append([]string{t.program, "test"}, args...))
}

// choose asks which packages must run, and tells as much as that takes.
func (t *testRun) choose(args []string) (*unit.Reply, error) {
	if self, err := os.Executable(); err == nil {
		argv := append([]string{self, "builtin", "go-learn"}, args...)
		t.ask.Learner = &unit.Command{Argv: argv, Dir: t.survey.dir, Env: t.ask.Env}
	}
	greeting, err := t.units.Call(unit.Request{})
	if err != nil {
		return nil, err
	}
	if t.isObserved = greeting.Observed; !t.isObserved {
		if err := t.survey.widen(t.Session, t.ask.Units); err != nil {
			return nil, err
		}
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

// run tests the packages in that order, and tells actiond and then ended of each.
func (t *testRun) run(packages []string, ended func(name string), moreFlags ...string) error {
	if len(packages) == 0 {
		return nil
	}
	logs, env := filepath.Join(t.units.Dir, t.units.Group), append(slices.Clone(t.env), "ACTIOND_GROUP="+t.units.Group)
	if !t.isObserved {
		env = append(env, "ACTIOND_LOGS="+logs)
	}
	if t.survey.settings["GOTMPDIR"] == "" { // a go command that is stopped leaves all that it has built there
		env = append(env, "GOTMPDIR="+t.units.Dir, "ACTIOND_OURS=GOTMPDIR")
	}
	t.units.Enter(unit.ScopeNone)
	results := newSplitter(t.command.printsJSON(), packages, func(done unit.Done) {
		if dir := t.survey.packages[done.Name].Dir; !t.isObserved && t.survey.hasTests(done.Name) {
			done.Reads, done.Blind = readLog(filepath.Join(logs, dir, ".log"), dir)
		}
		t.hasFailure = t.hasFailure || !done.Passed
		_ = t.units.Tell(unit.Request{Done: &done}) // then it runs again
		ended(done.Name)
	})
	argv := slices.Concat([]string{t.program, "test", "-exec", starter}, t.command.flags, moreFlags, packages)
	return t.watch(t.Command(env, argv), results.read)
}

// watch shows a program's output, and then each line of it to visit.
func (t *testRun) watch(cmd *exec.Cmd, visit func(line []byte)) error {
	stdout := t.Out
	if cmd.Stderr = os.Stderr; t.share != nil {
		stdout, cmd.Stderr = io.MultiWriter(t.Out, &t.share.stdout), io.MultiWriter(os.Stderr, &t.share.stderr)
	}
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
		_, _ = stdout.Write(line) // Go's result counts, whoever reads this
		visit(line)
	}
	return cmd.Wait()
}
