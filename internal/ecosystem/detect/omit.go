package detect

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/verdict"
)

// whyNot says why a command cannot run here as it does in CI, or returns "".
func (f *follower) whyNot(job *jobState, c command) string {
	objection, hasObjection := c.objection()
	isTest, missing := c.purpose() == Tests, slices.IndexFunc(c.programs, func(name string) bool {
		return !f.isAtHand(c, name)
	})
	switch system := cmp.Or(c.step.Env["GOOS"], runtime.GOOS); {
	case c.step.Action != "":
		return "only GitHub can run it"
	case c.err != nil:
		return c.err.Error()
	case hasObjection:
		return objection.reason()
	case c.lacks() != "":
		return "it uses " + c.lacks() + ", which is not known here"
	case !filepath.IsLocal("./" + c.step.Dir), c.folder() != c.step.Dir &&
		len(job.chores)+len(job.pending)+len(job.needs) == 0:
		return "its folder " + c.step.Dir + " is not in the tree"
	case missing >= 0:
		return c.programs[missing] + " is not installed"
	case f.needsNightly(job, c):
		return "it needs another Rust toolchain or target"
	case isTest && (system != runtime.GOOS || cmp.Or(c.step.Env["GOARCH"], runtime.GOARCH) != runtime.GOARCH):
		return "it is for another system"
	case Mentions(c.text(), "GOOS=$", `GOOS="$`): // each would compile the standard library anew
		return "it goes through other systems"
	case isTest && c.step.Secret != "":
		return "it needs the secret " + c.step.Secret
	case job.lacked != "" && !c.readsOnlySources() && (isTest || len(job.Services) == 0):
		return job.lacked
	case c.purpose() == Asserts && (job.isBusy || job.lacked != ""):
		return "it looks at what earlier steps have left"
	}
	return ""
}

// readsOnlySources reports whether the command is a linter or formatter that we know, and so needs no earlier step.
func (c command) readsOnlySources() bool {
	needsMore := func(l leaf) bool {
		return c.kindOf(l.role) != check.Lint || l.role == Lints && l.language != "go" && l.language != "tasks"
	}
	return c.purpose() == Lints && !c.has(vouched, Compares) && len(c.judging()) > 0 &&
		!slices.ContainsFunc(c.judging(), needsMore)
}

func (f *follower) needsNightly(job *jobState, c command) bool {
	isUnstable := func(pin ci.Pin) bool {
		return pin.Program == "rustc" && Mentions(pin.Version, "nightly", "beta", " for ")
	}
	return slices.ContainsFunc(c.leaves, func(l leaf) bool {
		isOther := func(word string) bool {
			return strings.HasPrefix(word, "+") && word != "+stable" || word == "--target" ||
				strings.HasPrefix(word, "--target=")
		}
		return (l.words[0] == "cargo" || l.role == vouched) && (slices.ContainsFunc(job.Pins, isUnstable) ||
			slices.ContainsFunc(l.words, isOther))
	})
}

// isAtHand reports whether the machine has a program, or a set-up may bring it.
func (f *follower) isAtHand(c command, program string) bool {
	return f.MachineHas(program) || slices.ContainsFunc(f.projectsAround(c.step.Dir), func(p *Project) bool {
		return len(p.Setups) > 0 && p.Declares != nil && p.Declares(program)
	})
}

func (f *follower) omit(job *jobState, c command, why string) {
	purpose := c.purpose()
	switch {
	case job.IsHook, job.onlyActs && !c.judges(), purpose == Rewrites && !c.has(unknown):
	case why == job.lacked && len(job.Services) == 0:
		f.stranded = append(f.stranded, stranding{c, why})
	default:
		f.gap(c.title(), c.step.Source, why)
	}
	job.isBusy = true
	if (c.judges() || c.mayTest()) && !job.IsHook {
		if purpose == Tests && job.lacked == "" {
			f.flush(job)
		}
		f.omitted = append(f.omitted, omission{c, slices.Clone(job.needs), f.needsNightly(job, c)})
	}
	if !c.judges() && !c.has(Measures, Asks) && (purpose != Asserts || c.has(unknown, Provides)) {
		job.lacked = cmp.Or(job.lacked, "it comes after `"+c.title()+"`, which does not run here")
	}
	if c.step.Action != "" {
		f.actions = append(f.actions, strings.ToLower(c.step.Action))
	}
	f.mayRunAll = f.mayRunAll || strings.HasPrefix(c.step.Action, "reusable workflow")
}

// stranding is a command that is left out only because an earlier one of its job is.
type stranding struct {
	command
	why string
}

// nameStranded names those that no other entry of their matrix has made a check of.
func (f *follower) nameStranded() {
	for _, s := range f.stranded {
		runsIt := func(a *adoption) bool {
			return a.source == s.step.Source && a.text == s.scriptFrom(a.dir) && maps.Equal(a.env, s.variables())
		}
		if !slices.ContainsFunc(f.adopted, runsIt) {
			f.gap(s.title(), s.step.Source, s.why)
		}
	}
}

func (f *follower) gap(step string, source ci.Source, why string) {
	gap := verdict.Gap{Step: step, Source: source.String(), Why: why}
	isSame := func(other verdict.Gap) bool { // as the entries of a matrix give
		sameStep, sameSource, sameWhy := other.Step == gap.Step, other.Source == gap.Source, other.Why == gap.Why
		if strings.HasPrefix(step, "job ") { // two workflows may give their jobs one name
			return sameWhy && sameSource
		}
		return sameWhy && (sameStep || sameSource) || sameStep && sameSource
	}
	if !slices.ContainsFunc(f.Suite.NotCovered, isSame) {
		f.Suite.NotCovered = append(f.Suite.NotCovered, gap)
	}
}

// omitJob names a job that cannot run on this machine, if it judges anything.
func (f *follower) omitJob(job ci.Job) {
	commands := f.commandsOf(job)
	if slices.ContainsFunc(commands, command.publishes) && !slices.ContainsFunc(commands, command.judges) {
		return
	}
	for _, c := range commands {
		if c.judges() || c.purpose() == Builds || c.has(unknown) {
			f.gap("job "+job.ID, job.Source, job.Obstacle)
		}
		if c.judges() && !slices.ContainsFunc(f.adopted, c.isCoveredBy) {
			f.omitted = append(f.omitted, omission{command: c})
		}
	}
}

// nameChore names a command that does not run, in case there is a check in it.
func (f *follower) nameChore(job *jobState, c command, why string) {
	gap := verdict.Gap{Step: c.title(), Source: c.step.Source.String(), Why: why}
	isSame := func(other verdict.Gap) bool { return other.Source == gap.Source }
	if !job.IsHook && !job.onlyActs && !slices.ContainsFunc(f.chores, isSame) {
		f.chores = append(f.chores, gap)
	}
}
