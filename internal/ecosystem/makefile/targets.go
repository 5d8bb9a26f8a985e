package makefile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

// Bounds on the work that a Makefile can cause.
const (
	maxIncludes   = 50
	maxExpansions = 6
	maxExpanded   = 1 << 20
)

// targetsCalled returns the recipes that a call of make runs.
func targetsCalled(call detect.TaskCall) (tasks []detect.Task, err error) {
	plain, options := call.Arguments("-C --directory -f --file")
	dir := detect.Folder(call.Dir, cmp.Or(options["-C"], options["--directory"]))
	name := cmp.Or(options["-f"], options["--file"], call.First(dir, makefiles...))
	targets := slices.DeleteFunc(plain, func(word string) bool {
		return strings.Contains(word, "=") || detect.IsNumber(word)
	})
	text := ""
	if name != "" { // else an earlier command writes it
		text = expand(withIncludes(call, dir, name))
	}
	if len(targets) == 0 {
		goal := match.Lazy(`(?m)^\.DEFAULT_GOAL *:?= *(\S+)`).Regexp().FindStringSubmatch(text)
		first := match.Lazy(`(?m)^(\w[\w.-]*) *:(?:[^=]|$)`).Regexp().FindStringSubmatch(text)
		targets = slices.Concat(goal, first, []string{"", "all"})[1:2]
	}
	for _, target := range targets {
		recipe, found := recipeOf(target, text)
		if !found {
			recipe = "rule-for-" + target
		}
		if target == "all" && !detect.Mentions(recipe, "test", "lint") {
			target = "build"
		}
		tasks = append(tasks, detect.Task{Name: target, Dir: dir, Script: recipe})
	}
	return tasks, nil
}

func withIncludes(call detect.TaskCall, dir, name string) (text string) {
	for names, i := []string{name}, 0; i < min(len(names), maxIncludes); i++ {
		own := strings.ReplaceAll(call.Read(dir, names[i]), "\r\n", "\n")
		text += own + "\n"
		for _, line := range match.AllGroups(`(?m)^-?include +(.*)`, own) {
			for pattern := range strings.FieldsSeq(line[1]) {
				for _, file := range call.Tree.Under(detect.Folder(dir, path.Dir(pattern))) {
					if matches, _ := path.Match(path.Join(dir, pattern), file.Path); matches &&
						detect.Within(file.Path, dir) {
						names = append(names, detect.Relative(file.Path, dir))
					}
				}
			}
		}
	}
	return text
}

// expand puts in the variables that a Makefile sets. Conditions are passed over: the first value counts.
func expand(text string) string {
	values := map[string]string{"MAKE": "make", "RM": "rm -f", "CURDIR": ".", "PWD": "."}
	for _, set := range match.AllGroups(`(?m)^ *(?:export +)?(\w+)[ \t]*[:?]?=[ \t]*((?:.*\\\n)*[^#\n]*)`, text) {
		values[set[1]] = cmp.Or(values[set[1]], strings.TrimSpace(strings.ReplaceAll(set[2], "\\\n", " ")))
	}
	for range maxExpansions {
		room := maxExpanded - len(text)
		text = match.Lazy(`\$\$|\$[({]\w+[)}]`).Regexp().ReplaceAllStringFunc(text, func(use string) string {
			value, isSet := values[strings.Trim(use, "$(){}")]
			if room -= len(value); !isSet || room < 0 {
				return use
			}
			return value
		})
	}
	// To a shell, what is left would be a command and no variable.
	braces := strings.NewReplacer("(", "{", ")", "}")
	text = match.Lazy(`\$\$|\$\(\w+\)`).Regexp().ReplaceAllStringFunc(text, braces.Replace)
	return strings.ReplaceAll(text, "$(shell ", "$(")
}
