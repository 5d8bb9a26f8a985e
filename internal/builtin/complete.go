package builtin

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/check"
	"actiond/internal/git"
)

// Complete adds what holds for every check of a tree, the user's own too: the
// paths that survive between runs, the installed dependencies and the Python guard.
func Complete(tree *git.Tree, suite *check.Suite) {
	// Maven's target is not kept: it holds on to the classes of deleted files.
	keep, python := []string{"node_modules/", ".venv/"}, false
	for _, file := range tree.Files {
		python = python || strings.HasSuffix(file.Path, ".py")
		if strings.HasSuffix(file.Path, "Cargo.toml") {
			keep = append(keep, path.Join("/", path.Dir(file.Path), "target")+"/")
		}
	}
	suite.Keep = append(keep, suite.Keep...)
	for i := range suite.Checks {
		c := &suite.Checks[i]
		c.GuardPython = python && c.HasCommand()
		if c.Kind == check.Custom && c.Run != "" && len(c.Setups) == 0 {
			lendDependencies(c, suite.Setups)
		}
	}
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
