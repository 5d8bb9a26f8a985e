package workflow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// composite is an action of the tree that consists of steps.
type composite struct {
	*Workflow           // with those steps as its only job
	manifest  yaml.Node // its action.yml
}

// composite returns nil for an action that lies elsewhere, or is a program or an image.
func (w *Workflow) composite(uses string) (*composite, error) {
	file := uses + "/action.yml"
	content, err := w.readLocal(file)
	if errors.Is(err, fs.ErrNotExist) {
		file = uses + "/action.yaml"
		content, err = w.readLocal(file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	action := &composite{}
	if file = path.Clean(file); err == nil {
		content, err = usertext.Decode(content)
	}
	if err == nil {
		err = errors.Join(yaml.Unmarshal(content, &action.manifest), yaml.Unmarshal(content, new(any)))
	}
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: "), "\n")
		return nil, fault.New(fault.Usage, "%s: %s", file, first)
	}
	steps := child(&action.manifest, "runs", "steps")
	if child(&action.manifest, "runs", "using").Value != "composite" || len(steps.Content) == 0 {
		return nil, nil
	}
	// actionlint reads steps only in a workflow.
	job := object{"runs-on": "any", "steps": steps}
	content, _ = yaml.Marshal(object{"on": "push", "jobs": object{"action": job}}) // it was read from YAML
	if action.Workflow, err = Parse(file, content); err != nil {
		return nil, err
	}
	action.Follow(w.read)
	for i, step := range action.steps() {
		if i < len(steps.Content) {
			action.lineOf[step] = steps.Content[i].Line
		}
	}
	return action, nil
}

func (c *composite) steps() []*actionlint.Step { return c.tree.Jobs["action"].Steps }

// runComposite runs an action's steps, which see its inputs and one another, and nothing else of the job's.
func (r *jobRun) runComposite(ctx context.Context, action *composite, use *actionUse) (ended, error) {
	inputs, declared := object{}, child(&action.manifest, "inputs")
	for _, name := range keysIn(declared) {
		preset := child(declared, name, "default")
		inputs[name] = r.deferred(&actionlint.String{Value: preset.Value, Pos: &actionlint.Pos{Line: preset.Line}})
	}
	for name, input := range use.Inputs {
		inputs[name] = r.deferred(input.Value)
	}
	for name, value := range inputs {
		if _, isUnknown := value.(unknown); !isUnknown {
			inputs[name] = toString(value)
		}
	}
	outer, contexts := r.frame, r.contexts
	outerWorkflow, hadFailed := r.workflow, r.failed
	github := maps.Clone(contexts["github"].(partial).known)
	github["action_path"] = filepath.Join(r.root, text(use.Uses))
	r.frame = frame{steps: object{}, around: use.ownEnv(outer.around), depth: outer.depth + 1,
		isTolerated: use.isTolerated}
	r.contexts, r.workflow, r.failed = maps.Clone(contexts), action.Workflow, false
	maps.Copy(r.contexts, object{"inputs": inputs, "steps": r.steps, "github": partial{"github", github}})
	defer func() { r.frame, r.contexts, r.workflow, r.failed = outer, contexts, outerWorkflow, hadFailed }()

	for _, step := range action.steps() {
		if _, err := r.runStep(ctx, step); err != nil {
			return ended{failure, object{}}, err
		}
	}
	outputs, declared := object{}, child(&action.manifest, "outputs")
	for _, name := range keysIn(declared) {
		value := child(declared, name, "value")
		outputs[name] = r.deferred(&actionlint.String{Value: value.Value, Pos: &actionlint.Pos{Line: value.Line}})
	}
	return ended{r.status(), outputs}, nil
}

// ownEnv returns the variables that a step sets itself, over those of the steps around it.
func (s *stepRun) ownEnv(around object) object {
	own := object{}
	maps.Copy(own, around)
	if s.Env != nil {
		for _, variable := range s.Env.Vars {
			own[variable.Name.Value] = s.env[variable.Name.Value]
		}
	}
	return own
}
