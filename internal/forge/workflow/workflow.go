// Package workflow runs the steps of a GitHub Actions job on this machine, or says what they would run.
// It is no emulator: what it cannot do, it lists as not covered.
package workflow

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/ci"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// MaxFileSize is the size of the largest workflow file that Parse accepts.
const MaxFileSize = 1 << 20

// Workflow is a parsed workflow file.
type Workflow struct {
	file   string
	source yaml.Node
	tree   *actionlint.Workflow
	read   Read
	steps  map[int]*yaml.Node       // by line, once one is asked for
	lineOf map[*actionlint.Step]int // where that is not the line that actionlint has seen
}

// Read returns a file of the tree.
type Read func(name string) ([]byte, error)

// Follow lets the workflow use the tree's own actions and workflows. Without it they are not covered.
func (w *Workflow) Follow(read Read) { w.read = read }

// Parse reads a workflow. Errors name the file and the line.
func Parse(file string, content []byte) (*Workflow, error) {
	if len(content) > MaxFileSize {
		return nil, TooLarge(file)
	}
	content, err := usertext.Decode(content)
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: %v", file, err)
	}
	w := &Workflow{file: file, lineOf: map[*actionlint.Step]int{}}
	w.Follow(func(string) ([]byte, error) { return nil, fs.ErrNotExist })
	_ = yaml.Unmarshal(content, &w.source) // actionlint words the error better
	// actionlint expands aliases without a limit.
	if err := w.source.Decode(new(any)); err != nil && strings.Contains(err.Error(), "excessive aliasing") {
		return nil, fault.New(fault.Usage, "%s: its YAML aliases expand too far; use fewer", file)
	}
	var problems []*actionlint.Error
	w.tree, problems = actionlint.Parse(content)
	if problems = slices.DeleteFunc(problems, w.isHarmless); len(problems) > 0 {
		first := slices.MinFunc(problems, func(a, b *actionlint.Error) int { return a.Line - b.Line })
		return nil, w.errorAt(&actionlint.Pos{Line: first.Line}, first.Message)
	}
	return w, nil
}

// TooLarge is the error for a file past MaxFileSize.
func TooLarge(file string) error {
	return fault.New(fault.Usage, "%s is larger than 1 MiB: is it a workflow file?", file)
}

// isHarmless spots what actionlint refuses and GitHub takes: an empty value, and syntax that is newer than it.
func (w *Workflow) isHarmless(problem *actionlint.Error) bool {
	if rest, isKey := strings.CutPrefix(problem.Message, "unexpected key "); isKey {
		words := strings.FieldsFunc(rest, func(r rune) bool { return !strings.ContainsRune(keyLetters, r) })
		_, expected, _ := strings.Cut(rest, "expected")
		isSlip := func(key string) bool { return len(key) > 2 && levenshtein.ComputeDistance(key, words[0]) <= 1 }
		return len(words) > 0 && !slices.ContainsFunc(strings.Split(expected, `"`), isSlip)
	}
	if strings.HasPrefix(problem.Message, "step must run script") {
		return slices.ContainsFunc(keysIn(w.nodeAt(problem.Line)), isControlKey)
	}
	return problem.Message == "string should not be empty"
}

const keyLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

// isControlKey reports whether the key makes a step that starts, awaits or ends others in the background.
func isControlKey(key string) bool {
	return slices.Contains([]string{"wait", "wait-all", "cancel", "parallel"}, key)
}

// nodeAt returns the step that starts on a line, or an empty node.
func (w *Workflow) nodeAt(line int) *yaml.Node {
	if w.steps == nil {
		w.steps = map[int]*yaml.Node{}
		for _, job := range child(&w.source, "jobs").Content {
			for _, step := range child(job, "steps").Content {
				w.steps[step.Line] = target(step)
			}
		}
	}
	return cmp.Or(w.steps[line], &yaml.Node{})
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

// inputs holds the declared inputs: those that are given, and else their defaults.
func (w *Workflow) inputs(given object) object {
	values := object{}
	for _, event := range []string{"workflow_dispatch", "workflow_call"} {
		declared := child(&w.source, "on", event, "inputs")
		for _, name := range keysIn(declared) {
			value, isGiven := given[name]
			switch preset := child(declared, name, "default"); {
			case isGiven:
			case strings.Contains(preset.Value, "${{"), preset.Kind == 0 && given == nil:
				value = unknown("inputs." + name)
			default:
				value = preset.Value
			}
			values[name] = typed(value, child(declared, name, "type").Value)
		}
	}
	return values
}

func typed(value any, kind string) any {
	text, isText := value.(string)
	switch {
	case isText && kind == "boolean":
		return strings.EqualFold(text, "true")
	case isText && kind == "number":
		return toNumber(text)
	}
	return value
}

func (w *Workflow) sourceOf(step *actionlint.Step) ci.Source {
	return ci.Source{File: w.file, Line: cmp.Or(w.lineOf[step], step.Pos.Line)}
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
