package detect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/shell"
)

// ciTimeout is for a job that names none, where GitHub would wait six hours.
const ciTimeout = 30 * time.Minute

// adoption is a check that CI's commands have become.
type adoption struct {
	*check.Check
	dir, text   string // as CI has them
	source      ci.Source
	subject     string // its first task or tool
	env         map[string]string
	leaves      []leaf // that judge
	signatures  []string
	isOpaque    bool   // it does more than those
	job         string // with its entry of the matrix
	buildsIn    string // see command.buildsIn
	startsBuilt bool

	home        *Project    // of that built-in
	wasBuiltin  check.Check // as it was before, if it is one
	isAsBuiltin bool        // and has the same command
}

// adopt makes one check of a command, with any that lead up to it. It returns nil if there is to be none.
func (f *follower) adopt(job *jobState, commands []command, purpose Role) *check.Check {
	c := commands[len(commands)-1]
	job.isBusy = true
	a := &adoption{dir: c.folder(), text: scriptOf(commands, c.folder()), source: c.step.Source,
		subject: commands[0].name, env: c.variables()}
	a.isOpaque, a.startsBuilt = c.has(vouched) || c.has(Rewrites), c.startsBuilt
	a.leaves, a.job, a.buildsIn = c.judging(), job.Name, c.buildsIn()
	if purpose != Builds && purpose != Generates {
		for _, l := range a.leaves {
			a.signatures = append(a.signatures, l.signature())
		}
	}
	if earlier, isRepeated := f.repeats(job, c, a); isRepeated {
		return earlier
	}
	kind := cmp.Or(f.kindOf(purpose), check.Build)
	if purpose == Asserts {
		kind = check.Lint
	}
	home, builtin := f.builtinFor(a, kind, purpose == Builds && c.named == Builds)
	if job.IsHook || len(commands) > 1 {
		builtin = nil
	}
	a.Check = f.checkFor(job, a, kind, home, builtin)
	a.Run, a.Manual, a.Source, a.Skip, a.Refusal = a.text, "", a.source.String(), "", ""
	a.Unrun = false
	a.Dir, a.Needs, a.Timeout = a.dir, slices.Clone(job.needs), max(a.Timeout, cmp.Or(job.Timeout, ciTimeout))
	a.Profiles = check.Profiles()
	a.On = append([]string{check.OnPush}, slices.DeleteFunc(slices.Clone(a.On), isPush)...)
	f.equip(a, commands)
	if calls := shell.Calls(c.Text); len(commands) == 1 && c.IsPlain && a.dir == c.step.Dir {
		f.adapt(a, c, calls[0])
	}
	for _, chore := range slices.Backward(job.chores) { // which another check of the job may have done
		a.Run = chore.scriptFrom(a.dir) + " 2>/dev/null || true\n" + a.Run
	}
	if len(commands) == 1 && (c.startsBuilt || a.buildsIn != "") {
		a.Manual = job.preparation(a.dir) + a.text
	}
	a.setStage(commands, purpose)
	a.Optional = a.Kind != check.Test && purpose != Builds && purpose != Generates
	if job.IsHook && job.OnlyStaged {
		a.Kind = check.Report // with nothing staged it judges nothing
	}
	f.adopted = append(f.adopted, a)
	return a.Check
}

// isCommandOf reports whether CI has the very command of a built-in. `npm test` is `npm run test`.
func (a *adoption) isCommandOf(builtin *check.Check) bool {
	return builtin.Run == a.text || builtin.Run == strings.Replace(a.text, " ", " run ", 1)
}

func isPush(event string) bool { return event == check.OnPush }

func scriptOf(commands []command, dir string) string {
	var lines []string
	for _, c := range commands {
		lines = append(lines, c.scriptFrom(dir))
	}
	return strings.Join(lines, "\n")
}

// repeats reports whether the command needs no check of its own, and returns the one that stands for it, if any does.
func (f *follower) repeats(job *jobState, c command, a *adoption) (*check.Check, bool) {
	for _, other := range f.adopted {
		isSame := other.dir == a.dir && other.text == a.text
		differs := func(name string) bool { return other.env[name] != a.env[name] }
		switch isNew := slices.ContainsFunc(slices.Collect(maps.Keys(a.env)), differs); {
		case job.IsHook && other.subject == a.subject:
		case !isSame && (len(a.signatures) == 0 || a.text != c.script() || !c.isCoveredBy(other)):
			continue
		case job.IsHook:
		case isNew:
			f.gap(c.title(), a.source, "it runs as "+other.Name+", but with other variables")
		case other.Kind == check.Test && other.source != a.source && job.preparesMoreThan(other):
			f.gap("job "+job.ID, job.Source, "its tests run only on what another job builds")
		case !isSame && Mentions(c.text(), "cov", "c8 ", "nyc ") && a.dir == other.dir && c.purpose() == Tests &&
			c.named != unknown:
			f.gap(c.title(), a.source, "its tests run as "+other.Name+", without coverage")
		}
		return other.Check, true
	}
	isVariant := func(other *adoption) bool {
		return other.source == a.source && other.subject == a.subject && other.dir == a.dir && other.job != job.Name
	}
	switch i := slices.IndexFunc(f.adopted, isVariant); {
	case job.IsHook && len(a.leaves) > 0 && !slices.ContainsFunc(a.leaves, f.isNewRole):
		return nil, true
	case i >= 0:
		f.gap(c.title(), a.source, "another entry of its matrix runs as "+f.adopted[i].Name)
		return f.adopted[i].Check, true
	case len(f.adopted) >= maxAdopted:
		f.omit(job, c, fmt.Sprintf("only %d checks are taken from CI", maxAdopted))
		return nil, true
	}
	return nil, false
}

