package detect

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/ci"
	"actiond/internal/core/logline"
	"actiond/internal/core/shell"
	"actiond/internal/logs/match"
)

// command is one statement of a job, with the state of the shell that it runs in.
type command struct {
	shell.Statement
	*survey
	step ci.Step // with the folder and variables as they are by now
	// timed is the command as CI has it, if that also runs benchmarks.
	timed *command
}

// literalAssignment sets a variable in the shell or, with the third group, for the later steps.
const literalAssignment = `^(?:export +|echo +)?["']?(\w+)=["']?([^$\x60"'\n;]*?)["']?( *>> *"?\$\{?GITHUB_ENV\}?"?)?$`

// commandsOf takes a job's scripts apart.
func (d *Detector) commandsOf(job ci.Job) (commands []command) {
	exported := map[string]string{} // through GITHUB_ENV
	for _, step := range job.Steps {
		own := step.Env
		step.Env = maps.Clone(exported)
		maps.Copy(step.Env, own)
		commands = d.appendCommands(commands, step, exported, true)
	}
	return commands
}

func (d *Detector) appendCommands(
	commands []command, step ci.Step, exported map[string]string, mayInline bool,
) []command {
	statements, isShell := shell.Statements(step.Run)
	if step.Action != "" || !isShell {
		opaque := &survey{Detector: d, leaves: []leaf{{words: []string{"sh"}}}}
		return append(commands, command{
			Statement: shell.Statement{Text: cmp.Or(step.Action, step.Run)}, survey: opaque, step: step,
		})
	}
	for _, statement := range statements {
		var words []string
		if calls := shell.Calls(statement.Text); statement.IsPlain && len(calls) == 1 {
			words = calls[0].Words
		}
		assigned := match.Groups(literalAssignment, statement.Text)
		switch inlined := d.inlined(step, words); {
		case assigned != nil && assigned[3] != "":
			exported[assigned[1]] = assigned[2]
		case assigned != nil && len(words) == 0:
			step.Env = maps.Clone(step.Env)
			step.Env[assigned[1]] = assigned[2]
		case len(words) == 2 && words[0] == "cd":
			if step.Dir = Folder(step.Dir, words[1]); strings.ContainsAny(words[1], "$~") || leavesTree(words[1]) {
				step.Lacks = "the folder " + words[1]
			}
		case mayInline && inlined != nil:
			for _, task := range inlined {
				inner := step
				inner.Run, inner.Dir = task.Script, task.Dir
				commands = d.appendCommands(commands, inner, exported, false)
			}
		default:
			c := d.commandOf(statement, step).unmeasured()
			if slices.ContainsFunc(commands, func(earlier command) bool { return earlier.purpose() == Builds }) {
				c.recogniseBuiltTests()
			}
			commands, d.Suite.Compares = append(commands, c), d.Suite.Compares || c.has(Compares)
		}
	}
	return commands
}

func (d *Detector) commandOf(statement shell.Statement, step ci.Step) command {
	return command{Statement: statement, survey: d.surveyOf(step.Dir, statement.Text, step.Env), step: step}
}

// unmeasured keeps the tests of a command from being left out for its benchmarks, or for want of a coverage tool.
func (c command) unmeasured() command {
	calls := shell.Calls(c.Text)
	if !c.IsPlain || len(calls) != 1 || len(calls[0].Words) == 0 {
		return c
	}
	assignments := calls[0].Assignments()
	for _, rules := range c.rules {
		if rules.Unmeasured == nil {
			continue
		}
		if words := rules.Unmeasured(calls[0].Written[len(assignments):]); words != nil {
			statement := c.Statement
			statement.Text = strings.Join(slices.Concat(assignments, words), " ")
			tests := c.commandOf(statement, c.step)
			if c.has(Measures) {
				tests.timed = &c
			}
			return tests
		}
	}
	return c
}

