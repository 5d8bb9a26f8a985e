// Package plan decides what a request runs, and under which cache keys.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/toolchain"
	"actiond/internal/sys/world"
)

// ObserveVariable, set to "off" for the caller, has all commands run as on a system that cannot observe them.
const ObserveVariable = "ACTIOND_OBSERVE"

// ConfineVariable, set to "on" for the caller, has all commands run in a sandbox.
// Checks get it too, and so a pass from there is kept apart from the others.
const ConfineVariable = "ACTIOND_CONFINE"

// LearnVariable holds, for the caller, one of the ways to learn what tests execute. Without it that is done in idle time.
const LearnVariable = "ACTIOND_LEARN"

// The values of LearnVariable.
const (
	LearnNever   = "off"
	LearnEagerly = "eager" // at the usual priority, for a machine that is never idle
)

// Plan is what one run does. It holds no value from the caller's environment.
type Plan struct {
	check.Retained
	Limits         world.Limits      `json:"limits,omitzero"` // the caller's
	Checks         []Check           `json:"checks"`          // each after its needs
	Setups         []Setup           `json:"setups,omitempty"`
	SetupNames     []string          `json:"setupNames,omitempty"` // of the whole suite, chosen or not
	Links          map[string]string `json:"links,omitempty"`      // the targets of the tree's links that lead out of it
	Unobserved     bool              `json:"unobserved,omitempty"` // see ObserveVariable
	Confined       bool              `json:"confined,omitempty"`   // see ConfineVariable
	Learn          string            `json:"learn,omitempty"`      // see LearnVariable
	Included       Included          `json:"included,omitempty"`
	Compares       bool              `json:"compares,omitempty"`       // the project's CI fails if files are rewritten
	LooseLockfiles []string          `json:"looseLockfiles,omitempty"` // see check.Suite
	Files          int               `json:"-"`                        // how many the tree has
	Reaches        []string          `json:"-"`                        // paths outside the tree that it names; they may start with ~ or a variable
	Configured     bool              `json:"-"`                        // the tree has an .actiond.yml
	Notes          []string          `json:"-"`
	NotCovered     []verdict.Gap     `json:"-"`
	Unchecked      string            `json:"-"` // why none of its checks can give a pass, where that is known
}

// Check is a check with the key that covers everything its result depends on.
type Check struct {
	check.Check
	Key     string   `json:"key"`
	Base    string   `json:"base,omitempty"`    // the key without all that observing shows
	Outside string   `json:"outside,omitempty"` // the part of the key for files outside the tree
	Beside  []string `json:"beside,omitempty"`  // its words that may lead out of the tree by a relative path
	// Includes says that it needs ignored files of the checkout, which no worker gets.
	Includes bool `json:"includes,omitempty"`
}

// Cacheable reports whether a pass may be reused.
func (c Check) Cacheable() bool {
	return c.Cache && c.Plugin == nil && c.HasCommand() && !c.HasEffects()
}

// Setup is a set-up with the key that decides whether it runs again.
type Setup struct {
	check.Setup
	Key  string `json:"key"`
	Base string `json:"base,omitempty"` // the key without all that observing shows; empty for one that has inputs
	// Shared is set by Rekey. It is the same on each worker with the same tools.
	Shared string `json:"-"`
}

// Planner makes plans, remembering what depends on the tree alone.
type Planner struct {
	trees     memo.Table[string, *treeFacts]
	manifests memo.Table[string, []string] // the absolute paths in each, by its blob
	finder    *toolchain.Finder
}

// NewPlanner returns a planner.
func NewPlanner() *Planner {
	return &Planner{
		trees: memo.New[string, *treeFacts](32), manifests: memo.New[string, []string](4096),
		finder: toolchain.NewFinder(ecosystem.Known().Tools),
	}
}

// Suite returns all checks of a tree. Callers must not change it.
func (p *Planner) Suite(
	ctx context.Context, repo *git.Repo, tree string, installed plugin.Set, caller environ.Env,
) (check.Suite, error) {
	facts, err := p.facts(ctx, repo, tree, installed, caller)
	if err != nil {
		return check.Suite{}, err
	}
	return facts.suite, nil
}

