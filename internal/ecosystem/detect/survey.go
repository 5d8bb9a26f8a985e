package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/sys/git"
)

// Bounds on following a command into the tree.
const (
	maxScripts    = 200
	maxScriptSize = 256 << 10
)

// leaf is a command that leads to no script of the tree.
type leaf struct {
	usage
	dir   string
	words []string
	given string // see trail
}

// survey is all that a command is seen to lead to.
type survey struct {
	*Detector
	env      map[string]string
	leaves   []leaf
	name     string   // of its first task, script or tool
	named    Role     // what that name says, for a task or script
	programs []string // that must be on PATH
	texts    []string // of the command and its scripts
	err      error    // about a file that cannot be read

	startsBuilt bool // see recogniseBuiltTests

	seeksMendings bool
	mendings      []mending
}

// trail is how a command was reached.
type trail struct {
	dir       string
	isInner   bool // it is in a task or script
	isVouched bool // by a name that says what that is for
	hasTools  bool
	isRefused bool   // its name has settled that
	given     string // the variables and arguments that were handed down to it
}

func (d *Detector) surveyOf(dir, command string, env map[string]string) *survey {
	s := &survey{Detector: d, env: env}
	s.readScript(trail{dir: dir}, command)
	return s
}

func (s *survey) readScript(at trail, text string) {
	if text == "" || at.isRefused || slices.Contains(s.texts, at.dir+"\n"+text) {
		return
	}
	if s.texts = append(s.texts, at.dir+"\n"+text); len(s.texts) > maxScripts {
		s.add(at, usage{role: Provides}, "too many scripts to follow")
		return
	}
	for _, target := range shell.Writes(text) {
		if leavesTree(target) {
			s.add(at, usage{role: Installs}, ">", target)
		}
	}
	calls := shell.Calls(text)
	for i, call := range calls {
		if len(call.Words) == 2 && call.Words[0] == "cd" && len(s.Tree.Under(Folder(at.dir, call.Words[1]))) > 0 {
			at.dir = Folder(at.dir, call.Words[1])
		} else if len(call.Words) > 0 {
			if s.seeksMendings {
				s.noteMending(at.dir, calls[:i+1])
			}
			own := at
			own.given += strings.Join(call.Assignments(), " ")
			s.readCall(own, call.Words)
		}
	}
}

// leavesTree reports whether a path is one of the machine's own.
func leavesTree(name string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"/", "~", "$HOME", "${HOME}"}, starts) &&
		!slices.ContainsFunc([]string{"/dev/", "/tmp/", "/tmp"}, starts)
}

func (s *survey) add(at trail, found usage, words ...string) {
	if found.role == unknown && at.isVouched {
		found.role = vouched
	}
	s.leaves = append(s.leaves, leaf{found, at.dir, words, at.given})
}

// vouched is the role of an unknown command in a task whose name is known.
const vouched Role = "vouched"

func (s *survey) readCall(at trail, words []string) {
	program, found := programOf(words[0]), s.roleOf(words)
	asksVersion := len(words) == 2 && IsAmong(words[1], "--version -V version") ||
		len(words) == 2 && words[1] == "-v" &&
			IsAmong(program, "node npm pnpm yarn bun ruby php gem bundle mvn gradle java")
	if (asksVersion || slices.Contains(words, "--help")) && found.role != Publishes {
		return
	}
	if found.role == Touches {
		found.role = s.roleOfTouching(at, words)
	}
	if inner := slices.IndexFunc(words[1:], s.isTool); program == "sudo" && inner >= 0 {
		s.readCall(at, words[inner+1:]) // it does not run, but is named if it judges
	}
	isGeneral := len(found.words) == 0 // a phrase with arguments knows better than a launcher or a task
	switch rest := s.Launched(words); {
	case found.role.forbids() && (!isGeneral || rest == nil), found.role == Idles && rest == nil &&
		s.tasksOf(program) == nil:
	case isGeneral && s.readTasks(at, words):
		return
	case IsAmong(program, "sh bash zsh dash concurrently") &&
		(slices.Contains(words, "-c") || program == "concurrently"):
		for _, word := range words[1:] {
			if script, isShort := strings.CutPrefix(word, "npm:"); isShort {
				s.readCall(at, []string{"run-s", script})
			} else if strings.Contains(word, " ") {
				s.readScript(at, word)
			}
		}
		return
	case isGeneral && len(rest) > 0:
		s.need(at, words[0])
		at.hasTools = at.hasTools || !IsAmong(program, "env time timeout xargs exec command nice xvfb-run")
		s.readCall(at, rest)
		return
	case found.role == unknown && s.readFile(at, words):
		return
	}
	if found.role != Idles && found.role != unknown && found.role != Asserts {
		s.need(at, words[0])
		s.needNamed(at, found.language, words)
		s.name = cmp.Or(s.name, strings.Join(append([]string{program}, found.words...), "-"))
	}
	s.add(at, found, words...)
}

func (s *survey) roleOfTouching(at trail, words []string) Role {
	switch {
	case slices.ContainsFunc(words[1:], leavesTree):
		return Installs
	case at.isInner:
		return Idles
	case IsAmong(programOf(words[0]), "mkdir cp touch"):
		return Builds
	case IsAmong(programOf(words[0]), "chmod tee"):
		return Idles
	}
	return Provides
}

