package builtin

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/builtin/reading"
	"actiond/internal/sys/git"
)

var makeRule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([\w.-]+(?: +[\w.-]+)*) *::?([^=:\n].*)?$((?:\n[\t#].*|\n\r?$)*)`)
})

// recipeOf returns the commands that making the target runs, and whether there is such a target.
func recipeOf(target, makefile string) (recipe string, found bool) {
	rules := makeRule().FindAllStringSubmatch(makefile, -1)
	for targets, i := []string{target}, 0; i < len(targets); i++ {
		for _, rule := range rules {
			if !slices.Contains(strings.Fields(rule[1]), targets[i]) {
				continue
			}
			recipe, found = recipe+rule[3], true
			for needed := range strings.FieldsSeq(rule[2]) {
				if !slices.Contains(targets, needed) {
					targets = append(targets, needed)
				}
			}
		}
	}
	return recipe, found
}

func (d *detector) makefile(dir string) string {
	name := d.first(dir, "GNUmakefile", "makefile", "Makefile")
	if name == "" {
		return ""
	}
	return d.read(dir, name)
}

// onlyPrints reports whether the target is a placeholder such as `@echo no tests yet`.
func onlyPrints(target, makefile string) (prints bool) {
	for _, rule := range makeRule().FindAllStringSubmatch(makefile, -1) {
		if !slices.Contains(strings.Fields(rule[1]), target) {
			continue
		}
		recipe := strings.NewReplacer("\n\t@", ";", "\n\t", ";").Replace(strings.TrimRight(rule[3], "\r\n"))
		if strings.TrimSpace(rule[2]) != "" || !scriptSyntax().idle.MatchString(strings.TrimPrefix(recipe, ";")) {
			return false
		}
		prints = prints || recipe != ""
	}
	return prints
}

// startsOtherSuite reports whether a recipe runs tests that no built-in knows, as against wrapping those that one does.
func (d *detector) startsOtherSuite(recipe string) bool {
	return slices.ContainsFunc(strings.Fields(recipe), func(word string) bool {
		word = strings.TrimLeft(word, "@")
		if slices.Contains([]string{"bats", "prove", "ctest"}, word) {
			return true
		}
		file, exists := d.tree.Find(path.Clean(word))
		isScript := file.Mode == git.ModeExecutable || path.Ext(word) == ".sh"
		return exists && isScript && mentions(word, "test", "spec") && !namesSlowTests(word) &&
			!mentions(d.read(file.Path), "go test", "gotestsum", "pytest", "unittest", "tox", "npm ", "yarn ", "mvn", "gradle", "docker")
	})
}

// detectMake falls back on `make test`, unless that would only repeat the suites already found.
func (d *detector) detectMake() {
	makefile := d.makefile("")
	recipe, found := recipeOf("test", makefile)
	if !found || onlyPrints("test", makefile) {
		return
	}
	var tested []string
	for _, p := range d.projects {
		if p.callsMakeTest {
			return
		}
		if p.runsTests() {
			tested = append(tested, p.dir)
		}
	}
	if len(tested) > 0 && !d.startsOtherSuite(recipe) && !d.anyFile("", tested, isSideFolder, func(name string) bool { return mentions(name, "test", "spec") }) {
		return
	}
	fallback := d.newProject("make", "")
	for _, p := range d.projects {
		if p.dir != "" || p == fallback {
			continue
		}
		// The Makefile is how this project runs its tests.
		p.checks = slices.DeleteFunc(p.checks, func(c *check.Check) bool {
			return c.Kind == check.Test && (c.Skip != "" || c.Refusal != "")
		})
		if fallback.setups = append(fallback.setups, p.setups...); p.prepend != nil {
			fallback.prepend = p.prepend
		}
	}
	fallback.add("make-test", "make test", reading.Make, "make")
}
