package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChangeToWhatIsNamedOutsideTheTreeRunsTheCheckAgain(t *testing.T) {
	m := newMachine(t)
	for name, tree := range map[string]files{
		"argument": config("checks: {a: sh %s}", m.scratch("user/argument/x")),
		"quo ted":  config(`checks: {a: 'sh "%s"'}`, m.scratch("user/quo ted/x")),
		"tilde":    config("checks: {a: sh ~/tilde/x}"),
		"folder":   config(`checks: {a: 'for f in $(find $HOME/folder -type f); do sh $f; done'}`),
		"variable": config("checks: {a: {run: sh $X, env: {X: %s}}}", m.scratch("user/variable/x")),
		"install":  config(`checks: {a: 'f() { sh $2; }; f --no-cache-dir ~/install/x'}`),
		"quotes":   config(`checks: {a: 'sh "$HOME"/quotes/x'}`),
		"list":     config("checks: {a: {run: 'sh ${L#*:}/x', env: {L: 'src:%s'}}}", m.scratch("user/list")),
		"script":   config("checks: {a: sh run.sh}").and(files{"run.sh": ". ${HOME}/script/x"}),
		"link":     config("checks: {a: {run: sh l*/x, inputs: [.actiond.yml]}}"),
		"manifest": config("detect: false\nchecks: {a: 'sh $(cut -d: -f4 package.json | tr -d ''\"}'')/x'}").
			and(files{"package.json": `{"dependencies":{"d":"file:` + m.scratch("user/manifest") + `"}}`}),
	} {
		m.write(files{"user/" + name + "/x": "exit 0"})
		r := m.repo("app-"+name, tree)
		if name == "link" {
			r.sh("ln -s ~/link linked").exits(0)
		}
		r.check(pass)
		equal(t, name+" "+outcomes(r.check(pass)), name+" a:cached")
		m.write(files{"user/" + name + "/x": "exit 1"})
		r.check(fail)
	}
}

func TestFilesThatACommandNamesAreAmongItsInputs(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks:
  file: {run: true lint.py, inputs: [src]}
  flag: {run: true --config=tools/rules.toml, inputs: [src]}
  module: {run: true -m tools.style, inputs: [src]}
  program: {run: true ./cmd/vet, inputs: [src]}
  neighbour: {run: sh tools/all.sh, inputs: [src]}
`).and(files{"src/a": "", "tools/all.sh": `. "$(dirname "$0")/lib.sh"`, "tools/lib.sh": "", "lint.py": "", "tools/rules.toml": "", "tools/style.py": "", "cmd/vet/main.c": ""}))
	r.check(pass)
	for check, file := range map[string]string{"file": "lint.py", "flag": "tools/rules.toml", "module": "tools/style.py", "program": "cmd/vet/main.c", "neighbour": "tools/lib.sh"} {
		r.write(files{file: "# edited"})
		for _, job := range r.check(pass).Jobs {
			equal(t, fmt.Sprint(file, job.Name, job.Cached), fmt.Sprint(file, job.Name, job.Name != check))
		}
	}
}

func TestARelativePathOutOfTheTreeIsNoFailure(t *testing.T) {
	m := newMachine(t)
	m.write(files{"lib/data": "", "lib/go.mod": "module lib\n", "lib/lib.go": "package lib\n"})
	for name, tree := range map[string]files{
		"silent":   config("checks: {a: test -e ../lib/data}"),
		"computed": config("checks: {a: 'cat $(dirname $PWD)/$(echo lib)/data'}"),
		"deeper":   config("checks: {a: 'cd sub; cat $(cat where)'}").and(files{"sub/where": "../../lib/data"}),
		"link":     config("checks: {a: test -e linked/data}"),
		"go":       {"go.mod": "module app\n\ngo 1.22\n\nrequire lib v0.0.0\n\nreplace lib => ../lib\n", "app.go": "package app\n\nimport _ \"lib\"\n"},
	} {
		r := m.repo(name, tree)
		if name == "link" {
			r.sh("ln -s ../lib linked").exits(0)
		}
		contains(t, r.check(unknown).Summary, "needs ../lib", "outside the repository")
	}
	m.repo("missing", config("checks: {a: cat ../nowhere/data}")).check(fail)
	m.repo("own", config("checks: {a: 'cd test; echo cannot load ../lib/data; false'}").and(files{"test/a": "", "lib/data": ""})).check(fail)
}

func TestAnEditDuringTheRunIsNamed(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("g")
	r := m.repo("app", config("checks: {a: '%s'}", gate.command()).and(files{"source": "1", ".gitignore": "ignored"}))
	for _, edit := range []struct{ file, named string }{{"ignored", "[]"}, {"source", "[source]"}} {
		running := r.startCheck("--force")
		gate.await()
		r.write(files{edit.file: "2"})
		gate.open()
		run := running.wait().verdict(pass)
		equal(t, fmt.Sprint(run.EditedFiles), edit.named)
		equal(t, strings.Contains(r.actiond("show", run.RunID).stdout, "changed during the run (source)"), edit.file == "source")
	}
}
