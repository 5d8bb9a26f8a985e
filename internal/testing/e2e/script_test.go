package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/testing/testkit"
)

// TestScript runs the scenarios in testdata/script, whose README lists their commands.
func TestScript(t *testing.T) {
	runScripts(t, "*.txtar", runtime.GOOS == "linux")
}

// TestScriptUnobserved requires the same verdicts of the scenarios about observing, where nothing is observed.
func TestScriptUnobserved(t *testing.T) { runScripts(t, observedScripts+"*.txtar", false) }

const (
	observedScripts = "observed-"
	unobserved      = plan.ObserveVariable + "=off"
)

func runScripts(t *testing.T, pattern string, isObserved bool) {
	t.Parallel()
	deadline, _ := t.Deadline()
	scripts, err := filepath.Glob("testdata/script/" + pattern)
	must(t, err)
	testscript.RunT(scriptT{t}, testscript.Params{
		Files: scripts, Cmds: scriptCommands(), RequireUniqueNames: true, Deadline: deadline,
		Setup: func(env *testscript.Env) error { return setUpScript(env, isObserved) },
		Condition: func(name string) (bool, error) {
			if name != "observed" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return isObserved, nil
		},
	})
}

// scriptT lets a script's set-up reach its *testing.T.
type scriptT struct{ *testing.T }

func (t scriptT) Run(name string, test func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { test(scriptT{t}) })
}

func (scriptT) Verbose() bool { return testing.Verbose() }

const scriptKey = "script"

// script is one scenario on its machine, whose root is $WORK.
type script struct {
	*testscript.TestScript
	machine shell
	answer  any // the last JSON that actiond printed

	isObserved bool
}

func setUpScript(env *testscript.Env, isObserved bool) error {
	s := &script{machine: furnish(env.T().(scriptT).T, env.WorkDir), isObserved: isObserved}
	if !isObserved {
		s.machine = s.machine.with(unobserved)
	}
	env.Defer(s.machine.shutDown)
	env.Vars, env.Values[scriptKey] = append([]string{"WORK=" + env.WorkDir}, s.machine.env...), s
	return filepath.WalkDir(env.WorkDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content := s.machine.read(path)
			err = os.Remove(path)
			s.write(path, content)
		}
		return err
	})
}

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	add := func(name string, least int, command func(s *script, args []string)) {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < least {
				ts.Fatalf("%s takes no ! and at least %d arguments", name, least)
			}
			s := ts.Value(scriptKey).(*script)
			s.TestScript = ts
			command(s, args)
		}
	}
	add("need", 1, func(s *script, programs []string) { testkit.Need(s.machine.t, programs...) })
	add("tools", 1, (*script).tools)
	add("repo", 1, (*script).repo)
	add("commit", 0, func(s *script, _ []string) { s.commit() })
	add("remote", 0, func(s *script, _ []string) { s.here().pushable() })
	add("write", 1, func(s *script, args []string) { s.write(s.MkAbs(args[0]), linesOf(args[1:])) })
	add("plugin", 2, func(s *script, args []string) { s.machine.install(args[0], s.placed(args[1]), args[2:]...) })

	for _, name := range []string{"actiond", "git", "sh"} {
		add(name, 1, func(s *script, args []string) { s.run(0, name, args...) })
	}
	add("exits", 2, func(s *script, args []string) { s.run(s.number(args[0]), args[1], args[2:]...) })
	add("verdict", 2, (*script).verdict)
	add("check", 1, func(s *script, args []string) { s.verdict(slices.Insert(args, 1, "check")) })

	add("says", 1, func(s *script, texts []string) { s.expect(s.said(), slices.Insert(texts, 0, "has")) })
	add("output", 1, func(s *script, test []string) { s.expect(s.ReadFile("stdout"), test) })
	add("file", 2, func(s *script, args []string) { s.expect(s.ReadFile(args[0]), args[1:]) })
	add("json", 2, (*script).json)
	add("log", 2, (*script).log)
	add("stored", 1, func(s *script, test []string) { s.expect(s.machine.stored(), test) })
	add("fingerprint", 1, func(s *script, test []string) { s.expect(s.here().fingerprint()+"\n", test) })
	add("doctor", 2, (*script).doctor)
	return commands
}

func (s *script) here() shell { return s.machine.in(s.MkAbs(".")) }

func (s *script) said() string { return s.ReadFile("stdout") + s.ReadFile("stderr") }

// placed puts the machine's root in a file's text, where no other variable is expanded.
func (s *script) placed(text string) string { return strings.ReplaceAll(text, "$WORK", s.machine.root) }

func (s *script) write(path, content string) { s.machine.write(files{path: s.placed(content)}) }

func linesOf(words []string) string { return strings.Join(append(slices.Clone(words), ""), "\n") }

