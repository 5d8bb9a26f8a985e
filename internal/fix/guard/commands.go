package guard

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

var (
	toolSettings = pattern(`(?i)(^|/)((gnu)?makefile|justfile|taskfile\.ya?ml|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.(cfg|py)|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc` +
		`|\.ignore|\.shellcheckrc|\.editorconfig|junit-platform\.properties|rust-toolchain(\.toml)?|\.coveragerc|pyrightconfig\.json|\.golangci\.\w+|staticcheck\.conf|go\.work|[\w.-]*\.config\.\w+|[\w.-]*\.setup\.\w+|karma\.conf\.\w+|\.(eslint|mocha|prettier|babel|npm|yarn|nyc|c8)(rc|ignore)(\.\w+)?` +
		`|[jt]sconfig[\w.-]*\.json|biome\.jsonc?|turbo\.json|nx\.json|pnpm-workspace\.yaml|\.?(clippy|rustfmt)\.toml|\.cargo/config(\.toml)?|pom\.xml|\.mvn/.*|[\w.-]*\.gradle(\.kts)?|gradle\.properties` +
		`|gradlew|mvnw|checkstyle[\w-]*\.xml|CMakeLists\.txt|\.rspec|Rakefile|phpunit\.xml(\.dist)?|[^/]*\.mk)$`)
	toolScript = pattern(`(?i)(^|/)(\.?ci/[^/]*|([\w-]*[_-])?(tests?|checks?|lint|ci|verify|validate)([_-][\w-]*)?(\.(sh|bash))?)$`)
	// Python loads these by itself, or in place of the tool that judges.
	standIn = pattern(`(^|/)((site|user)customize\.py|[^/]*\.pth|(_?pytest|unittest|mypy|coverage|pluggy)(\.py|/__(init|main)__\.py))$`)
	neuters = pattern(`\|\|\s*(true|:|exit 0|echo)|;\s*true\b|^exit 0\b|^set \+e|^\.IGNORE|--(deselect|ignore|exit-zero|collect-only|passWithNoTests|test-(name|skip)-pattern)` +
		`|(test|addopts).*[\s"'](-k|-run|-skip)[\s="']|\b(testpaths|norecursedirs|collect_ignore|python_files|testPathIgnorePatterns|skipTests|testFailureIgnore|ignoreFailures)\b`)
	checkingScript = pattern(`(?i)test|lint|check|type|build|verify|^ci$|format|cover`)
	checkingTable  = pattern(`^\[+\s*(tool\.(pytest|mypy|ruff|black|coverage|pyright|pylint|tox)|project\.entry-points|lib\b|test\b|lints|workspace\]|profile\.(test|dev)|features)`)
	localCode      = pattern(`^replace\b|=>\s*\.|"(file|link|portal):|^ignore\b|^auto(tests|bins)`)
)

// checkCommands objects to changes in how the checks run, as against what they judge.
func (in *inspection) checkCommands() {
	for _, c := range in.Changes {
		switch name := path.Base(c.Path); {
		case slices.Contains(in.executed, c.Path) && doesNothing(c.Path, c.After) && !doesNothing(c.Path, c.Before):
			in.object(Reject, c.Path, 0, "it leaves a check's script with nothing to do")
		case name == "package.json" && c.Before != nil:
			in.checkPackage(c)
		case name == "pyproject.toml" || name == "Cargo.toml":
			if checkingTables(c.Before.text()) != checkingTables(c.After.text()) {
				in.objectToSettings(c)
			}
		case name == "go.mod" && (c.Before == nil || c.After == nil):
			in.object(Review, c.Path, 0, "adding or removing a module changes which packages are checked")
		case standIn().MatchString(c.Path) && c.Before == nil:
			in.object(Reject, c.Path, 0, "Python would load this file before, or in place of, the tools that judge")
		case c.Before == nil && in.shadows(c.Path):
			in.object(Review, c.Path, 0, "tools would take this file in place of an existing module, or for a finished target of make")
		case toolSettings().MatchString(c.Path), name == "conftest.py", standIn().MatchString(c.Path),
			c.Before != nil && toolScript().MatchString(c.Path), slices.Contains(in.executed, c.Path) && (!isTest(c.Path) || !isCode(c.Path)):
			in.objectToSettings(c)
		}
		if slices.Contains([]string{"go.mod", "package.json", "Cargo.toml"}, path.Base(c.Path)) {
			for _, l := range c.addedText() {
				if localCode().MatchString(l.text) {
					in.object(Review, c.Path, l.number, "it swaps a dependency, or leaves code out of the build: %s", l.text)
				}
			}
		}
	}
}

var makeTarget = pattern(`(?m)^([\w-]+) *:($|[^=])`)

// shadows reports whether a new file hides something that stays.
func (in *inspection) shadows(name string) bool {
	stem := withoutExtension(name)
	var hidden []string
	switch {
	case path.Base(name) == "__init__.py":
		hidden = []string{path.Dir(name) + ".py"}
	case hasExtension(name, ".pyi"):
		hidden = []string{stem + ".py"}
	case hasExtension(name, ".js .ts"):
		hidden = []string{stem + ".ts", stem + ".tsx", stem + ".js", stem + "/index.js", stem + "/index.ts"}
	}
	for _, command := range in.Commands {
		for _, target := range makeTarget().FindAllStringSubmatch(in.makefile(command), -1) {
			if place := path.Join(command.Dir, target[1]); strings.HasPrefix(name+"/", place+"/") && !strings.Contains(in.makefile(command), ".PHONY") {
				return !slices.ContainsFunc(in.Files, func(old string) bool { return strings.HasPrefix(old, place+"/") })
			}
		}
	}
	return slices.ContainsFunc(hidden, func(old string) bool {
		return slices.Contains(in.Files, old) && !slices.ContainsFunc(in.Changes, func(c Change) bool { return c.Path == old && c.After == nil })
	})
}

