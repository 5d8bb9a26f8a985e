// Package workflow runs the `run:` steps of a GitHub Actions job on this
// machine. It is no emulator: what it cannot do, it lists as not covered.
package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// MaxFileSize is the size of the largest workflow file that Parse accepts.
const MaxFileSize = 1 << 20

// Workflow is a parsed workflow file.
type Workflow struct {
	file   string
	lines  []string
	source yaml.Node
	tree   *actionlint.Workflow
}

// Parse reads a workflow. Errors name the file and the line.
func Parse(file string, content []byte) (*Workflow, error) {
	if len(content) > MaxFileSize {
		return nil, TooLarge(file)
	}
	content, err := usertext.Decode(content)
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: %v", file, err)
	}
	w := &Workflow{file: file}
	_ = yaml.Unmarshal(content, &w.source) // actionlint words the error better
	// actionlint expands aliases without a limit.
	if err := w.source.Decode(new(any)); err != nil && strings.Contains(err.Error(), "excessive aliasing") {
		return nil, fault.New(fault.Usage, "%s: its YAML aliases expand too far; use fewer", file)
	}
	var problems []*actionlint.Error
	w.tree, problems = actionlint.Parse(content)
	w.lines = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n") // as YAML counts them
	if problems = slices.DeleteFunc(problems, w.isEmptyFilter); len(problems) > 0 {
		first := slices.MinFunc(problems, func(a, b *actionlint.Error) int { return a.Line - b.Line })
		return nil, w.errorAt(&actionlint.Pos{Line: first.Line}, first.Message)
	}
	return w, nil
}

// TooLarge is the error for a file past MaxFileSize.
func TooLarge(file string) error {
	return fault.New(fault.Usage, "%s is larger than 1 MiB: is it a workflow file?", file)
}

// isEmptyFilter spots a bare `branches:` under a trigger, which actionlint refuses and real workflows have.
func (w *Workflow) isEmptyFilter(problem *actionlint.Error) bool {
	return problem.Message == "string should not be empty" && problem.Line >= 1 && problem.Line <= len(w.lines) &&
		slices.Contains([]string{"branches:", "tags:", "paths:"}, strings.TrimSpace(w.lines[problem.Line-1]))
}

// Name is the workflow's name, or else its file.
func (w *Workflow) Name() string { return cmp.Or(text(w.tree.Name), w.file) }

// Events lists what triggers the workflow.
func (w *Workflow) Events() []string {
	events := make([]string, len(w.tree.On))
	for i, event := range w.tree.On {
		events[i] = event.EventName()
	}
	return events
}

// JobIDs lists the jobs in the order of the file.
func (w *Workflow) JobIDs() []string {
	var ids []string
	for _, job := range inFileOrder(w.tree.Jobs, func(job *actionlint.Job) *actionlint.Pos { return job.Pos }) {
		ids = append(ids, job.ID.Value)
	}
	return ids
}

func (w *Workflow) job(id string) (*actionlint.Job, error) {
	ids := w.JobIDs()
	if id == "" {
		if len(ids) != 1 {
			return nil, fault.New(fault.Usage, "%s has several jobs: choose one of %s with --job", w.file, strings.Join(ids, ", "))
		}
		id = ids[0]
	}
	job, ok := w.tree.Jobs[strings.ToLower(id)]
	if !ok {
		return nil, fault.New(fault.Usage, "%s has no job %q: %s", w.file, id, usertext.Suggest(id, ids))
	}
	return job, nil
}

// inputs holds the declared defaults. Whoever starts a real run may give other values.
func (w *Workflow) inputs() object {
	values := object{}
	for _, event := range w.tree.On {
		switch event := event.(type) {
		case *actionlint.WorkflowDispatchEvent:
			for name, input := range event.Inputs {
				values[name] = inputDefault(name, input.Default, input.Type == actionlint.WorkflowDispatchEventInputTypeBoolean)
			}
		case *actionlint.WorkflowCallEvent:
			for _, input := range event.Inputs {
				values[input.ID] = inputDefault(input.ID, input.Default, input.Type == actionlint.WorkflowCallEventInputTypeBoolean)
			}
		}
	}
	return values
}

func inputDefault(name string, value *actionlint.String, boolean bool) any {
	switch {
	case value == nil || value.ContainsExpression():
		return unknown("inputs." + name)
	case boolean:
		return strings.EqualFold(value.Value, "true")
	}
	return value.Value
}

func (w *Workflow) errorAt(pos *actionlint.Pos, message string) error {
	return fault.New(fault.Usage, "%s:%d: %s", w.file, max(1, pos.Line), message)
}

func inFileOrder[T any](items map[string]T, pos func(T) *actionlint.Pos) []T {
	return slices.SortedFunc(maps.Values(items), func(a, b T) int {
		return cmp.Or(pos(a).Line-pos(b).Line, pos(a).Col-pos(b).Col)
	})
}

func text(s *actionlint.String) string {
	if s == nil {
		return ""
	}
	return s.Value
}
