package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/forge/workflow"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Detect returns the checks of a tree without a configuration, on a machine with that environment.
func Detect(ctx context.Context, tree *git.Tree, env environ.Env) (check.Suite, error) {
	return (&machine{env: env, answers: map[string]bool{}}).detect(ctx, tree)
}

// machine tells detection which programs are installed, and remembers what it was asked.
type machine struct {
	env     environ.Env
	answers map[string]bool
}

func (m *machine) has(program string) bool {
	_, m.answers[program] = m.env.LookPath(program, "/")
	return m.answers[program]
}

// differs returns what an environment would answer to the same questions, if that is something else.
func (m *machine) differs(env environ.Env) map[string]bool {
	other := &machine{env: env, answers: map[string]bool{}}
	for program := range m.answers {
		other.has(program)
	}
	if maps.Equal(other.answers, m.answers) {
		return nil
	}
	return other.answers
}

func (m *machine) detect(ctx context.Context, tree *git.Tree) (check.Suite, error) {
	automation, err := outlines().Load(memo.Key(tree.Under(".github")), func() (detect.Automation, error) {
		return outlineWorkflows(ctx, tree)
	})
	if err != nil && !errors.Is(err, errReadElsewhere) {
		return check.Suite{}, err
	}
	automation.Has = m.has
	suite, err := ecosystem.Builtins().Detect(ctx, tree, automation)
	suite.Pins = append(pinsOf(ctx, tree), suite.Pins...)
	return suite, err
}

// outlines makes a new tree cost nothing for workflows that have not changed.
var outlines = sync.OnceValue(func() memo.Table[string, detect.Automation] {
	return memo.New[string, detect.Automation](32)
})

// errReadElsewhere keeps an outline that depends on files outside .github from being remembered.
var errReadElsewhere = errors.New("a workflow uses an action in another folder")

func outlineWorkflows(ctx context.Context, tree *git.Tree) (all detect.Automation, err error) {
	read := func(name string) ([]byte, error) {
		if !detect.Within(name, ".github") {
			err = errReadElsewhere
		}
		return tree.Read(ctx, name, workflow.MaxFileSize)
	}
	for _, file := range tree.Under(path.Clean(workflowFolder)) {
		if dir, name := path.Split(file.Path); dir != workflowFolder || !detect.EndsIn(".yml", ".yaml")(name) {
			continue
		}
		jobs, problem := outline(file.Path, read)
		if all.Jobs = append(all.Jobs, jobs...); problem != nil {
			all.Unread = append(all.Unread, detect.Unreadable(problem))
		}
	}
	if ctx.Err() != nil {
		return all, ctx.Err()
	}
	return all, err
}

func outline(file string, read workflow.Read) ([]ci.Job, error) {
	content, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", file, err)
	}
	w, err := workflow.Parse(file, content)
	if err != nil {
		return nil, err
	}
	w.Follow(read)
	return w.Outline()
}
