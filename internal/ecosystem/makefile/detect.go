package makefile

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
	"actiond/internal/sys/git"
)

// makeRule finds targets, their prerequisites and their recipe.
const makeRule = `(?m)^([\w./%-]+(?: +[\w./%-]+)*) *::?([^=:\n].*)?$` +
	`((?:\n(?:[\t#]|ifn?(?:eq|def)\b|else\b|endif\b).*|\n\r?$)*)`

// recipeOf returns the commands that making the target runs, and whether there is such a target.
func recipeOf(target, makefile string) (recipe string, found bool) {
	rules := match.AllGroups(makeRule, makefile)
	for targets, i := []string{target}, 0; i < len(targets); i++ {
		for _, rule := range rules {
			if !detect.MatchesAny(strings.Fields(strings.ReplaceAll(rule[1], "%", "*")), targets[i]) {
				continue
			}
			recipe, found = recipe+rule[3], true
			prerequisites, _, _ := strings.Cut(rule[2], "#")
			for needed := range strings.FieldsSeq(prerequisites) {
				if !slices.Contains(targets, needed) {
					targets = append(targets, needed)
				}
			}
		}
	}
	return asShell(recipe), found
}

// onlyPrints reports whether the target is a placeholder such as `@echo no tests yet`.
func onlyPrints(target, makefile string) (prints bool) {
	for _, rule := range match.AllGroups(makeRule, makefile) {
		if !slices.Contains(strings.Fields(rule[1]), target) {
			continue
		}
		recipe := strings.TrimSpace(asShell(rule[3]))
		if strings.TrimSpace(rule[2]) != "" || !shell.OnlyPrints(recipe) {
			return false
		}
		prints = prints || recipe != ""
	}
	return prints
}

// startsOtherSuite reports whether a recipe runs tests that no built-in knows, as against wrapping those that one does.
func startsOtherSuite(d *detect.Detector, recipe string) bool {
	starts := func(word string) bool {
		if slices.Contains([]string{"bats", "prove", "ctest"}, word) {
			return true
		}
		file, exists := d.Tree.Find(path.Clean(word))
		isScript := file.Mode == git.ModeExecutable || path.Ext(word) == ".sh"
		return exists && isScript && detect.Mentions(word, "test", "spec") && !detect.NamesSlowTests(word) &&
			!detect.Mentions(d.Read(file.Path), d.TestTools...)
	}
	return slices.ContainsFunc(shell.Reachable(recipe), func(call shell.Call) bool {
		return slices.ContainsFunc(call.Words, starts)
	})
}

func isMakeTest(call shell.Call) bool { return slices.Equal(call.Written, []string{"make", "test"}) }

// find falls back on `make test`, unless that would only repeat the suites already found.
func find(d *detect.Detector) {
	name := d.First("", makefiles...)
	if name == "" {
		return
	}
	makefile := d.Read(name)
	recipe, found := recipeOf("test", makefile)
	if !found || onlyPrints("test", makefile) {
		return
	}
	var tested []string
	for _, p := range d.Projects {
		if p.Dir == "" && slices.ContainsFunc(shell.Calls(p.TestScript), isMakeTest) {
			return
		}
		if p.RunsTests() {
			tested = append(tested, p.Dir)
		}
	}
	if len(tested) > 0 && !startsOtherSuite(d, recipe) && !d.AnyFile("", tested, d.IsSideFolder,
		func(name string) bool { return detect.Mentions(name, "test", "spec") }) {
		return
	}
	fallback := d.NewProject("")
	for _, p := range d.Projects {
		if p.Dir != "" || p == fallback {
			continue
		}
		// The Makefile is how this project runs its tests.
		p.Checks = slices.DeleteFunc(p.Checks, func(c *check.Check) bool {
			return c.Kind == check.Test && (c.Skip != "" || c.Refusal != "")
		})
		if fallback.Setups = append(fallback.Setups, p.Setups...); p.Prepend != nil {
			fallback.Prepend = p.Prepend
		}
	}
	fallback.Add("make-test", "make test", testReader, "make")
}

// asShell returns the lines of recipes in a text as the shell gets them, but with make's variables left in.
func asShell(text string) string {
	var script strings.Builder
	continued := false
	for line := range strings.Lines(text) {
		switch {
		case continued:
			script.WriteString(line)
		case strings.HasPrefix(line, "\t"):
			script.WriteString(strings.TrimLeft(line, "\t @+"))
		default:
			continue
		}
		continued = strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
	}
	return strings.NewReplacer("$$", "$", "$(MAKE)", "make", "${MAKE}", "make").Replace(script.String())
}

// fileTargets returns the targets that a file of their name would keep from being made.
func fileTargets(makefile string) (targets []string) {
	if strings.Contains(makefile, ".PHONY") {
		return nil
	}
	for _, rule := range match.AllGroups(makeRule, makefile) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	return targets
}
