package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
)

// Automation is what a tree's CI runs, and what the machine has for it.
type Automation struct {
	Jobs   []ci.Job
	Unread []verdict.Gap // the files that could not be read
	Has    func(program string) bool
}

// maxAdopted bounds the checks that come from CI.
const maxAdopted = 50

// follower makes checks of what the project's CI runs.
type follower struct {
	*Detector
	adopted  []*adoption
	omitted  []omission
	stranded []stranding
	actions  []string      // that only GitHub can run
	chores   []verdict.Gap // that are not seen to judge anything, and so are named last
	// mayRunAll is set if CI does something of which we know nothing, and which may run any suite.
	mayRunAll bool
}

// omission is a command of CI that judges the tree and does not run here, so that a built-in must stand in.
type omission struct {
	command
	needs     []string
	isNightly bool
}

// jobState is what the commands of a job so far mean for the next.
type jobState struct {
	ci.Job
	needs    []string  // the checks that have prepared something
	pending  []command // that prepare or rewrite, and are no checks yet
	prepared []command // that have become those checks
	chores   []command // that each later check does first
	lacked   string    // what tests would be without
	isBusy   bool      // it has judged, built or done something unknown
	onlyActs bool      // it publishes, so what it builds is for that
}

func (d *Detector) followCI(automation Automation) {
	f := &follower{Detector: d}
	d.Suite.NotCovered, f.mayRunAll = slices.Concat(automation.Unread, d.Suite.NotCovered), len(automation.Unread) > 0
	for _, name := range strings.Fields(otherServices) {
		if d.Tree.Has(name) {
			f.mayRunAll = true
			f.gap(name, ci.Source{File: name}, "only GitHub's workflows are read")
		}
	}
	isElsewhere := func(job ci.Job) bool { return job.Obstacle != "" }
	here := slices.DeleteFunc(slices.Clone(automation.Jobs), isElsewhere)
	var releases []ci.Job
	var followed []command
	for _, job := range here {
		if commands := d.commandsOf(job); slices.ContainsFunc(commands, command.publishes) {
			releases = append(releases, job)
		} else {
			f.followJob(job, commands)
			followed = append(followed, commands...)
		}
	}
	f.adaptInstalls(followed)
	var elsewhere []ci.Job
	if f.testsSomething() { // they mostly repeat the tests, on their way to publishing
		for _, job := range releases {
			job.Obstacle = "it also publishes"
			elsewhere = append(elsewhere, job)
		}
		releases = nil
	}
	for _, job := range append(releases, d.hookJobs(&d.Suite)...) {
		f.followJob(job, d.commandsOf(job))
	}
	f.nameStranded()
	for _, job := range slices.Concat(automation.Jobs, elsewhere) {
		if isElsewhere(job) {
			f.omitJob(job)
		}
	}
	d.Suite.NotCovered = append(d.Suite.NotCovered, f.chores...)
	f.standBack()
}

const otherServices = `.gitlab-ci.yml .circleci/config.yml .travis.yml azure-pipelines.yml Jenkinsfile
	.buildkite/pipeline.yml .cirrus.yml .drone.yml .woodpecker.yml appveyor.yml .appveyor.yml`

func (c command) judges() bool {
	purpose := c.purpose()
	return purpose == Tests || purpose == Lints || purpose == Compiles
}

func (c command) publishes() bool {
	return c.has(Publishes) || Mentions(strings.ToLower(c.step.Action), "deploy", "publish", "release", "pages",
		"create-pull", "build-push")
}

// runsBuiltin reports whether the command is seen to reach a test runner or linter that a built-in stands for.
func (c command) runsBuiltin() bool {
	return !c.has(Measures, Asks) && c.timed == nil && slices.ContainsFunc(c.leaves, func(l leaf) bool {
		_, isBuiltin := c.Lookup(string(l.role))
		return isBuiltin
	})
}

// testsSomething reports whether CI is seen to run any tests.
func (f *follower) testsSomething() bool {
	return slices.ContainsFunc(f.adopted, func(a *adoption) bool { return a.Kind == check.Test }) ||
		slices.ContainsFunc(f.omitted, func(o omission) bool { return o.mayTest() })
}

func (f *follower) followJob(job ci.Job, commands []command) {
	role := roleOfName(job.ID + " " + path.Base(job.Source.File))
	if (role == Measures || role == Asks) && len(commands) > 0 && !slices.ContainsFunc(commands, command.runsBuiltin) {
		f.gap("job "+job.ID, job.Source, leaf{usage: usage{role: role}}.reason())
		return
	}
	if dir := f.takenFolder(commands); dir != "" {
		job.Obstacle = "another job or entry of its matrix builds in " + dir
		f.omitJob(job)
		return
	}
	isFixer := func(c command) bool { return Mentions(c.step.Action, "autofix", "auto-commit", "add-and-commit") }
	state := &jobState{Job: job, onlyActs: slices.ContainsFunc(commands, command.publishes)}
	if state.onlyActs && !slices.ContainsFunc(commands, command.judges) || slices.ContainsFunc(commands, isFixer) {
		return
	}
	if len(job.Services) > 0 {
		state.lacked = "it needs the service " + job.Services[0]
	}
	for _, c := range commands {
		f.follow(state, c)
	}
	state.pending = slices.DeleteFunc(state.pending, func(c command) bool { return c.purpose() != Builds })
	if !state.onlyActs && state.lacked == "" {
		f.flush(state)
	}
	for _, c := range state.pending {
		f.gap(c.title(), c.step.Source, "nothing that runs here uses what it builds")
	}
	if !job.IsHook && state.isBusy {
		f.Suite.Pins = append(f.Suite.Pins, job.Pins...)
	}
}

