package shell

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"actiond/internal/testing/testkit"
)

// shells are what /bin/sh is on Debian and on macOS.
var shells = [][]string{{"dash"}, {"bash", "--posix"}}

type ending struct {
	code           int
	stdout, stderr string
}

func execute(shell []string, dir, script string) ending {
	var stdout, stderr bytes.Buffer
	command := exec.Command(shell[0], append(shell[1:], "-c", script, "sh", "first")...)
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	_ = command.Run()
	return ending{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func strict(t *testing.T, text string) string {
	t.Helper()
	script, err := Strict(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return script
}

func TestAScriptEndsAtItsFirstFailure(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	for text, want := range map[string]string{ // the exit code, and the words printed
		"false && echo a\necho b":                 "1",
		"(exit 7); echo a":                        "7",
		"echo a&&(exit 7)&&echo b;echo c":         "7 a",
		"! echo a\necho b":                        "1 a",
		"! false; ! echo a | grep -q b; echo c":   "0 c",
		"! no-such-program; echo a":               "127",
		"! command -v no-such-program; echo a":    "0 a",
		"{ false; echo a; } && echo b":            "1",
		"f() { false && echo a; echo b; }; f":     "1",
		"f() { [ -e no ]; } && echo a":            "0 a",
		"x=$(false | cat); echo a":                "1",
		"x=`false && echo a; echo b`; echo c":     "1",
		"echo $(false; echo a) $(false | cat) b":  "0 a b",
		"echo 'false; echo a' >f; . ./f":          "1",
		"false | cat & wait $!":                   "1",
		"false && echo a & wait $!":               "1",
		"set +e; false && echo a; echo $?":        "0 1",
		"set +e; (exit 3) | cat; echo $?; ! true": "1 3",
		"trap 'echo a' EXIT; false && :; echo b":  "1 a",
		"set -u; IFS=1; echo $1 | cat; false":     "1 first",

		// Conditions.
		"[ -e no ] && echo a":                                     "1",
		"[ -e no ] && echo a; echo b":                             "0 b",
		"for f in no; do [ -e $f ] && echo a; done | cat":         "0",
		"test -e no && echo a; command -v nothing && echo b; :":   "0",
		"[[ -e no ]] && echo a; [[ -d . ]] && echo b":             "0 b",
		"[[ -e no ]]; echo a":                                     "1",
		"[ -d . ] && false && echo a; echo b":                     "1",
		"false && [ -d . ] && echo a; echo b":                     "1",
		"[ -e no ] && [ -d . ]; echo a":                           "1",
		"[ -e no ] || [ -e neither ] && echo a; :":                "0",
		"for f in no; do [ -e $f ] && echo a; done; echo b":       "0 b",
		"f() { [ -e no ] && echo a; }; f; echo b":                 "1",
		"f() { [ -e no ] && echo a; }; f || echo b":               "0 b",
		"f() { [ $1 = x ] && echo a; }; f x; f y || echo b":       "0 a b",
		"is() { [ -e no ]; }; is && echo a; :":                    "0",
		"false && echo a || echo b":                               "0 b",
		"while false && :; do :; done; until ! false; do :; done": "0",
		"grep -q x /dev/null && echo a && exit 1; echo b":         "0 b",
		"echo x | grep -q x && { echo a; exit 4; }; echo b":       "4 a",
		"die() { exit 2; }; false && die; echo a":                 "0 a",
		"false && exit 0; echo a":                                 "1",
		"for i in 1 2; do grep -q x /dev/null && break; done":     "1",
		"for i in false true; do $i && break; echo a; done":       "0 a",
		"if { echo x; exit 1; } | grep -q x; then echo a; fi":     "0 a",
		"! { echo x; exit 1; } | grep -q x":                       "1",
		"false | tee log || exit 5":                               "5",

		// Pipes.
		"(exit 3) | (exit 4) | cat":                        "4",
		"(exit 3) 2>&1 | tail -20; echo a":                 "3",
		"{ false; echo a; } | cat":                         "1",
		"echo a | while read -r x; do false; echo b; done": "1",
		"yes | head -1; yes | cat | grep -q y":             "0 y",
		"{ seq 200000; exit 3; } | head -1":                "3 1",
		"{ trap '' PIPE; seq 200000; } | head -1":          "0 1",
		"yes | false":                           "1",
		"true | (exit 141)":                     "141",
		"exec false | cat":                      "1",
		"{ trap 'echo a' EXIT; exit 3; } | cat": "3 a",
		"exec 9>&1 8>&1; echo a >&9 | cat; echo b | cat >&8": "0 a b",
		"set -euo pipefail; yes | head -1":                   "0 y",
		"false &>log; echo a":                                "1",
		"false |& cat; echo $(<log)":                         "1",

		// Layout.
		"cat <<E | tr a b && cat <<-'F'\na && $1\nE\n\t| $1\n\tF\necho c": "0 b && first | $1 c",
		"[ -d . ] && cat <<E\na\nE\n! cat <<E\nb\nE":                      "1 a b",
		"echo a && # it's\n  echo b \\\n  | # c\n cat # d":                "0 a b",
		">log echo a | cat; <log cat && echo 'b && c'":                    "0 a b && c",
		"case x in x) false && echo a;; esac; echo b":                     "1",
		"# nothing": "0",
	} {
		script := strict(t, text)
		for _, shell := range shells {
			ended := execute(shell, t.TempDir(), script)
			if got := strings.Join(strings.Fields(fmt.Sprintln(ended.code, ended.stdout)), " "); got != want {
				t.Errorf("%s: %q gives %q, want %q\n%s", shell[0], text, got, want, ended.stderr)
			}
		}
	}
}

func TestTheLogNamesTheCommandThatFailed(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	for text, want := range map[string]string{
		"true\n! grep -q '' \"$0\" /etc/passwd -s\ntrue": stopNotice + "line 2: ! grep -q '' \"$0\" /etc/passwd -s\n",
		"true &&\n  test -e no &&\n  test -d .":          stopNotice + "line 2: test -e no\n",
		"f() {\n  false | cat\n}\nf":                     stopNotice + "line 2: false | cat\n",
		"true; false \\\n  a":                            stopNotice + "line 1: false ...\n",
		"true; exit 1":                                   "",
		"false || true; yes | head -1":                   "",
	} {
		for _, shell := range shells {
			if got := execute(shell, t.TempDir(), strict(t, text)).stderr; got != want {
				t.Errorf("%s: %q logs %q, want %q", shell[0], text, got, want)
			}
		}
	}
	got := execute([]string{"dash"}, t.TempDir(), strict(t, "true | cat\n\nno-such-program")).stderr
	if !strings.HasPrefix(got, "sh: 3: no-such-program") {
		t.Errorf("the shell's own line number: %q", got)
	}
}

func TestASlowEndlessWriterIsCutOff(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	const text = "while :; do echo a; sleep 0.05; done | head -1"
	file, _, _ := parse(text)
	r := newRewriter(text, file, false)
	r.drainSeconds = 0
	for _, shell := range shells {
		if got := execute(shell, t.TempDir(), r.script()); got != (ending{stdout: "a\n"}) {
			t.Errorf("%s: got %+v", shell[0], got)
		}
	}
}

func TestASimpleCommandIsLeftAlone(t *testing.T) {
	for _, text := range []string{"make test", `A=1 go test "$B" ./... >log 2>&1 # all`, "echo $(a | b)"} {
		if got := strict(t, text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestALongScriptStillFitsInAnArgument(t *testing.T) {
	got := execute([]string{"sh"}, t.TempDir(), strict(t, strings.Repeat("true and more\n", 6000)+"(exit 3) && true\ntrue"))
	if got.code != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestASyntaxErrorHasItsLine(t *testing.T) {
	for text, line := range map[string]int{"a\nb 'c": 2, "a &&": 1, "a\n\nif b; then c": 3, "a\ncat <<E\nb": 2} {
		_, err := Strict(text)
		if mistake, ok := errors.AsType[*SyntaxError](err); !ok || mistake.Line != line {
			t.Errorf("%q: got %v, want line %d", text, err, line)
		}
	}
}

func TestAsWrittenKeepsTheRulesOfSh(t *testing.T) {
	for _, text := range []string{"false; echo a", "false | cat", "[ -e no ] && echo a", "false && exit 3", "echo a # b", "echo a;", "echo a && false"} {
		want := execute([]string{"sh"}, t.TempDir(), text)
		got := execute([]string{"sh"}, t.TempDir(), strict(t, "true && ("+AsWritten(text)+")"))
		if got.code != want.code || got.stdout != want.stdout {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

// Fuzzed scripts are only parsed, never run.
func FuzzStrict(f *testing.F) {
	for _, seed := range []string{
		"a && b | c\n! d", "[ a ] && cat <<E | b\n$(c; d)\nE\n", "f() { a; } && x=`b | c` &", "[[ a ]] && time b |& c",
		"case a in b) c && d;; esac >e", "for a in $(b | c); do d && break; done", "if ! a | tee; then >b; fi",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if same := EditCalls(text, func(words []string) []string { return words }); same != text {
			t.Errorf("%q became %q without an edit", text, same)
		}
		script, err := Strict(text)
		if _, isSyntax := errors.AsType[*SyntaxError](err); isSyntax {
			return
		}
		if _, _, err := parse(script); err != nil || strings.Count(script, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q: %v", text, script, err)
		}
	})
}