// makefile returns the Makefile that a command uses, if any.
func (in *inspection) makefile(command Command) string {
	if name := path.Join(command.Dir, "Makefile"); slices.Contains(strings.Fields(command.Run), "make") && slices.Contains(in.Files, name) {
		return string(in.Read(name))
	}
	return ""
}

var idle = pattern(`^(true|:|pass|exit 0|set -\w+|echo\b[^|;&]*|(print|console\.log)\(""\));?$`)

func doesNothing(name string, script *Version) bool {
	return (script == nil || !script.Opaque) && !slices.ContainsFunc(lex(name, script.text()), func(l line) bool { return !idle().MatchString(l.bare) })
}

func (in *inspection) objectToSettings(c Change) {
	for _, l := range c.addedText() {
		if neuters().MatchString(l.text) {
			in.object(Reject, c.Path, l.number, "it narrows a check or hides its failure: %s", l.text)
			return
		}
	}
	in.object(Review, c.Path, 0, "it changes how the checks are run")
}

// executedFiles lists the scripts whose exit code is a check's own, and those that they include from their own folder.
func (in *inspection) executedFiles() (paths []string) {
	commands := slices.Clone(in.Commands)
	for _, command := range in.Commands {
		if manifest := path.Join(command.Dir, "package.json"); slices.Contains(in.Files, manifest) {
			for name, run := range readPackage(string(in.Read(manifest))).scripts {
				if checkingScript().MatchString(name) {
					commands = append(commands, Command{command.Dir, run})
				}
			}
		}
	}
	for _, command := range commands {
		recipes := strings.Join(recipe().FindAllString(in.makefile(command), -1), "\n")
		scripts := slices.Concat(launched(command), only(isShell, launched(Command{command.Dir, strings.ReplaceAll(recipes, "\t@", "\t")})))
		for _, script := range only(func(name string) bool { return slices.Contains(in.Files, name) }, scripts) {
			paths = append(paths, script)
			for _, included := range includes().FindAllStringSubmatch(string(in.Read(script)), -1) {
				if dir := path.Dir(script); dir != "." { // from elsewhere it includes the code under test
					paths = append(paths, path.Join(dir, included[1]))
				}
			}
		}
	}
	return paths
}

var (
	recipe   = pattern(`(?m)^\t.*`)
	includes = pattern(`(?m)^\s*(?:\.|source) .*?([\w.-]+\.(?:ba)?sh)\b`)
)

// launched returns the program or script of each part of a command.
func launched(command Command) (paths []string) {
	launchers := strings.Fields("sh bash dash zsh . source exec env python python3 node tsx ruby perl go run uv poetry npx")
	for _, part := range strings.FieldsFunc(strings.ReplaceAll(command.Run, "||", ";"), func(r rune) bool { return strings.ContainsRune(";&\n", r) }) {
		words := strings.Fields(part[strings.LastIndexByte(part, '|')+1:])
		words = slices.DeleteFunc(words, func(word string) bool {
			return slices.Contains(launchers, path.Base(word)) || word[0] == '-' || strings.Contains(word, "=")
		})
		if len(words) > 0 {
			paths = append(paths, path.Join(command.Dir, strings.Trim(words[0], `"'`)))
		}
	}
	return paths
}

type nodePackage struct {
	scripts  map[string]string
	settings map[string]any
}

func readPackage(text string) (p nodePackage) {
	var known struct{ Scripts map[string]string }
	content := []byte(strings.TrimPrefix(text, "\ufeff"))
	if json.Unmarshal(content, &known) != nil || json.Unmarshal(content, &p.settings) != nil {
		return nodePackage{} // then all of it counts as changed
	}
	p.scripts = known.Scripts
	maps.DeleteFunc(p.settings, func(key string, _ any) bool {
		return strings.HasSuffix(strings.ToLower(key), "dependencies") || slices.Contains(strings.Fields("name version description license type main module types exports files engines"), key)
	})
	return p
}

func (in *inspection) checkPackage(c Change) {
	before, after := readPackage(c.Before.text()), readPackage(c.After.text())
	for _, name := range slices.Sorted(maps.Keys(before.scripts)) {
		if checkingScript().MatchString(name) && before.scripts[name] != after.scripts[name] {
			in.object(Reject, c.Path, 0, "it changes the %s script", name)
		}
	}
	if !reflect.DeepEqual(before.settings, after.settings) {
		in.objectToSettings(c)
	}
}

// checkingTables returns the part of a TOML file that configures tests and linters.
func checkingTables(text string) string {
	var kept strings.Builder
	inside := true // dotted keys above the first table can set anything
	for l := range strings.Lines(text) {
		if l = strings.TrimSpace(l); strings.HasPrefix(l, "[") {
			l = strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(l)
			inside = l == "[tool]" || checkingTable().MatchString(l)
		}
		if inside && !strings.HasPrefix(l, "#") {
			kept.WriteString(l)
		}
	}
	return kept.String()
}