// inlined returns the tasks that run in place of their runner, if the words start such a one.
func (d *Detector) inlined(step ci.Step, words []string) []Task {
	for ; len(words) > 0; words = d.Launched(words) {
		if runner := d.tasksOf(words[0]); runner != nil && runner.Inline {
			tasks, _ := runner.Tasks(TaskCall{d, step.Dir, words, step.Env}) // the survey meets the error too
			return tasks
		}
	}
	return nil
}

// Files through which a step talks to GitHub. Here nobody listens.
const stepFiles = "GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STEP_SUMMARY"

// tellsGitHub reports whether the command is there to hand values to later steps.
func (c command) tellsGitHub() bool {
	return slices.ContainsFunc(c.Writes, func(file string) bool { return Mentions(file, "GITHUB_OUTPUT", "GITHUB_ENV") })
}

// lacks names a value that the command uses and only its CI has, or returns "".
func (c command) lacks() string {
	for _, name := range c.Reads {
		if _, isSet := c.step.Env[name]; !isSet &&
			!IsAmong(name, "HOME PATH PWD CI TMPDIR USER RANDOM PIPESTATUS "+stepFiles) {
			return cmp.Or(c.step.Lacks, "$"+name)
		}
	}
	if strings.Contains(c.text(), "origin/") {
		return cmp.Or(c.step.Lacks, "a branch of origin")
	}
	return c.step.Lacks
}

// folder returns the part of the command's folder that is in the tree. An earlier command makes the rest.
func (c command) folder() string {
	dirs := Upward(c.step.Dir)
	return dirs[slices.IndexFunc(dirs, func(dir string) bool { return dir == "" || len(c.Tree.Under(dir)) > 0 })]
}

// buildsIn returns the folder of a command that builds, unless the tree has that folder.
func (c command) buildsIn() string {
	if c.purpose() != Builds || c.folder() == c.step.Dir {
		return ""
	}
	return c.step.Dir
}

// scriptFrom returns the command as it runs from a folder of the tree.
func (c command) scriptFrom(dir string) string {
	if c.step.Dir == dir {
		return c.script()
	}
	way, _ := filepath.Rel("/"+dir, "/"+c.step.Dir) // both are absolute
	return "(cd " + shell.Quote(way) + " && " + c.script() + ")"
}

// isChore reports whether the command only makes folders or copies files.
func (c command) isChore() bool {
	return c.named == unknown && IsAmong(c.name, "mkdir cp touch") && len(c.judging()) == 0
}

// variables returns those of the step's that mean the same on this machine, and may change a result.
func (c command) variables() map[string]string {
	kept := map[string]string{}
	for name, value := range c.step.Env {
		isAboutRunner := Mentions(name, "COLOR", "TERM", "CACHE", "WRAPPER", "TOKEN", "PROXY", "INCREMENTAL",
			"TOOLCHAIN", "VERSION", "TOX") ||
			IsAmong(name, "CI HOME PATH GOPATH GOBIN HUSKY TOXENV UV_PYTHON UV_SYSTEM_PYTHON") || leavesTree(value)
		if !strings.Contains(value, "$") && (!isAboutRunner || strings.Contains(c.text(), name)) {
			kept[name] = value
		}
	}
	for name := range strings.FieldsSeq(stepFiles) {
		if strings.Contains(c.text(), name) {
			kept[name] = "/dev/null"
		}
	}
	return kept
}

// script returns the command as a check runs it.
func (c command) script() string {
	switch {
	case c.IsPlain:
		return strings.Join(shell.Calls(c.Text)[0].Written, " ")
	case c.step.Pipefail:
		return "bash -eo pipefail -c " + shell.Quote(c.Text)
	}
	return "bash -ec " + shell.Quote(c.Text)
}

// title is the command in a line.
func (c command) title() string {
	if name, _, _ := strings.Cut(c.step.Action, "@"); name != "" {
		return name
	}
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(c.Text, "\\\n", ""), "\n"), func(line string) bool {
		return line == ""
	})
	return logline.Shorten(strings.Join(strings.Fields(strings.Join(lines, "; ")), " "), 60)
}
