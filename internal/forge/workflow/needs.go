package workflow

import (
	"context"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keyOf names a job of the plan's file among all of a run.
func (p *Plan) keyOf(id string) string {
	key := strings.ToLower(id)
	if p.caller != nil {
		key = p.caller.keyOf(p.caller.job.ID.Value) + "/" + key
	}
	return key
}

// unmet returns a job that has not run, and whose outputs the plan or one of its callers reads.
func (p *Plan) unmet() (reader *Plan, id string) {
	if p.caller != nil {
		if reader, id = p.caller.unmet(); reader != nil {
			return reader, id
		}
	}
	source, _ := yaml.Marshal(child(&p.workflow.source, "jobs", p.job.ID.Value)) // it was read from YAML
	for _, need := range p.job.Needs {
		_, hasRun := p.finished[p.keyOf(need.Value)]
		if !hasRun && strings.Contains(strings.ToLower(string(source)),
			"needs."+strings.ToLower(need.Value)+".outputs") {
			return p, need.Value
		}
	}
	return nil, ""
}

// meetNeeds runs the jobs whose outputs the plan reads, and returns the plan as it is with those.
func (s *session) meetNeeds(ctx context.Context, p *Plan) (*Plan, error) {
	for reader, id := p.unmet(); reader != nil; reader, id = p.unmet() {
		key := reader.keyOf(id)
		p.finished[key] = unknown("needs." + id) // which also ends a circle of needs
		need, err := reader.workflow.choose(id, reader.scope, choice{})
		if err == nil && need.caller == reader.caller && need.job.WorkflowCall == nil && !need.isOpen {
			if err = s.runForOutputs(ctx, need, key); err != nil {
				return nil, err
			}
		}
		if p, err = p.again(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (s *session) runForOutputs(ctx context.Context, need *Plan, key string) error {
	r, err := s.run(ctx, need)
	if err != nil {
		return err
	}
	if !r.failed && !r.result.TimedOut {
		outputs := object{}
		for name, output := range r.plan.job.Outputs {
			outputs[name] = r.deferred(output.Value)
		}
		need.finished[key] = object{"result": success, "outputs": outputs}
	}
	return s.git(ctx, "git reset -q --hard; git clean -qfdx") // each job has a checkout of its own
}

// again plans the job anew, from its outermost caller down.
func (p *Plan) again() (*Plan, error) {
	top, wanted := p, p.choice
	for top.caller != nil {
		top = top.caller
	}
	if wanted.name == "" {
		wanted.key = p.keyOf(p.job.ID.Value)
	}
	return top.workflow.choose(top.job.ID.Value, top.scope, wanted)
}
