package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/reading"
)

// equip gives a check the set-ups and variables of the projects that it may reach, and the reader for what it starts.
func (f *follower) equip(a *adoption, commands []command) {
	env, prepend, isDirect := map[string]string{}, map[string][]string{}, len(commands) == 1 && commands[0].isDirect()
	a.Setups, a.Tools = nil, nil
	for _, p := range f.projectsAround(a.dir) {
		if !slices.ContainsFunc(commands, func(c command) bool { return c.mayUse(p) }) {
			continue
		}
		a.Setups = append(a.Setups, p.Setups...)
		if Within(a.dir, p.Dir) {
			maps.Copy(env, p.Env)
			for name, folders := range p.Prepend {
				prepend[name] = slices.Concat(folders, prepend[name])
			}
		}
	}
	slices.Sort(a.Setups)
	a.Setups = slices.Compact(a.Setups)
	maps.Copy(env, a.wasBuiltin.Env)
	for _, c := range commands {
		maps.Copy(env, c.variables())
		a.Tools = append(a.Tools, f.Tools(c.programs...)...)
	}
	for i := range a.Tools {
		a.Tools[i].Install = cmp.Or(a.Tools[i].Install, "the project's CI runs it")
	}
	a.Env, a.Prepend = env, prepend
	if isDirect && a.wasBuiltin.Name != "" || a.isAsBuiltin {
		a.Prepend = a.wasBuiltin.Prepend
		return
	}
	a.Reader, a.Artifacts = a.generalReader(), nil
}

// generalReader is for a command that may start any tool.
func (a *adoption) generalReader() string {
	if a.Kind == check.Test {
		return reading.Unknown
	}
	return reading.Script
}

// isDirect reports whether the command is one tool, with no task or script between.
func (c command) isDirect() bool {
	return c.IsPlain && c.folder() == c.step.Dir && len(c.texts) == 1 && len(c.leaves) == 1
}

// mayUse reports whether the command may need what a project has installed.
func (c command) mayUse(p *Project) bool {
	for _, rules := range c.rules {
		if rules.Name == p.Language && rules.Tasks != nil && slices.ContainsFunc(c.programs, func(name string) bool {
			return slices.Contains(rules.Tasks[0].Programs, name)
		}) {
			return Within(c.step.Dir, p.Dir) || slices.ContainsFunc(c.texts, func(text string) bool {
				return strings.HasPrefix(text, p.Dir)
			})
		}
	}
	return slices.ContainsFunc(c.leaves, func(l leaf) bool {
		return (l.language == p.Language || l.role == vouched) &&
			(Within(l.dir, p.Dir) || strings.Contains(c.text(), p.Dir))
	})
}

// adapt lets the ecosystems put a single command into the form in which they run it.
func (f *follower) adapt(a *adoption, c command, call shell.Call) {
	if len(call.Assignments()) > 0 {
		if strings.ContainsAny(strings.Join(call.Assignments(), ""), "$~") {
			a.Reader = a.generalReader()
			return
		}
		for _, assignment := range call.Assignments() {
			name, value, _ := strings.Cut(assignment, "=")
			a.Env[name] = strings.Trim(value, `"'`)
		}
	}
	words := call.Written[len(call.Assignments()):]
	a.Run = strings.Join(words, " ")
	for _, rules := range f.rules {
		if home := f.homeOf(rules.Name, a.dir); home != nil && rules.Adapt != nil {
			rules.Adapt(Adopted{Project: home, Check: a.Check, Words: words, Compares: c.has(Compares),
				RunsTests: c.purpose() == Tests && len(c.judging()) > 0})
		}
	}
}

// adaptInstalls lets the ecosystems make their set-ups install as these commands do.
func (f *follower) adaptInstalls(commands []command) {
	for _, rules := range f.rules {
		if rules.AdaptInstall == nil {
			continue
		}
		installs := map[*Project][][]string{}
		for _, c := range commands {
			for _, l := range c.leaves {
				if l.role != Installs || l.language != rules.Name {
					continue
				}
				if home := f.homeOf(rules.Name, l.dir); home != nil && home.Dir == l.dir {
					installs[home] = append(installs[home], l.words)
				}
			}
		}
		for home, words := range installs {
			rules.AdaptInstall(home, words)
		}
	}
}

// setStage keeps a check that writes the tree's files away from those that read them.
func (a *adoption) setStage(commands []command, purpose Role) {
	writes := slices.ContainsFunc(commands, func(c command) bool { return c.has(Rewrites, Generates, Compares) })
	seesStagedWork := slices.ContainsFunc(commands, func(c command) bool {
		return slices.ContainsFunc(c.leaves, leaf.seesStagedWork)
	})
	switch {
	case purpose == Generates:
		a.Stage = check.First
	case writes && purpose == Lints, seesStagedWork && purpose == Tests:
		a.Stage = check.Last
	case purpose != Tests && slices.ContainsFunc(commands, func(c command) bool { return c.has(Builds) }):
		a.Stage = check.Last // in CI, no linter of another job meets its output
	}
	if a.Stage == check.Last && seesStagedWork && a.Manual == "" {
		a.Run, a.Manual = commitTree+a.Run, a.Run
	}
}

// seesStagedWork reports whether a command would take a workspace's uncommitted work for a change.
func (l leaf) seesStagedWork() bool {
	return l.role == Compares && slices.ContainsFunc(l.words, func(word string) bool {
		return IsAmong(word, "status HEAD --cached --staged diff-index --others -o")
	})
}

// commitTree makes `git status` in a workspace say what it says in a fresh clone.
const commitTree = `info=$(git rev-parse --git-path info); mkdir -p "$info"
git ls-files -o --exclude-standard --full-name :/ | sed 's,^,/,' >>"$info/exclude"
git -c user.name=actiond -c user.email=actiond@localhost -c commit.gpgsign=false \
	commit -qn --allow-empty -m 'The tree under test'
`
