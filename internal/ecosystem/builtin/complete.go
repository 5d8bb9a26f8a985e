package builtin

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/sys/git"
)

// Complete adds what holds for every check of a tree, the user's own too: the
// paths that survive between runs, the installed dependencies and the guards for Python and Go.
func Complete(tree *git.Tree, suite *check.Suite) {
	has := func(suffix string) bool {
		return slices.ContainsFunc(tree.Files, func(file git.File) bool { return strings.HasSuffix(file.Path, suffix) })
	}
	hasPython, hasGo := has(".py"), has("go.mod")
	for i := range suite.Checks {
		c := &suite.Checks[i]
		c.GuardPython, c.GuardGo = hasPython && c.HasCommand(), hasGo && c.HasCommand()
		if c.Kind == check.Custom && c.Run != "" && len(c.Setups) == 0 {
			lendDependencies(c, suite.Setups)
		}
	}
	retain(tree, suite)
}

// lendDependencies makes a user's check wait for the installs in, above and below its
// folder. Otherwise it would find whatever an earlier tree had left there.
func lendDependencies(c *check.Check, setups []check.Setup) {
	for _, setup := range setups {
		installs := len(setup.Outputs) > 0 || !setup.SelfContained
		if !installs || !within(c.Dir, setup.Dir) && !within(setup.Dir, c.Dir) {
			continue
		}
		c.Setups = append(c.Setups, setup.Name)
		if venv := path.Join(setup.Dir, ".venv"); within(c.Dir, setup.Dir) && slices.Contains(setup.Outputs, venv) {
			c.Prepend = map[string][]string{"PATH": {venv + "/bin"}}
		}
	}
}
