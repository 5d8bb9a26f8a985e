package detect

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/sys/git"
)

// Complete adds what holds for every check of a tree, the user's own too: the installed
// dependencies, the paths that survive between runs, and whatever else an ecosystem needs.
func (c *Catalog) Complete(tree *git.Tree, suite *check.Suite) {
	var absent []string
	for _, rules := range c.rules {
		endings := strings.Fields(rules.Trace)
		shows := func(file git.File) bool {
			return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(file.Path, ending) })
		}
		if rules.Trace != "" && !slices.ContainsFunc(tree.Files, shows) {
			absent = append(absent, rules.Name)
		}
	}
	for i := range suite.Checks {
		own := &suite.Checks[i]
		own.Absent = absent
		if own.Kind == check.Custom && own.Run != "" && len(own.Setups) == 0 {
			c.lendDependencies(own, suite.Setups)
		}
	}
	for _, rules := range c.rules {
		suite.Keep = slices.Concat(rules.Keep, suite.Keep)
		if rules.Complete != nil {
			rules.Complete(tree, suite)
		}
	}
}

// lendDependencies makes a user's check wait for the installs in, above and below its
// folder. Otherwise it would find whatever an earlier tree had left there.
func (c *Catalog) lendDependencies(own *check.Check, setups []check.Setup) {
	for _, setup := range setups {
		installs := len(setup.Outputs) > 0 || !setup.SelfContained
		if !installs || !Within(own.Dir, setup.Dir) && !Within(setup.Dir, own.Dir) {
			continue
		}
		own.Setups = append(own.Setups, setup.Name)
		for _, programs := range c.Programs {
			bin := path.Join(setup.Dir, programs)
			if Within(own.Dir, setup.Dir) && slices.Contains(setup.Outputs, path.Dir(bin)) {
				own.Prepend = map[string][]string{"PATH": {bin}}
			}
		}
	}
}
