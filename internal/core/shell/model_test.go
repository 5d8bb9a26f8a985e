package shell

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

// piece is a part of a script, with a model of what it must do.
type piece struct {
	text string
	// run appends the numbers of the steps that run to trace. Outside a condition, a code other than 0 ends the script.
	run func(condition bool, trace *[]string) (code int)
}

// unmet is the exit code 1 of a test before &&. It ends nothing, until a subshell or the script ends with it.
const unmet = -1

func settled(code int) int { return max(code, -code) }

// settling returns the piece as a process of its own.
func settling(p piece) piece {
	return piece{p.text, func(condition bool, trace *[]string) int { return settled(p.run(condition, trace)) }}
}

// generator draws scripts. Their steps write to descriptor 3, which no pipe captures.
type generator struct {
	*rapid.T
	steps   int
	feeding bool // the next piece writes to a pipe
}

func (g *generator) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.T, "choice")
}

func (g *generator) step() piece {
	g.steps++
	name, code := fmt.Sprint(g.steps), rapid.SampledFrom([]int{0, 0, 0, 1, 7}).Draw(g.T, "code")
	text := fmt.Sprintf(g.pick("step %s %d", "A='&& |' step %s %d", "2>/dev/null step %s \\\n %d", "step %s %d </dev/null"), name, code)
	return piece{text, func(_ bool, trace *[]string) int {
		*trace = append(*trace, name)
		return code
	}}
}

func (g *generator) command(depth int) piece {
	if depth == 0 {
		return g.step()
	}
	body := func(format string) piece {
		inner := g.list(depth - 1)
		return piece{fmt.Sprintf(format, inner.text), inner.run}
	}
	switch form := g.pick("", "", "{ %s; }", "( %s )", "for i in 1; do %s; done", "case a in (a) %s;; esac", "if"); form {
	case "":
		return g.step()
	case "if":
		asked, then := g.list(depth-1), g.list(depth-1)
		return piece{fmt.Sprintf("if %s; then %s; fi", asked.text, then.text), func(condition bool, trace *[]string) int {
			if asked.run(true, trace) != 0 {
				return 0
			}
			return then.run(condition, trace)
		}}
	case "( %s )":
		return settling(body(form))
	default:
		return body(form)
	}
}

// pipeline has readers that wait for the end of their input, so that the trace has one order.
func (g *generator) pipeline(depth int) piece {
	reader, outer := g.pick("", "", "cat", "reader"), g.feeding
	g.feeding = outer || reader != ""
	first := g.command(depth)
	g.feeding = outer
	result := first
	switch reader {
	case "cat":
		result.text += g.pick(" | cat", "|cat|cat", " |\n cat", " | head -1")
	case "reader":
		second := settling(g.command(depth))
		result = piece{first.text + " | { cat; " + second.text + "; }", func(condition bool, trace *[]string) int {
			written, read := first.run(condition, trace), second.run(condition, trace)
			if read != 0 || condition {
				return read
			}
			return written
		}}
	}
	if g.pick("", "", "", "!") == "" {
		return result
	}
	return piece{"! " + result.text, func(_ bool, trace *[]string) int {
		if result.run(true, trace) == 0 {
			return 1
		}
		return 0
	}}
}

func (g *generator) andOr(depth int) piece {
	left := g.pipeline(depth)
	switch g.pick("", "", "&&", "||", "test") {
	case "&&":
		right := g.pipeline(depth)
		return piece{left.text + g.pick(" && ", "&&", " && # a | b\n") + right.text, func(condition bool, trace *[]string) int {
			if code := left.run(condition, trace); code != 0 {
				return code
			}
			return right.run(condition, trace)
		}}
	case "||":
		right := g.pipeline(depth)
		return piece{left.text + " || " + right.text, func(condition bool, trace *[]string) int {
			if left.run(true, trace) == 0 {
				return 0
			}
			return right.run(condition, trace)
		}}
	case "test":
		operand, feeding := g.pick("a", "b"), g.feeding
		return piece{"[ a = " + operand + " ] && " + left.text, func(condition bool, trace *[]string) int {
			switch {
			case operand == "a":
				return left.run(condition, trace)
			case condition:
				return 1
			case feeding:
				return 0
			}
			return unmet
		}}
	}
	return left
}

func (g *generator) list(depth int) piece {
	first := g.andOr(depth)
	separator := g.pick("", "; ", "\n", "; cat <<E >/dev/null &&\n! a && b\nE\ntrue\n")
	if separator == "" {
		return first
	}
	second := g.andOr(depth)
	return piece{first.text + separator + second.text, func(condition bool, trace *[]string) int {
		if code := first.run(condition, trace); code > 0 && !condition {
			return code
		}
		return second.run(condition, trace)
	}}
}

func TestGeneratedScriptsDoWhatTheModelSays(t *testing.T) {
	testkit.Need(t, "dash", "bash")
	dir := t.TempDir()
	testkit.Property(t, func(t *rapid.T) {
		generated := (&generator{T: t}).list(2)
		var trace []string
		want := fmt.Sprint(settled(generated.run(false, &trace)))
		want += fmt.Sprint(trace)
		script, err := Strict("exec 3>&1; step() { echo $1 >&3; return $2; }\n" + generated.text)
		if err != nil {
			t.Fatal(err)
		}
		for _, shell := range shells {
			ended := execute(shell, dir, script)
			if got := fmt.Sprint(ended.code) + fmt.Sprint(strings.Fields(ended.stdout)); got != want {
				t.Fatalf("%s gives %s, want %s:\n%s\n%s", shell[0], got, want, generated.text, ended.stderr)
			}
		}
	})
}
