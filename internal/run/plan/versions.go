package plan

import (
	"context"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/match"
	"actiond/internal/sys/git"
)

const versionPattern = `\d+(?:\.\d+)*`

// pinsOf returns the versions that files at the top of a tree ask for.
func pinsOf(ctx context.Context, tree *git.Tree) (pins []ci.Pin) {
	const maxSize = 64 << 10
	for _, known := range [][3]string{
		{".nvmrc", "node", `^v?`}, {".node-version", "node", `^v?`}, {".python-version", "python3", `^`},
		{".ruby-version", "ruby", `^(?:ruby-)?`}, {".go-version", "go", `^`},
		{"rust-toolchain", "rustc", `^`}, {"rust-toolchain.toml", "rustc", `^channel *= *"`},
		{".tool-versions", "node", `^nodejs +`}, {".tool-versions", "python3", `^python +`},
		{".tool-versions", "ruby", `^ruby +`}, {".tool-versions", "go", `^golang +`},
	} {
		content, _ := tree.Read(ctx, known[0], maxSize) // most trees have none
		for _, found := range match.AllGroups(`(?m)`+known[2]+`(`+versionPattern+`)`, string(content)) {
			pins = append(pins, ci.Pin{Program: known[1], Version: found[1], Source: ci.Source{File: known[0]}})
		}
	}
	return pins
}

// notCovered returns what the project's CI does and its checks do not, with each toolchain of another version.
func notCovered(ctx context.Context, repo *git.Repo, suite check.Suite, k *keyer) []verdict.Gap {
	gaps := slices.Clone(suite.NotCovered)
	var programs []string
	for _, pin := range suite.Pins {
		if !slices.Contains(programs, pin.Program) {
			programs = append(programs, pin.Program)
		}
	}
	for _, program := range programs {
		pins := slices.DeleteFunc(slices.Clone(suite.Pins), func(pin ci.Pin) bool { return pin.Program != program })
		ours := k.finder.Version(ctx, k.surroundingOf(check.Command{}).tools, repo.Root, program)
		if gap, differs := otherVersions(pins, ours); differs {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// otherVersions names the pinned versions that ours is not. A name such as "stable" is taken to be ours.
func otherVersions(pins []ci.Pin, ours string) (gap verdict.Gap, differs bool) {
	var others []string
	for _, pin := range pins {
		wanted := match.Groups(`^v?(`+versionPattern+`)(?:\.[x*])*$`, pin.Version)
		if wanted == nil || ours == "" || strings.HasPrefix(ours+".", wanted[1]+".") ||
			slices.Contains(others, wanted[1]) {
			continue
		}
		if others = append(others, wanted[1]); len(others) == 1 {
			gap.Source = pin.Source.String()
		}
	}
	gap.Step, gap.Why = pins[0].Program+" "+strings.Join(others, ", "), "this machine has "+ours
	return gap, len(others) > 0
}
