// Package plan decides what a request runs, and under which cache keys.
package plan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"actiond/internal/builtin"
	"actiond/internal/check"
	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/git"
	"actiond/internal/memo"
	"actiond/internal/plugin"
	"actiond/internal/policy"
	"actiond/internal/toolchain"
)

// keyVersion must rise when the engine judges the same definition differently.
const keyVersion = 1

// Plan is what one run does. It holds no value from the caller's environment.
type Plan struct {
	Checks     []Check  `json:"checks"` // each after its needs
	Setups     []Setup  `json:"setups,omitempty"`
	SetupNames []string `json:"setupNames,omitempty"` // of the whole suite, chosen or not
	Keep       []string `json:"keep,omitempty"`
	Notes      []string `json:"-"`
}

// Check is a check with the key that covers everything its result depends on.
type Check struct {
	check.Check
	Key string `json:"key"`
}

// Cacheable reports whether a pass may be reused.
func (c Check) Cacheable() bool {
	return c.Cache && c.Plugin == nil && c.HasCommand() && !c.HasEffects()
}

// Setup is a set-up with the key that decides whether it runs again.
type Setup struct {
	check.Setup
	Key string `json:"key"`
}

// Planner makes plans, remembering what depends on the tree alone.
type Planner struct {
	trees   memo.Table[string, *treeFacts]
	catalog *toolchain.Catalog
}

// treeFacts is all that planning reads from one tree.
type treeFacts struct {
	suite  check.Suite
	checks map[string]reach
	setups map[string]reach
	notes  []string
}

// NewPlanner returns a planner.
func NewPlanner() *Planner {
	return &Planner{trees: memo.New[string, *treeFacts](32), catalog: toolchain.NewCatalog()}
}

// Suite returns all checks of a tree. Callers must not change it.
func (p *Planner) Suite(ctx context.Context, repo *git.Repo, tree string, installed plugin.Set) (check.Suite, error) {
	facts, err := p.facts(ctx, repo, tree, installed)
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
	facts, err := p.facts(ctx, repo, snapshot.Tree, installed)
	if err != nil {
		return Plan{}, err
	}
	selected, err := facts.suite.Select(filter)
	if err != nil {
		return Plan{}, err
	}
	keyer := p.newKeyer(repo, snapshot)
	plan := Plan{Keep: facts.suite.Keep, Notes: slices.Clone(facts.notes)}
	setupKeys, checkKeys := map[string]string{}, map[string]string{}
	for _, setup := range facts.suite.Setups {
		plan.SetupNames = append(plan.SetupNames, setup.Name)
		if !slices.ContainsFunc(selected, func(c check.Check) bool { return c.HasCommand() && slices.Contains(c.Setups, setup.Name) }) {
			continue
		}
		// Credentials stay out of the key: the SSH agent's path differs in every login.
		setupKeys[setup.Name] = keyer.key(ctx, facts.setups[setup.Name], CheckEnv(setup.Command, caller), setup, plan.Keep)
		plan.Setups = append(plan.Setups, Setup{Setup: setup, Key: setupKeys[setup.Name]})
	}
	for _, c := range selected {
		if !c.HasCommand() {
			c.Setups = nil
			plan.Checks = append(plan.Checks, Check{Check: c, Key: memo.Key(c, snapshot.Tree)})
			continue
		}
		reach := facts.checks[c.Name]
		checkKeys[c.Name] = keyer.key(ctx, reach, CheckEnv(c.Command, caller), c, pick(setupKeys, c.Setups), pick(checkKeys, c.Needs), programStamps(c.Plugin))
		if filter.Event == check.OnTag && slices.Contains(c.On, check.OnTag) {
			c.Cache = false // what a tag builds is built for that tag
		}
		plan.Checks = append(plan.Checks, Check{Check: c, Key: checkKeys[c.Name]})
		if reach.unmatched {
			plan.Notes = append(plan.Notes, fmt.Sprintf("the inputs of %s match no file, so its cache covers the whole tree", c.Name))
		}
	}
	return plan, keyer.err
}

// programStamps tells an edited plugin from a flaky one.
func programStamps(program *check.Plugin) (stamps []disk.Stamp) {
	if program == nil {
		return nil
	}
	for _, word := range program.Argv {
		if !filepath.IsAbs(word) {
			word = filepath.Join(program.Dir, word)
		}
		stamps = append(stamps, disk.StampOf(word))
	}
	return stamps
}

func pick(keys map[string]string, names []string) (picked []string) {
	for _, name := range names {
		picked = append(picked, keys[name])
	}
	return picked
}

// keyer holds what the keys of one request share.
type keyer struct {
	catalog  *toolchain.Catalog
	repo     *git.Repo
	snapshot git.Snapshot
	surveys  map[string]*toolchain.Survey
	history  string
	err      error
}

func (p *Planner) newKeyer(repo *git.Repo, snapshot git.Snapshot) *keyer {
	return &keyer{catalog: p.catalog, repo: repo, snapshot: snapshot, surveys: map[string]*toolchain.Survey{}}
}