// takenFolder returns a folder, made by the commands, in which they build something else than a check already does.
// In CI each job has its own.
func (f *follower) takenFolder(commands []command) string {
	for _, c := range commands {
		isThere := func(a *adoption) bool { return a.buildsIn == c.step.Dir }
		if c.buildsIn() != "" && slices.ContainsFunc(f.adopted, isThere) &&
			!slices.ContainsFunc(f.adopted, c.isCoveredBy) {
			return c.step.Dir
		}
	}
	return ""
}

func (f *follower) follow(job *jobState, c command) {
	purpose, why := c.purpose(), f.whyNot(job, c)
	objection, hasObjection := c.objection()
	isChore := !c.judges() && purpose != Builds && purpose != Generates
	switch {
	case hasObjection && objection.role == Installs && isChore && f.lacksSetup(c.step.Dir):
		job.lacked = cmp.Or(job.lacked, "nothing installs the dependencies of "+c.step.Dir)
	case c.publishes() && !c.judges():
	case hasObjection && objection.role == Installs && isChore:
		if c.has(unknown) {
			f.nameChore(job, c, objection.reason())
		}
	case hasObjection && objection.role == Provides && isChore, c.Detaches && !shell.Runs(c.Text, "wait"):
		f.nameChore(job, c, cmp.Or(why, "it runs in the background"))
		job.lacked = cmp.Or(job.lacked, "it comes after `"+c.title()+"`, which does not run here")
	case !hasObjection && len(c.judging()) == 0 && purpose != Tests && c.tellsGitHub():
	case !hasObjection && (purpose == Idles || purpose == Asserts && c.lacks() != ""):
	case why != "" && c.isChore():
	case why != "":
		f.omit(job, c, why)
	case c.isChore():
		job.chores = append(job.chores, c)
	case purpose == Builds || purpose == Generates || purpose == Rewrites:
		job.pending = append(job.pending, c)
	case purpose == Compares && len(job.pending)+len(job.needs) == 0 && !job.isBusy: // it can find nothing
	case purpose == Compares:
		f.adopt(job, append(job.pending, c), Lints)
		job.pending = slices.DeleteFunc(job.pending, func(c command) bool { return c.purpose() != Builds })
	default:
		f.flush(job)
		if made := f.adopt(job, []command{c}, purpose); made != nil && c.timed != nil {
			f.gap(c.timed.title(), c.step.Source, "its tests run as "+made.Name+", without the benchmarks")
		}
	}
}

// lacksSetup reports whether a folder has a manifest and is no project, as a fixture is.
func (f *follower) lacksSetup(dir string) bool {
	return f.Has(dir, "package.json", "requirements.txt", "Gemfile", "composer.json") &&
		!slices.ContainsFunc(f.Projects, func(p *Project) bool { return p.Dir == dir }) && !f.MayBeProject(dir)
}

// flush makes checks of the commands that have prepared something, for those after them to need.
func (f *follower) flush(job *jobState) {
	for _, c := range job.pending {
		if c.purpose() == Rewrites {
			continue
		}
		if made := f.adopt(job, []command{c}, c.purpose()); made != nil {
			job.needs, job.prepared = append(job.needs, made.Name), append(job.prepared, c)
		}
	}
	job.pending = slices.DeleteFunc(job.pending, func(c command) bool { return c.purpose() != Rewrites })
}

// mayTest reports whether the command runs tests, or is unknown and names a test runner.
func (c command) mayTest() bool {
	isRunner := func(word string) bool { return c.kindOf(c.roleOf([]string{word}).role) == check.Test }
	return c.purpose() == Tests || slices.ContainsFunc(c.leaves, func(l leaf) bool {
		return (l.role == unknown || l.role == Provides) && slices.ContainsFunc(l.words, isRunner)
	})
}

// isCoveredBy reports whether a check runs all that the command judges by.
func (c command) isCoveredBy(a *adoption) bool {
	if a.dir == c.folder() && a.text == c.scriptFrom(a.dir) {
		return true
	}
	judging := c.judging()
	isNew := func(l leaf) bool { return !slices.Contains(a.signatures, l.signature()) }
	return len(judging) > 0 && !c.has(vouched, Compares) && c.judges() && !slices.ContainsFunc(judging, isNew)
}

// classOf groups the kinds of check that can stand for one another.
func classOf(kind check.Kind) check.Kind {
	if kind == check.Typecheck {
		return check.Lint
	}
	return kind
}