func (s *script) number(word string) int {
	number, err := strconv.Atoi(word)
	s.Check(err)
	return number
}

func (s *script) tools(programs []string) {
	for _, entry := range s.machine.withTools(programs...).env[len(s.machine.env):] {
		name, value, _ := strings.Cut(entry, "=")
		s.Setenv(name, value)
	}
}

func (s *script) repo(args []string) {
	s.run(0, "git", "init", "-q", s.machine.scratch(args[0]))
	s.Check(s.Chdir(s.machine.scratch(args[0])))
	s.commit()
}

func (s *script) commit() {
	s.run(0, "sh", "git add -A && git commit -q --allow-empty -m work && git rev-parse HEAD")
	s.Setenv("head", strings.TrimSpace(s.ReadFile("stdout")))
}

func (s *script) run(want int, name string, args ...string) {
	switch name {
	case "actiond":
		name = program // whatever the script has made of PATH
	case "sh":
		args = slices.Insert(args, 0, "-c")
	}
	code, err := 0, s.Exec(name, args...)
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		code, err = exit.ExitCode(), nil
	}
	s.Check(err)
	if code != want {
		s.Fatalf("exit code %d, want %d", code, want)
	}
	if name == program && slices.Contains(args, "--json") {
		decoder := json.NewDecoder(strings.NewReader(s.ReadFile("stdout")))
		decoder.UseNumber()
		s.answer = nil
		s.Check(decoder.Decode(&s.answer))
	}
}

// verdict is `verdict pass|fail|unknown ARG... [=> NAME:OUTCOME...]`.
func (s *script) verdict(args []string) {
	want, command := verdict.Verification(args[0]), args[1:]
	arrow := slices.Index(command, "=>")
	if arrow >= 0 {
		command = command[:arrow]
	}
	s.run(exitCodes[want], "actiond", append(slices.Clone(command), "--json")...)
	var run verdict.Run
	s.Check(json.Unmarshal([]byte(s.ReadFile("stdout")), &run))
	if run.Verification != want || run.Success != (want == pass) {
		s.Fatalf("the verdict is %s with success %t, want %s", run.Verification, run.Success, want)
	}
	if arrow >= 0 && (s.isObserved || !strings.HasPrefix(s.Name(), observedScripts)) {
		s.expect(outcomes(run)+"\n", []string{"is", strings.Join(args[arrow+2:], " ")})
	}
}

func (s *script) json(args []string) {
	if args[1] != "absent" {
		s.expect(s.field(args[0])+"\n", args[1:])
	} else if value := lookUp(s.answer, args[0]); value != nil {
		s.Fatalf("%s is %v, want none", args[0], value)
	}
}

func (s *script) field(path string) string {
	value := lookUp(s.answer, path)
	if value == nil {
		s.Fatalf("no %s in %v", path, s.answer)
	}
	return fmt.Sprint(value)
}

// lookUp follows a path with dots. In a list, a step is a position, "len", or the name of a job or a plugin.
func lookUp(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		list, isList := value.([]any)
		if !isList {
			object, _ := value.(map[string]any)
			value = object[step]
			continue
		}
		value = nil
		for i, item := range list {
			if step == strconv.Itoa(i) || lookUp(item, "plugin") == step || lookUp(item, "name") == step {
				value = item
			}
		}
		if step == "len" {
			value = len(list)
		}
	}
	return value
}

func (s *script) log(args []string) {
	s.run(0, "actiond", "log", s.field("jobs."+args[0]+".id"))
	s.expect(s.ReadFile("stdout"), args[1:])
}

func (s *script) doctor(args []string) {
	s.run(s.number(args[0]), "actiond", "doctor", "--json")
	s.expect(findingsOf(result{t: s.machine.t, stdout: s.ReadFile("stdout")}), args[1:])
}

// expect applies a test such as `has one two` to a text.
func (s *script) expect(text string, test []string) {
	verb, words := test[0], test[1:]
	holds := func(word string) bool { return strings.Contains(text, word) }
	var met bool
	switch {
	case verb == "is":
		met = text == linesOf(words)
	case len(words) == 0 || slices.Contains(words, ""):
		s.Fatalf("%s needs words that are not empty", verb)
	case verb == "has":
		met = !slices.ContainsFunc(words, func(word string) bool { return !holds(word) })
	case verb == "lacks":
		met = !slices.ContainsFunc(words, holds)
	case verb == "lines":
		met = strings.Count(text, "\n") == s.number(words[0])
	case verb == "as":
		s.Setenv(words[0], strings.TrimSuffix(text, "\n"))
		return
	default:
		s.Fatalf("%q is none of is, has, lacks, lines and as", verb)
	}
	if !met {
		s.Fatalf("want a text that %s %q, got:\n%.6000s", verb, words, text)
	}
}
