package plan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/run/policy"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// treeFacts is all that planning reads from one tree.
type treeFacts struct {
	suite  check.Suite
	checks map[string]reach
	setups map[string]reach
	links  map[string]string // see git.Tree.OutwardLinks
	files  int
	notes  []string

	machine *machine // that they hold for

	configured bool // it has an .actiond.yml
}

func (p *Planner) facts(
	ctx context.Context, repo *git.Repo, id string, installed plugin.Set, env environ.Env,
) (*treeFacts, error) {
	for key := memo.Key(id, installed); ; {
		facts, err := p.loadFacts(ctx, key, repo, id, installed, env)
		if err != nil {
			return nil, err
		}
		answers := facts.machine.differs(env)
		if answers == nil {
			return facts, nil
		}
		key = memo.Key(key, answers)
	}
}

func (p *Planner) loadFacts(
	ctx context.Context, key string, repo *git.Repo, id string, installed plugin.Set, env environ.Env,
) (*treeFacts, error) {
	return p.trees.Load(key, func() (*treeFacts, error) {
		tree, err := repo.Tree(ctx, id)
		if err != nil {
			return nil, err
		}
		facts := &treeFacts{files: len(tree.Files), checks: map[string]reach{}, setups: map[string]reach{}}
		facts.configured = slices.ContainsFunc(check.FileNames(), tree.Has)
		facts.machine = &machine{env: env.Select("PATH"), answers: map[string]bool{}}
		if facts.suite, err = loadSuite(ctx, tree, installed, facts.machine); err != nil {
			return nil, err
		}
		for _, name := range check.FileNames() {
			if undotted := name[1:]; tree.Has(undotted) && !facts.configured {
				facts.notes = append(facts.notes, fmt.Sprintf("%s is not read; if it holds your checks, rename it to %s", undotted, name))
			}
		}
		return facts, p.findReaches(ctx, tree, facts)
	})
}

func loadSuite(ctx context.Context, tree *git.Tree, installed plugin.Set, on *machine) (check.Suite, error) {
	detect := func() (check.Suite, error) {
		suite, err := on.detect(ctx, tree)
		if err == nil {
			err = addGates(ctx, tree, &suite)
		}
		installed.AddTo(&suite, ecosystem.Builtins().Languages(tree.Has))
		return suite, err
	}
	suite, err := readConfig(ctx, tree, detect)
	if suite.DetectionOff {
		installed.AddShellCommands(&suite, ecosystem.Builtins().Languages(tree.Has))
	}
	installed.SwitchOff(&suite)
	ecosystem.Builtins().DropCovered(ctx, tree, &suite)
	ecosystem.Builtins().Complete(tree, &suite)
	return suite, err
}

// addGates adds the gates. The policy gate applies only to a tree that has rules for it.
func addGates(ctx context.Context, tree *git.Tree, suite *check.Suite) (err error) {
	for _, c := range check.Gates() {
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

func readConfig(ctx context.Context, tree *git.Tree, detect func() (check.Suite, error)) (check.Suite, error) {
	name, err := configName(tree)
	if err != nil {
		return check.Suite{}, err
	}
	if name == "" {
		return detect()
	}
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

// refuseIgnoredConfig keeps a tree from passing without the checks that its user has written.
func refuseIgnoredConfig(ctx context.Context, repo *git.Repo) error {
	for _, name := range check.FileNames() {
		if repo.Root == "" || !disk.StampOf(filepath.Join(repo.Root, name)).Exists() {
			continue
		}
		if rule, err := repo.Runner(repo.Root).Line(ctx, "check-ignore", "--verbose", name); err == nil && !strings.Contains(rule, ":!") {
			rule, _, _ = strings.Cut(rule, "\t")
			return fault.New(fault.Usage, "git ignores %s (%s), so its checks are not in the tree under test; run `git add -f %[1]s`, or delete the file", name, rule)
		}
	}
	return nil
}