func (k *keyer) key(ctx context.Context, reach reach, env environ.Env, definition ...any) string {
	envKey := memo.Key(env)
	if k.surveys[envKey] == nil {
		k.surveys[envKey] = k.catalog.Survey(env)
	}
	history := ""
	if reach.usesGit {
		if k.history == "" {
			var refs string
			refs, k.err = k.repo.Refs(ctx)
			k.history = memo.Key(k.snapshot.Commit.ID, k.snapshot.Tree, refs)
		}
		history = k.history
	}
	return memo.Key(keyVersion, runtime.GOOS, runtime.GOARCH, definition, reach.inputs, envKey, k.surveys[envKey].Identify(ctx, reach.words), history)
}

func (p *Planner) facts(ctx context.Context, repo *git.Repo, id string, installed plugin.Set) (*treeFacts, error) {
	return p.trees.Load(memo.Key(id, installed), func() (*treeFacts, error) {
		tree, err := repo.Tree(ctx, id)
		if err != nil {
			return nil, err
		}
		facts := &treeFacts{checks: map[string]reach{}, setups: map[string]reach{}}
		if facts.suite, err = loadSuite(ctx, tree, installed); err != nil {
			return nil, err
		}
		for _, name := range check.FileNames() {
			if undotted := name[1:]; tree.Has(undotted) && !slices.ContainsFunc(check.FileNames(), tree.Has) {
				facts.notes = append(facts.notes, fmt.Sprintf("%s is not read; if it holds your checks, rename it to %s", undotted, name))
			}
		}
		for _, c := range facts.suite.Checks {
			if facts.checks[c.Name], err = reachOf(ctx, tree, c.Command); err != nil {
				return nil, err
			}
		}
		for _, setup := range facts.suite.Setups {
			if facts.setups[setup.Name], err = reachOf(ctx, tree, setup.Command); err != nil {
				return nil, err
			}
		}
		return facts, nil
	})
}

func loadSuite(ctx context.Context, tree *git.Tree, installed plugin.Set) (check.Suite, error) {
	detect := func() (check.Suite, error) {
		suite, err := builtin.Detect(ctx, tree)
		if err == nil {
			err = addEngineChecks(ctx, tree, &suite)
		}
		installed.AddTo(&suite, builtin.Languages(tree.Has))
		return suite, err
	}
	name, err := configName(tree)
	if err != nil {
		return check.Suite{}, err
	}
	var suite check.Suite
	if name == "" {
		suite, err = detect()
	} else {
		suite, err = readConfig(ctx, tree, name, detect)
	}
	installed.SwitchOff(&suite)
	builtin.Complete(tree, &suite)
	return suite, err
}

// addEngineChecks adds echo and the gates. The policy gate applies only to a tree that has rules for it.
func addEngineChecks(ctx context.Context, tree *git.Tree, suite *check.Suite) (err error) {
	for _, c := range check.EngineChecks() {
		if c.Name == check.PolicyGateName {
			c.Policy, err = tree.Read(ctx, policy.File, policy.MaxFileSize)
			switch {
			case errors.Is(err, git.ErrTooLarge):
				return fault.New(fault.Usage, "%s is larger than the limit of %d kB; it needs only the three sections", policy.File, policy.MaxFileSize>>10)
			case err != nil && !tree.Has(policy.File):
				continue
			case err != nil:
				return err
			}
		}
		suite.Checks = append(suite.Checks, c)
	}
	return nil
}

func readConfig(ctx context.Context, tree *git.Tree, name string, detect func() (check.Suite, error)) (check.Suite, error) {
	content, err := tree.Read(ctx, name, check.MaxFileSize)
	if errors.Is(err, git.ErrTooLarge) {
		return check.Suite{}, check.TooLarge(name)
	}
	if err != nil {
		return check.Suite{}, err
	}
	return check.Load(name, content, detect)
}

// configName also finds a name in other letter case, which a Mac would show as the same file.
func configName(tree *git.Tree) (string, error) {
	var found []string
	for _, file := range tree.Files {
		if file.Path > ".b" {
			break
		}
		if slices.Contains(check.FileNames(), strings.ToLower(file.Path)) {
			found = append(found, file.Path)
		}
	}
	if len(found) > 1 {
		return "", fault.New(fault.Usage, "both %s and %s exist; keep one of them", found[0], found[1])
	}
	return strings.Join(found, ""), nil
}

// Caller prepares a caller's environment for planning and running.
func Caller(env environ.Env, repo git.Location) environ.Env {
	caller := env.Detached()
	for _, checkout := range repo.Checkouts() {
		caller = caller.Relocated(checkout)
	}
	return caller
}

// CheckEnv is the environment of a check.
func CheckEnv(command check.Command, caller environ.Env) environ.Env {
	return caller.Standard().With(caller.Select(command.PassEnv...)).With(command.Env)
}

// SetupEnv is the environment of a set-up.
func SetupEnv(command check.Command, caller environ.Env) environ.Env {
	return caller.Downloads().With(CheckEnv(command, caller))
}

// Used returns the part of the caller's environment that the plan passes on.
func (p Plan) Used(caller environ.Env) environ.Env {
	used := caller.Standard()
	for _, c := range p.Checks {
		used = used.With(caller.Select(c.PassEnv...))
	}
	for _, setup := range p.Setups {
		used = used.With(caller.Downloads()).With(caller.Select(setup.PassEnv...))
	}
	return used
}
