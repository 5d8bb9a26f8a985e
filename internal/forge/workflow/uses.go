package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/ci"
	"actiond/internal/core/shell"
)

// actionUse is a step with `uses`.
type actionUse struct {
	*actionlint.ExecAction
	*stepRun
	name, ref string // in lower case
}

func newUse(action *actionlint.ExecAction, step *stepRun) *actionUse {
	name, ref, _ := strings.Cut(strings.ToLower(text(action.Uses)), "@")
	return &actionUse{ExecAction: action, stepRun: step, name: name, ref: ref}
}

func (u *actionUse) input(name string) *actionlint.String {
	if input := u.Inputs[name]; input != nil {
		return input.Value
	}
	return nil
}

// use does what stands in for an action on this machine.
func (r *jobRun) use(ctx context.Context, use *actionUse) (ended, error) {
	if r.depth < maxNesting {
		if action, err := r.workflow.composite(r.inTree(text(use.Uses))); action != nil || err != nil {
			if err != nil {
				return ended{failure, object{}}, err
			}
			return r.runComposite(ctx, action, use)
		}
	}
	input := func(name string) (value string) {
		r.aside(func() { value = r.text(use.input(name)) })
		return value
	}
	if program, version := pinOf(use.name, use.ref, input); r.outline != nil && version != "" {
		r.outline.Pins = append(r.outline.Pins, ci.Pin{Program: program, Version: version, Source: use.source})
	}
	outputs := partial{"steps." + text(use.ID) + ".outputs", object{"cache-hit": ""}} // nothing was restored
	note := ""
	switch command := commandOf(use.name, input); {
	case use.ref == "":
	case command != "":
		var s script
		s.lacks = r.aside(func() {
			s.text = fill(command, func(name string) string { return r.text(use.input(name)) })
			s.dir = r.text(use.input("working-directory"))
		})
		return r.runScript(ctx, use.stepRun, s)
	case use.name == "actions/checkout" && r.checksOutTree(use):
		r.logf("##[group]%s\nthe workspace holds the tree\n##[endgroup]", use.title)
		return ended{success, outputs}, r.checkOut(ctx, input("path"))
	case use.name == "dorny/paths-filter":
		note, outputs.known = "every filter counts as matched", allMatched(input("filters"))
	case r.outline != nil && isAmong(use.name, bringServices):
	case isAmong(use.name, installers), use.name == "gradle/gradle-build-action", input("install-only") == "true":
		note = "this machine's toolchain is used, whatever its version"
	case isAmong(use.name, judgeNoCode):
		note = "it judges no code, and is left out"
	}
	r.logf("##[group]%s\n%s\n##[endgroup]", use.title, cmp.Or(note, "not covered: this action does not run here"))
	if note != "" {
		return ended{success, outputs}, nil
	}
	r.leaveOut(use.stepRun, "action "+text(use.Uses))
	if !r.hasTree { // an action that we do not know may check out too
		r.hasTree = r.root == r.host.Workspace
	}
	return ended{skipped, unknown(outputs.name)}, nil
}

// inTree returns the path of a local action from the top of the tree.
func (r *jobRun) inTree(uses string) string {
	if rest, found := strings.CutPrefix(uses, "./"+r.treePath+"/"); found && r.treePath != "" {
		return "./" + rest
	}
	return uses
}

// allMatched returns the outputs of a paths filter for a change to every file.
func allMatched(filters string) object {
	var source yaml.Node
	_ = yaml.Unmarshal([]byte(filters), &source) // the name of a file gives no keys, and so unknown outputs
	outputs, names := object{}, keysIn(&source)
	for _, name := range names {
		outputs[name] = "true"
	}
	if list, _ := json.Marshal(names); names != nil {
		outputs["changes"] = string(list)
	}
	return outputs
}

// checksOutTree reports whether a checkout is of the commit under test.
func (r *jobRun) checksOutTree(use *actionUse) bool {
	isOwn := func(name string, spellings ...string) bool {
		mentions := func(spelling string) bool { return strings.Contains(text(use.input(name)), spelling) }
		return slices.ContainsFunc(spellings, mentions) || r.deferred(use.input(name)) == ""
	}
	return isOwn("repository", "github.repository", "head.repo.full_name") &&
		isOwn("ref", "github.sha", "github.ref", "github.head_ref", "head.sha", "head.ref")
}

// placeTree finds the folder of GITHUB_WORKSPACE that the job checks the tree out into.
func (r *jobRun) placeTree() {
	for _, step := range r.plan.job.Steps {
		action, isAction := step.Exec.(*actionlint.ExecAction)
		if !isAction {
			continue
		}
		if use := newUse(action, nil); use.name == "actions/checkout" && r.checksOutTree(use) {
			var folder string
			r.aside(func() { folder = r.text(use.input("path")) })
			if folder = strings.TrimPrefix(path.Clean(folder), r.root+"/"); filepath.IsLocal(folder) && folder != "." {
				r.treePath, r.root = folder, r.empty
			}
			return
		}
	}
}

// checkOut makes the tree look as on GitHub: committed, with the base branch under origin.
func (r *jobRun) checkOut(ctx context.Context, folder string) error {
	r.hasTree = true
	script := "git diff --cached --quiet || git -c user.name=actiond -c user.email=actiond@localhost " +
		"-c commit.gpgsign=false -c core.hooksPath=/dev/null commit -qm 'The tree under test'\n"
	if o := r.plan.origin; o.BaseSHA != "" {
		script += fmt.Sprintf("git remote add origin .; git update-ref %s %s; git branch %s %[2]s\n",
			shell.Quote("refs/remotes/origin/"+o.Base), o.BaseSHA, shell.Quote(o.Base))
	}
	if folder != "" && r.treePath != "" {
		script += fmt.Sprintf("mkdir -p %s && cp -a . %[1]s", shell.Quote(filepath.Join(r.root, r.treePath)))
	}
	return r.git(ctx, script)
}
