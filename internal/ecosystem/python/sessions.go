package python

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

// toxEnvironment is what one runs. A line may start with the factors that it is for.
type toxEnvironment struct {
	commands []string
	dir      string
}

// toxTasks returns the commands of the environments that a call of tox asks for.
func toxTasks(call detect.TaskCall) (tasks []detect.Task, err error) {
	_, options := call.Arguments("-e -f -c --conf --installpkg")
	if _, onlyInstalls := options["--notest"]; onlyInstalls {
		return []detect.Task{{Name: "install", Dir: call.Dir, Script: "pip install"}}, nil
	}
	environments := toxEnvironments(call)
	// An environment that only CI can name, such as that of its Python, is the plain one.
	for name := range strings.SplitSeq(cmp.Or(options["-e"], call.Env["TOXENV"], "py"), ",") {
		chosen := environments[name]
		if chosen.commands == nil {
			chosen.commands, chosen.dir = environments[""].commands, cmp.Or(chosen.dir, environments[""].dir)
		}
		dir := toxFolder(chosen.dir)
		var script []string
		for _, line := range chosen.commands {
			if found := match.Groups(`^([\w!,{}.-]+): +(.*)`, line); found != nil {
				if line = found[2]; !hasFactor(name, found[1]) {
					continue
				}
			}
			if !strings.HasPrefix(line, "-") { // whose failure tox ignores
				script = append(script, substitute(withSources(call, line), dir))
			}
		}
		if script != nil {
			tasks = append(tasks, detect.Task{Name: name, Dir: detect.Folder(call.Dir, dir),
				Script: strings.Join(script, "\n")})
		}
	}
	return tasks, nil
}

func hasFactor(environment, condition string) bool {
	factors := strings.Split(environment, "-")
	if environment == "py" {
		factors = append(factors, "unit", "test", "tests")
	}
	return slices.ContainsFunc(strings.Split(condition, ","), func(all string) bool {
		return !slices.ContainsFunc(strings.Split(all, "-"), func(factor string) bool {
			name, isNegated := strings.CutPrefix(factor, "!")
			return slices.Contains(factors, name) == isNegated
		})
	})
}

// toxFolder returns where an environment's commands run. Projects go into a folder of tox's own so that Python finds
// the installed package. Here that is the tree's, so they run at the top.
func toxFolder(changeDir string) string {
	dir := substitute(changeDir, "")
	if match.Groups(`^(?:\./)?\.tox(?:/|$)|^\$TOX_(?:env_?(?:tmp_?)?dir|toxworkdir|work_dir|temp_dir)$`, dir) != nil {
		return ""
	}
	return dir
}

// withSources puts the tree's own package in the place of the copy that tox installs.
func withSources(call detect.TaskCall, line string) string {
	installed := match.Lazy(`\{env_?site_?packages_?dir\}/[\w.]+`).Regexp()
	return installed.ReplaceAllStringFunc(line, func(copied string) string {
		for _, source := range []string{"src/" + path.Base(copied), path.Base(copied)} {
			if name := path.Join(call.Dir, source); call.Tree.Has(name) || len(call.Tree.Under(name)) > 0 {
				return "{tox_root}/" + source
			}
		}
		return copied
	})
}

// substitute fills in what tox would, for a command in dir. What only tox knows becomes a variable that nobody has set.
func substitute(line, dir string) string {
	top, _ := filepath.Rel(path.Join("/", dir), "/") // both are absolute
	line = match.Lazy(`--basetemp[ =]\S+|\{tty:[^}]*\}`).Replace(line, "")
	line = match.Lazy(`\{(?:toxinidir|tox_root)\}`).Replace(line, top)
	line = match.Lazy(`\{env_?python\}`).Replace(line, "python")
	line = match.Lazy(`\{env_?bin_?dir\}/`).Replace(line, "")
	line = match.Lazy(`\{(?:posargs|env:\w+)(?::([^{}]*))?\}|\[\]`).Replace(line, "$1")
	return match.Lazy(`\{\W*(\w+)[^{}]*\}`).Replace(line, "$$TOX_$1")
}

