package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

// unseen stands for a task that is defined where we do not look.
const unseen = "unseen-task"

// justRecipes returns the recipes that a call of just runs. Each starts those that it depends on.
func justRecipes(call detect.TaskCall) (tasks []detect.Task, err error) {
	name := call.First(call.Dir, "justfile", "Justfile", ".justfile", "JUSTFILE")
	if name == "" {
		return nil, nil
	}
	recipes, order, err := readJustfile(path.Join(call.Dir, name), call.Read(call.Dir, name))
	wanted, _ := call.Arguments("")
	if len(wanted) == 0 {
		wanted = order[:min(1, len(order))]
	}
	for i, name := range wanted {
		if script, exists := recipes[name]; exists || i == 0 { // the others are arguments
			tasks = append(tasks, detect.Task{Name: name, Dir: call.Dir, Script: cmp.Or(script, unseen)})
		}
	}
	return tasks, err
}

func readJustfile(file, text string) (recipes map[string]string, order []string, err error) {
	recipes = map[string]string{}
	values, current, isOpen := map[string]string{}, "", false
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		set := match.Groups(`^(?:export +|alias +)?([\w-]+) *:= *["']?(.*?)["']? *$`, line)
		head := match.Groups(`^@?([\w-]+)(?:[^:"']|"[^"]*"|'[^']*')*:(?:[^=](.*))?$`, line)
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "", line[0] == '#':
		case line[0] == ' ' || line[0] == '\t':
			recipes[current] += match.Lazy(`\{\{.*?\}\}`).Regexp().ReplaceAllStringFunc(strings.TrimLeft(trimmed, "@-"),
				func(use string) string { return cmp.Or(values[strings.Trim(use, "{} ")], "$JUST_VALUE") }) + "\n"
		case set != nil && strings.HasPrefix(line, "alias"):
			recipes[set[1]] = "just " + set[2]
		case set != nil:
			values[set[1]], current, isOpen = set[2], "", true
		case head != nil:
			current, order, isOpen = head[1], append(order, head[1]), false
			needs, _, _ := strings.Cut(line[len(line)-len(head[2])-min(1, len(head[2])):], "#")
			for _, need := range match.AllGroups(`\( *([\w-]+)[^)]*\)|([\w-]+)`, needs) {
				recipes[current] += "just " + need[1] + need[2] + "\n"
			}
		case !isOpen && err == nil && match.Groups(`^(?:\[|(?:set|import\??|mod\??|unexport) )`, line) == nil:
			err = fmt.Errorf("%s:%d: this line is neither a recipe nor a setting; is it indented?", file, i+1)
		}
	}
	return recipes, order, err
}

// taskfileTasks returns the tasks that a call of Task runs.
func taskfileTasks(call detect.TaskCall) (tasks []detect.Task, err error) {
	wanted, options := call.Arguments("-d --dir -t --taskfile -o --output --output-group-begin --output-group-end")
	dir := detect.Folder(call.Dir, cmp.Or(options["-d"], options["--dir"]))
	name := call.First(dir, "Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml",
		"Taskfile.dist.yaml")
	if name == "" {
		return nil, nil
	}
	var file struct{ Vars, Tasks map[string]any }
	err = call.ReadYAML(path.Join(dir, name), &file)
	if wanted = slices.DeleteFunc(wanted,
		func(word string) bool { return strings.Contains(word, "=") }); len(wanted) == 0 {
		wanted = []string{"default"}
	}
	for _, name := range wanted {
		script := match.Lazy(`\{\{.*?\}\}`).Regexp().ReplaceAllStringFunc(scriptOf(file.Tasks[name], "task"),
			func(use string) string {
				value, _ := file.Vars[strings.Trim(use, "{}. ")].(string)
				return cmp.Or(value, "$TASK_VALUE")
			})
		tasks = append(tasks, detect.Task{Name: name, Dir: detect.Folder(dir, folderOf(file.Tasks[name])),
			Script: cmp.Or(script, unseen)})
	}
	return tasks, err
}

// miseTasks returns the tasks that a call of mise runs.
func miseTasks(call detect.TaskCall) (tasks []detect.Task, err error) {
	name := path.Join(call.Dir, cmp.Or(call.First(call.Dir, ".mise.toml", ".config/mise.toml", ".mise/config.toml"),
		"mise.toml"))
	var file struct{ Tasks map[string]any }
	if mistake, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal([]byte(call.Read(name)), &file)); ok {
		line, _ := mistake.Position()
		err = fmt.Errorf("%s:%d: %w", name, line, mistake)
	}
	wanted, _ := call.Arguments("")
	for _, name := range wanted {
		if task, exists := file.Tasks[name]; exists {
			tasks = append(tasks, detect.Task{Name: name, Dir: detect.Folder(call.Dir, folderOf(task)),
				Script: scriptOf(task, "mise run")})
		}
	}
	return tasks, err
}

func folderOf(task any) string {
	settings, _ := task.(map[string]any)
	dir, _ := settings["dir"].(string)
	if strings.Contains(dir, "{{") {
		return ""
	}
	return dir
}

// scriptOf returns the commands of a task of Task or mise, after a call of the runner for each that it depends on.
func scriptOf(task any, runner string) (script string) {
	switch task := task.(type) {
	case string:
		return task + "\n"
	case []any:
		for _, item := range task {
			script += scriptOf(item, runner)
		}
	case map[string]any:
		for _, key := range []string{"deps", "depends", "task"} {
			needs, isList := task[key].([]any)
			if !isList {
				needs = []any{task[key]}
			}
			for _, need := range needs {
				if name, isName := need.(string); isName {
					need = runner + " " + shell.Quote(name)
				}
				script += scriptOf(need, runner)
			}
		}
		for _, key := range []string{"cmd", "cmds", "run", "defer"} {
			script += scriptOf(task[key], runner)
		}
	}
	return script
}
