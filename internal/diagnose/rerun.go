package diagnose

import (
	"cmp"
	"path"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/spec"
)

func known() *spec.Diagnosis { return &ecosystem.Known().Diagnosis }

// rerun returns a command that shows the failure again, from the repository's root.
func (a *analysis) rerun(f *failure) string {
	command := a.expand(f.caseRerun, f)
	if f.rule != nil {
		command = a.expand(f.rule.Rerun, f)
	}
	if command == "" {
		command = a.expand(f.kind.Rerun, f)
	}
	command = a.launch(command)
	dir := a.dirOf(f)
	if whole := strings.TrimSpace(a.opts.Command); command == "" && !strings.Contains(whole, "\n") {
		command, dir = a.masker.string(whole), a.opts.Dir
	}
	if dir = path.Clean(dir); command != "" && dir != "." {
		return "cd " + shell.Quote(dir) + " && " + command
	}
	return command
}

func (a *analysis) dirOf(f *failure) string { return cmp.Or(f.dir, a.opts.Dir) }

// launch starts a rule's tool the way the check does. By its bare name it may be missing, or judge something else.
func (a *analysis) launch(command string) string {
	for start, rerun := range known().Reruns {
		if rest, uses := strings.CutPrefix(command+" ", start+" "); uses {
			check := spec.Check{Command: a.masker.string(a.opts.Command), Echoes: a.echoes}
			again := strings.TrimSpace(rerun(rest, check))
			if again != "" && again == check.Command {
				return "" // the whole check runs in its own folder, not in the failure's
			}
			return cmp.Or(again, command)
		}
	}
	return command
}

func (a *analysis) echoes() (commands []string) {
	for i := range a.lines {
		if a.lines[i].inFocus && hasAnyPrefix(a.lines[i].body, "> ", "$ ") {
			commands = append(commands, string(a.mask(i).body[len("> "):]))
		}
	}
	return commands
}

// expand replaces each {name} of a template by one shell word. Without a value,
// an option is left out with its argument, and anything else yields "".
func (a *analysis) expand(template string, f *failure) string {
	var out []string
	for word := range strings.FieldsSeq(template) {
		before, rest, found := strings.Cut(word, "{")
		if !found {
			out = append(out, word)
			continue
		}
		name, after, _ := strings.Cut(rest, "}")
		switch value := a.field(f, name); {
		case value != "" && value[0] != '-':
			out = append(out, before+shell.Quote(value)+after)
		case len(out) > 0 && out[len(out)-1][0] == '-' && strings.HasSuffix(name, "Test"):
			out = out[:len(out)-1]
		default:
			return ""
		}
	}
	return strings.Join(out, " ")
}

// field returns a captured field, or a form of one that a tool's command line needs.
func (a *analysis) field(f *failure, name string) string {
	dir := a.dirOf(f)
	about := spec.Failure{Test: f.fields["test"], Captured: f.fields}
	about.Has = func(name string) bool { return a.paths.has(path.Join(dir, name)) }
	if len(f.files) > 0 {
		about.File = strings.TrimPrefix(f.files[0], dir+"/")
		about.Outside = about.File == f.files[0] && path.Clean(dir) != "."
	}
	about.Suite = cmp.Or(f.fields["suite"], about.File)
	if f.rule == nil { // a case's is named from the repository's root
		about.Suite = strings.TrimPrefix(about.Suite, dir+"/")
	}
	if suite, ok := a.paths.resolve(f.fields["suite"], ""); ok && isAbsolute(f.fields["suite"]) {
		about.Suite = strings.TrimPrefix(suite, dir+"/")
	}
	switch form := known().Fields[name]; {
	case f.renamed && strings.HasSuffix(name, "Test"):
		return ""
	case name == "file":
		return about.File
	case name == "suite":
		return about.Suite
	case name == "build" && f.fields[name] != "":
		folder, _ := a.paths.inCheckout(slashed(f.fields[name]) + "/")
		return path.Clean(strings.TrimPrefix(folder, dir+"/"))
	case form != nil && (about.Test != "" || !strings.HasSuffix(name, "Test")):
		return form(about)
	}
	return f.fields[name]
}