// toxEnvironments returns them by name, and the base of all under "".
func toxEnvironments(call detect.TaskCall) map[string]toxEnvironment {
	environments := map[string]toxEnvironment{}
	ini := strings.ReplaceAll(call.Read(call.Dir, "tox.ini")+call.Read(call.Dir, "setup.cfg"), "\r\n", "\n")
	for _, section := range match.AllGroups(`(?m)^\[testenv(?::(.*))?\][ \t]*\n((?:[^\[\n].*\n?|\n)*)`, ini) {
		setting := func(names string) string {
			found := match.Lazy(`(?m)^(?:` + names +
				`) *=(.*\n?(?:[ \t#].*\n?|\n)*)`).Regexp().FindStringSubmatch(section[2])
			return strings.TrimSpace(append(found, "", "")[1])
		}
		environment := toxEnvironment{dir: setting("change_?dir")}
		for line := range strings.Lines(strings.ReplaceAll(setting("commands"), "\\\n", " ")) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				environment.commands = append(environment.commands, line)
			}
		}
		environments[section[1]] = environment
	}
	type table struct{ Commands [][]any }
	var file struct {
		Tool struct {
			Tox struct {
				Base table `toml:"env_run_base"`
				Env  map[string]table
			}
		}
	}
	if toml.Unmarshal([]byte(call.Read(call.Dir, "pyproject.toml")), &file) != nil || len(environments) > 0 {
		return environments
	}
	add := func(name string, settings table) {
		var environment toxEnvironment
		for _, words := range settings.Commands {
			environment.commands = append(environment.commands, joinWords(words))
		}
		environments[name] = environment
	}
	add("", file.Tool.Tox.Base)
	for name, settings := range file.Tool.Tox.Env {
		add(name, settings)
	}
	return environments
}

// joinWords makes a line of a command in TOML, where a table stands for arguments that have a default.
func joinWords(words []any) string {
	var line []string
	for _, word := range words {
		switch word := word.(type) {
		case map[string]any:
			preset, _ := word["default"].([]any)
			line = append(line, joinWords(preset))
		case string:
			if line = append(line, word); !strings.Contains(word, "{") {
				line[len(line)-1] = shell.Quote(word)
			}
		}
	}
	return strings.Join(line, " ")
}

// noxTasks returns the commands of the sessions that a call of nox asks for, as far as they are spelled out.
func noxTasks(call detect.TaskCall) (tasks []detect.Task, err error) {
	plain, options := call.Arguments("-s -e --session --sessions -p --python -f --noxfile -db")
	text := call.Read(path.Join(call.Dir, cmp.Or(options["-f"], options["--noxfile"], "noxfile.py")))
	wanted := slices.DeleteFunc(append(plain, options["-s"], options["-e"], options["--session"],
		options["--sessions"]),
		func(name string) bool { return name == "" })
	for _, session := range match.AllGroups(`(?ms)^@(?:nox\.)?session\b(.*?)^def (\w+)\(.*?:[ \t]*\r?\n(.*?)(?:^\S|\z)`,
		strings.ReplaceAll(text, "\n@", "\n.\n@")) {
		name := session[2]
		isWanted := func(asked string) bool { return asked == name || strings.HasPrefix(asked, name+"-") }
		if len(wanted) > 0 && !slices.ContainsFunc(wanted, isWanted) ||
			len(wanted) == 0 && !strings.HasPrefix(name, "test") {
			continue
		}
		var script []string
		for _, run := range match.AllGroups(`(?s)session\.run\((.*?)\)[ \t]*\r?\n`, session[3]+"\n") {
			script = append(script, spellOut(run[1]))
		}
		tasks = append(tasks, detect.Task{Name: name, Dir: call.Dir, Script: strings.Join(script, "\n")})
	}
	return tasks, nil
}

// spellOut makes a command of Python's arguments. One that is computed becomes a variable that nobody has set.
func spellOut(arguments string) (command string) {
	for _, argument := range match.AllGroups(`"([^"]*)"|'([^']*)'|(\w+=.*|\*session\.posargs)|([^\s,]+)`, arguments) {
		switch {
		case argument[4] != "":
			command += " $NOX_ARGUMENT"
		case argument[3] == "":
			command += fmt.Sprint(" ", shell.Quote(argument[1]+argument[2]))
		}
	}
	return strings.TrimSpace(command)
}
