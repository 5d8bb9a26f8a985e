package detect

import (
	"iter"
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/logs/match"
)

// Automates reports whether the project's own Makefile, hooks or CI mention one of the phrases outside a comment.
func (d *Detector) Automates(phrases ...string) bool { return Mentions(d.automationText(), phrases...) }

func (d *Detector) automationText() string {
	if d.automation == nil {
		names := []string{"GNUmakefile", "Makefile", "justfile", ".pre-commit-config.yaml", ".gitlab-ci.yml",
			".travis.yml", ".circleci/config.yml"}
		for _, file := range d.Tree.Under(".github/workflows") {
			names = append(names, file.Path)
		}
		d.automation = new(d.ReadCommands("", names...))
	}
	return *d.automation
}

// ReadCommands joins files' continued lines, and leaves out their comments.
func (d *Detector) ReadCommands(dir string, names ...string) string {
	var text strings.Builder
	for _, name := range names {
		for line := range strings.Lines(d.Read(dir, name)) {
			line = strings.TrimSpace(line)
			if start, continued := strings.CutSuffix(line, `\`); continued {
				text.WriteString(start + " ")
			} else if !strings.HasPrefix(line, "#") {
				text.WriteString(line + "\n")
			}
		}
	}
	return text.String()
}

// OwnCommands is the text in which the project says how it is checked.
// The automation at the top may be about any sub-project.
func (p *Project) OwnCommands() string {
	if p.Dir != "" {
		return p.ReadCommands(p.Dir, "GNUmakefile", "Makefile", "justfile")
	}
	return p.automationText()
}

// NamesSlowTests recognises what the default profile leaves out, because it tends to need services.
func NamesSlowTests(text string) bool { return Mentions(text, "integration", "e2e") }

const (
	// noise is the arguments that change what a tool prints, not what it judges.
	noise = `\{posargs:?\}|\{tty:[^}]*\}|` +
		`\s(?:-[vbfqx]+|--verbose|--buffer|--failfast|--cov(?:-\w+)?[ =][^\s-]\S*|--cov\S*|--junit-?xml[ =]\S+)\b`
	// portable arguments mean the same in any file.
	portable = `^(?:(?:[\w./:=,*-]|'[\w.:=,* -]*'|"[\w.:=,* -]*")+(?: |$))*$`
	// launcher is what stands before a command in a CI file, tox.ini or a recipe.
	launcher = `^(?:- )?(?:(?:run|script): |commands ?= ?)?[@\s]*(?:(?:uv|poetry|pipenv|pdm|hatch) run (?:--\S+ )*)?`
)

// callsBeside yields each command on the lines that mention a program, with its line.
func callsBeside(program, commands string) iter.Seq2[string, shell.Call] {
	return func(yield func(string, shell.Call) bool) {
		for line := range strings.Lines(commands) {
			if !strings.Contains(line, program) {
				continue
			}
			// To a shell, a workflow's expression is a mistake.
			for _, call := range shell.Calls(match.Lazy(`\$\{\{.*?\}\}`).Replace(line, "$$expression")) {
				if !yield(line, call) {
					return
				}
			}
		}
	}
}

// CallsOf lists the different arguments with which the commands start a program or Python module.
// all is false if it is also started in a way that only its place there can make sense of.
func CallsOf(program, commands string) (calls []string, all bool) {
	all = true
	for line, call := range callsBeside(program, commands) {
		arguments, starts := argumentsOf(program, call)
		isAlone := !call.Redirected && (call.Then == "" || call.Then == "&&")
		switch {
		case !starts:
		case !isAlone, match.Groups(portable, arguments) == nil, Mentions(line, "cd ", "PYTHONPATH"):
			all = false
		case !slices.Contains(calls, arguments):
			calls = append(calls, arguments)
		}
	}
	if calls != nil && Mentions(commands, "working-directory", "changedir", "change_dir") {
		return nil, false
	}
	return calls, all
}

func argumentsOf(program string, call shell.Call) (arguments string, starts bool) {
	command := match.Lazy(launcher).Replace(strings.Join(call.Written, " ")+" ", "")
	arguments, starts = strings.CutPrefix(command, program+" ")
	if _, module, found := strings.Cut(command, " -m "); found && !starts {
		arguments, starts = strings.CutPrefix(module, program+" ")
	}
	if !starts {
		return "", false
	}
	arguments = match.Lazy(noise).Replace(" "+arguments, "")
	if before, rest, found := strings.Cut(arguments, "{posargs:"); found {
		arguments = before + strings.Replace(rest, "}", "", 1)
	}
	return strings.Join(strings.Fields(arguments), " "), true
}

// OnlyCallOf returns the arguments of a program that is given some in just one way.
// Its bare name may be a dependency's.
func OnlyCallOf(program, commands string) string {
	calls, all := CallsOf(program, commands)
	calls = slices.DeleteFunc(calls, func(arguments string) bool { return arguments == "" })
	if !all || len(calls) != 1 {
		return ""
	}
	return calls[0]
}

// SharedFlag returns the flag that matches the pattern, with a space before it,
// if every call of the program has the same.
func SharedFlag(program, pattern, commands string) (flag string) {
	for _, call := range callsBeside(program, commands) {
		before, arguments, starts := strings.Cut(strings.Join(call.Words, " "), program)
		if !starts || strings.Contains(before, "name:") {
			continue
		}
		found := match.Groups(`( (?:`+pattern+`))(?:\s|$)`, arguments)
		if found == nil || flag != "" && flag != found[1] {
			return ""
		}
		flag = found[1]
	}
	return flag
}