func (s *survey) need(at trail, program string) {
	if programOf(program) == "python" {
		program = "python3"
	}
	if !at.hasTools && !strings.ContainsAny(program, "/$") && !IsAmong(program, "time exec command source .") &&
		!slices.Contains(s.programs, program) {
		s.programs = append(s.programs, program)
	}
}

// needNamed notes the programs that a tool is told to start, such as a compiler.
func (s *survey) needNamed(at trail, language string, words []string) {
	for _, rules := range s.rules {
		for _, word := range words[1:] {
			option, program, _ := strings.Cut(word, "=")
			if rules.Name == language && program != "" && IsAmong(option, rules.ProgramOptions) {
				s.need(at, program)
			}
		}
	}
}

func (s *survey) readTasks(at trail, words []string) bool {
	runner := s.tasksOf(words[0])
	if runner == nil {
		return false
	}
	tasks, err := runner.Tasks(TaskCall{s.Detector, at.dir, words, s.env})
	if s.err = cmp.Or(s.err, err); len(tasks) > 0 {
		s.need(at, words[0])
	}
	for _, word := range words[1:] {
		if !slices.ContainsFunc(tasks, func(task Task) bool { return task.Name == word }) && !isMere(word) && word != "--" {
			at.given += " " + word
		}
	}
	for _, task := range tasks {
		inner := s.enter(at, task.Name, roleOfName(task.Name))
		inner.dir, inner.hasTools = task.Dir, inner.hasTools || runner.BringsTools
		s.readScript(inner, task.Script)
	}
	return len(tasks) > 0
}

// readFile follows a command that starts a script of the tree. Of one that is not shell, only the name is known.
func (s *survey) readFile(at trail, words []string) bool {
	name := words[0]
	if IsAmong(programOf(name), interpreters) {
		i := slices.IndexFunc(words[1:], func(word string) bool { return s.Tree.Has(path.Join(at.dir, word)) })
		if i < 0 {
			return false
		}
		s.need(at, name)
		name = words[i+1]
	}
	file, exists := s.Tree.Find(path.Join(at.dir, name))
	if !exists || name == words[0] && !strings.Contains(name, "/") {
		return false
	}
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	role := cmp.Or(roleOfName(stem), roleOfName(strings.Join(words[slices.Index(words, name)+1:], " ")))
	if role == unknown && IsAmong(path.Dir(path.Clean(name)), "test tests") {
		role = Tests
	}
	inner := s.enter(at, stem, role)
	if text := s.shellText(file); text != "" {
		s.readScript(inner, text)
	} else {
		s.add(inner, usage{}, words...)
	}
	return true
}

// recogniseBuiltTests takes a program that is not in the tree, and is named like a test, for one that was just built.
func (s *survey) recogniseBuiltTests() {
	for i, l := range s.leaves {
		program, file := l.words[0], path.Join(l.dir, l.words[0])
		isBuilt := strings.Contains(program, "/") && !strings.ContainsAny(program, "$~") && !path.IsAbs(program) &&
			!s.Tree.Has(file) && !slices.ContainsFunc(strings.Split(file, "/"), func(dir string) bool {
			return slices.Contains(s.installed, dir)
		})
		if l.role == unknown && isBuilt && roleOfName(path.Base(program)) == Tests {
			s.leaves[i].role, s.name, s.startsBuilt = Tests, cmp.Or(s.name, path.Base(program)), true
		}
	}
}

const interpreters = "sh bash zsh dash source . node tsx ts-node python ruby perl php bun deno"

// shellText returns nothing for a file that is no shell script, or too large to be one.
func (d *Detector) shellText(file git.File) string {
	content, _ := d.Tree.Read(d.ctx, file.Path, maxScriptSize)
	first, _, _ := strings.Cut(string(content), "\n")
	if IsAmong(path.Ext(file.Path), ".sh .bash") ||
		strings.HasPrefix(first, "#!") && strings.Contains(first+" ", "sh ") ||
		path.Ext(file.Path) == "" && !strings.HasPrefix(first, "#!") {
		return string(content)
	}
	return ""
}

// enter goes into a task or script. Further in, a name only counts where it says that the task publishes.
func (s *survey) enter(at trail, name string, role Role) trail {
	switch {
	case role == Publishes, !at.isInner && role.forbids():
		s.add(at, usage{role: role}, name)
		at.isRefused = role == Installs
	case !at.isInner && s.named != Tests:
		s.named = cmp.Or(role, s.named)
	}
	if !at.isInner {
		s.name = cmp.Or(s.name, name)
	}
	at.isInner, at.isVouched = true, at.isVouched || role != unknown
	return at
}

// first returns the first command with one of the roles.
func (s *survey) first(roles ...Role) (leaf, bool) {
	i := slices.IndexFunc(s.leaves, func(l leaf) bool { return slices.Contains(roles, l.role) })
	if i < 0 {
		return leaf{}, false
	}
	return s.leaves[i], true
}

func (s *survey) has(roles ...Role) bool {
	_, has := s.first(roles...)
	return has
}

// text returns the command with the scripts and tasks that it starts.
func (s *survey) text() string {
	var all strings.Builder
	for _, entry := range s.texts {
		_, text, _ := strings.Cut(entry, "\n")
		all.WriteString(text + "\n")
	}
	return all.String()
}