// Plan chooses checks for the snapshot and keys them. caller comes from Caller.
func (p *Planner) Plan(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, installed plugin.Set, filter check.Filter, caller environ.Env) (Plan, error) {
	if filter.Workflow != nil {
		return planWorkflow(ctx, repo, snapshot, *filter.Workflow, caller)
	}
	facts, err := p.facts(ctx, repo, snapshot.Files(), installed, caller)
	if err == nil && !facts.configured {
		err = refuseIgnoredConfig(ctx, repo)
	}
	if err != nil {
		return Plan{}, err
	}
	selected, err := facts.suite.Select(filter)
	if err != nil {
		return Plan{}, err
	}
	keyer := p.newKeyer(repo, snapshot, caller, world.CallersLimits(ctx))
	plan := Plan{
		Retained: facts.suite.Retained, Limits: keyer.limits, Links: facts.links, Files: facts.files,
		Notes:      slices.Concat(facts.notes, facts.suite.Notes),
		Unobserved: caller[ObserveVariable] == "off", Learn: caller[LearnVariable],
		Confined: caller[ConfineVariable] == "on", Configured: facts.configured,
	}
	if plan.Included, err = included(ctx, repo, snapshot, facts.suite); err != nil {
		return Plan{}, err
	}
	keyer.included = plan.Included
	plan.Compares, plan.LooseLockfiles = facts.suite.Compares, facts.suite.LooseLockfiles
	plan.NotCovered = notCovered(ctx, repo, facts.suite, keyer)
	if !slices.ContainsFunc(selected, judges) {
		plan.Unchecked = whyUnchecked(ctx, repo, facts.suite, filter)
	}
	setupKeys, checkKeys := map[string]string{}, map[string]string{}
	setupBases, checkBases := map[string]string{}, map[string]string{}
	for _, setup := range facts.suite.Setups {
		plan.SetupNames = append(plan.SetupNames, setup.Name)
		if !slices.ContainsFunc(selected, func(c check.Check) bool { return c.HasCommand() && slices.Contains(c.Setups, setup.Name) }) {
			continue
		}
		// Credentials stay out of the key: the SSH agent's path differs in every login.
		key := keyer.key(ctx, facts.setups[setup.Name], setup.Command, setup, plan.Keep)
		planned := Setup{Setup: setup, Key: key}
		if len(setup.Inputs) == 0 {
			planned.Base = keyer.base(facts.setups[setup.Name], setup.Command, setup, plan.Keep)
		}
		if plan.Setups = append(plan.Setups, planned); !setup.OnlyTidies {
			setupKeys[setup.Name], setupBases[setup.Name] = key, cmp.Or(planned.Base, key)
		}
	}
	for _, c := range selected {
		if !c.HasCommand() {
			c.Setups = nil
			plan.Checks = append(plan.Checks, Check{Check: c, Key: memo.Key(c, snapshot.Files())})
			continue
		}
		reach := facts.checks[c.Name]
		for _, outside := range reach.outside {
			plan.Reaches = append(plan.Reaches, outside.path)
		}
		checkKeys[c.Name] = keyer.key(ctx, reach, c.Command, c, pick(setupKeys, c.Setups), pick(checkKeys, c.Needs), programStamps(c.Plugin))
		checkBases[c.Name] = keyer.base(reach, c.Command, c, pick(setupBases, c.Setups), pick(checkBases, c.Needs))
		if filter.Event == check.OnTag && slices.Contains(c.On, check.OnTag) {
			c.Cache = false // what a tag builds is built for that tag
		}
		outside := keyer.outsideOf(reach, c.Command)
		plan.Checks = append(plan.Checks, Check{
			Check: c, Key: checkKeys[c.Name], Base: checkBases[c.Name], Outside: outside, Beside: reach.beside,
			Includes: len(facts.suite.Include) > 0 && len(plan.Included) > 0,
		})
		if reach.unmatched {
			plan.Notes = append(plan.Notes, fmt.Sprintf("the inputs of %s match no file, so its cache covers the whole tree", c.Name))
		}
	}
	for _, name := range keyer.unseen {
		plan.Notes = append(plan.Notes, fmt.Sprintf("%s lies outside the tree and is unreadable "+
			"or has more than %d files, so a pass that depends on it is reused only where it was observed",
			name, disk.MaxStamped))
	}
	return plan, keyer.err
}