// preparation starts a line that repeats a check by hand, since the user's own build is missing or stale.
func (job *jobState) preparation(dir string) (line string) {
	for _, chore := range job.chores {
		line += chore.scriptFrom(dir) + "; "
	}
	for _, c := range job.prepared {
		line += c.scriptFrom(dir) + " && "
	}
	return line
}

// preparesMoreThan reports whether the job has prepared something that a check does not wait for.
func (job *jobState) preparesMoreThan(a *adoption) bool {
	return len(a.Needs) > 0 &&
		slices.ContainsFunc(job.needs, func(need string) bool { return !slices.Contains(a.Needs, need) })
}

// isNewRole reports whether no check of the default profile does what that command does.
func (f *follower) isNewRole(l leaf) bool {
	for _, p := range f.projectsAround(l.dir) {
		does := func(c *check.Check) bool { return baseName(c.Name) == string(l.role) && isEveryday(c) }
		if slices.ContainsFunc(p.Checks, does) {
			return false
		}
	}
	return !slices.ContainsFunc(f.adopted, func(a *adoption) bool {
		return slices.Contains(a.signatures, l.signature())
	})
}

func baseName(name string) string {
	base, _, _ := strings.Cut(name, ":")
	return base
}

func isEveryday(c *check.Check) bool {
	return slices.Contains(c.Profiles, check.DefaultProfile) && slices.Contains(c.On, check.OnPush)
}

// builtinFor returns the project that a check belongs to, and the built-in whose name it takes. Either may be nil.
func (f *follower) builtinFor(a *adoption, kind check.Kind, isBuild bool) (*Project, *check.Check) {
	for _, p := range f.Projects {
		for _, c := range p.Checks {
			if c.Dir == a.dir && a.isCommandOf(c) && c.Source == "" &&
				(c.Kind != check.Report || kind != check.Test) {
				return p, c
			}
		}
	}
	if len(a.leaves) == 0 || isBuild {
		return nil, nil
	}
	first := a.leaves[0]
	home, isMixed := f.homeOf(first.language, a.dir), kind != check.Test && a.isOpaque
	for _, l := range a.leaves {
		isMixed = isMixed || l.role != first.role && kind != check.Test
	}
	if home == nil || isMixed || classOf(f.kindOf(first.role)) != classOf(kind) {
		return home, nil
	}
	for _, p := range f.Projects { // each suite that a convention has found is a project of its own
		for _, c := range p.Checks {
			if baseName(c.Name) == string(first.role) && p.Language == home.Language && p.Dir == home.Dir {
				return p, c
			}
		}
	}
	return home, nil
}

// checkFor returns the built-in for the adoption to fill in, if that is still free, and else a new check.
func (f *follower) checkFor(
	job *jobState, a *adoption, kind check.Kind, home *Project, builtin *check.Check,
) *check.Check {
	if builtin != nil && builtin.Source == "" && builtin.Dir == a.dir {
		if builtin.Kind == check.Report {
			builtin.Kind = kind
		}
		a.home, a.wasBuiltin, a.isAsBuiltin = home, *builtin, a.isCommandOf(builtin)
		return builtin
	}
	p := &Project{Detector: f.Detector, Dir: a.dir, Language: cmp.Or(safeName(job.ID), "ci")}
	c := check.New("ci-"+strings.TrimPrefix(cmp.Or(safeName(a.subject), safeName(job.ID), "step"), "ci-"), kind, "")
	if builtin != nil {
		c = *builtin
		if i := slices.IndexFunc(f.adopted, func(other *adoption) bool { return other.Check == builtin }); i >= 0 {
			c = f.adopted[i].wasBuiltin
		}
		c.Name, c.Kind, c.Artifacts, c.Env = baseName(builtin.Name), kind, nil, maps.Clone(c.Env)
		a.wasBuiltin = c
	}
	c.Name = p.name(c.Name)
	if home != nil && builtin == nil {
		turn := home.Language + ":" + home.Dir // see Exclusively
		if slices.ContainsFunc(home.Checks, func(other *check.Check) bool { return other.Exclusive == turn }) {
			c.Exclusive = turn
		}
	}
	p.Checks = []*check.Check{&c}
	f.Projects = append(f.Projects, p)
	return &c
}

func safeName(text string) string {
	const longest = 24
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	name := strings.Join(words, "-")
	return strings.TrimSuffix(name[:min(len(name), longest)], "-")
}
