package detect

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Automates reports whether the project's own Makefile, hooks or CI mention one of the phrases outside a comment.
func (d *Detector) Automates(phrases ...string) bool { return Mentions(d.automationText(), phrases...) }

func (d *Detector) automationText() string {
	if d.automation == nil {
		names := []string{"GNUmakefile", "Makefile", "justfile", ".pre-commit-config.yaml", ".gitlab-ci.yml", ".travis.yml", ".circleci/config.yml"}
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

// OwnCommands is the text in which the project says how it is checked. The automation at the top may be about any sub-project.
func (p *Project) OwnCommands() string {
	if p.Dir != "" {
		return p.ReadCommands(p.Dir, "GNUmakefile", "Makefile", "justfile")
	}
	return p.automationText()
}

// NamesSlowTests recognises what the default profile leaves out, because it tends to need services.
func NamesSlowTests(text string) bool { return Mentions(text, "integration", "e2e") }

type callPatterns struct{ separator, launcher, module, noise, plain *regexp.Regexp }

var callSyntax = sync.OnceValue(func() callPatterns {
	return callPatterns{
		separator: regexp.MustCompile(`&&|;|\s#.*`),
		launcher:  regexp.MustCompile(`^(?:- )?(?:(?:run|script): |commands ?= ?)?[@\s]*(?:(?:uv|poetry|pipenv|pdm|hatch) run (?:--\S+ )*)?`),
		module:    regexp.MustCompile(`^(?:\S+ )+?-m `),
		noise:     regexp.MustCompile(`\{posargs:?\}|\{tty:[^}]*\}|\s(?:-[vbfqx]+|--verbose|--buffer|--failfast|--cov(?:-\w+)?[ =][^\s-]\S*|--cov\S*|--junit-?xml[ =]\S+)\b`),
		plain:     regexp.MustCompile(`^(?:(?:[\w./:=,*-]|'[\w.:=,* -]*'|"[\w.:=,* -]*")+(?: |$))*$`),
	}
})

// CallsOf lists the different arguments with which the commands start a program or Python module.
// all is false if it is also started in a way that only its place there can make sense of.
func CallsOf(program, commands string) (calls []string, all bool) {
	if !strings.Contains(commands, program) {
		return nil, true
	}
	syntax, all := callSyntax(), true
	elsewhere := Mentions(commands, "working-directory", "changedir", "change_dir")
	for line := range strings.Lines(commands) {
		if !strings.Contains(line, program) {
			continue
		}
		for _, command := range syntax.separator.Split(line, -1) {
			command = syntax.launcher.ReplaceAllString(strings.TrimSpace(command), "") + " "
			arguments, found := strings.CutPrefix(command, program+" ")
			if !found {
				arguments, found = strings.CutPrefix(syntax.module.ReplaceAllString(command, ""), program+" ")
			}
			if !found {
				continue
			}
			arguments = syntax.noise.ReplaceAllString(" "+arguments, "")
			if before, rest, found := strings.Cut(arguments, "{posargs:"); found {
				arguments = before + strings.Replace(rest, "}", "", 1)
			}
			arguments = strings.Join(strings.Fields(arguments), " ")
			if elsewhere || Mentions(line, "cd ", "PYTHONPATH") || !syntax.plain.MatchString(arguments) {
				all = false
			} else if !slices.Contains(calls, arguments) {
				calls = append(calls, arguments)
			}
		}
	}
	return calls, all
}

// OnlyCallOf returns the arguments of a program that is given some in just one way. Its bare name may be a dependency's.
func OnlyCallOf(program, commands string) string {
	calls, all := CallsOf(program, commands)
	if calls = slices.DeleteFunc(calls, func(arguments string) bool { return arguments == "" }); !all || len(calls) != 1 {
		return ""
	}
	return calls[0]
}

// SharedFlag returns the flag that matches the pattern, with a space before it, if every line that calls the program has the same.
func SharedFlag(program, pattern, commands string) (flag string) {
	if !strings.Contains(commands, program) {
		return ""
	}
	expression := regexp.MustCompile(` (?:` + pattern + `)(?:\s|$)`)
	for line := range strings.Lines(commands) {
		before, arguments, calls := strings.Cut(line, program)
		if !calls || strings.Contains(before, "name:") {
			continue
		}
		found := strings.TrimSpace(expression.FindString(arguments))
		if found == "" || flag != "" && flag != " "+found {
			return ""
		}
		flag = " " + found
	}
	return flag
}
