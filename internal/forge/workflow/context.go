package workflow

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/check"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
)

// Origin is the event that a job runs for. What is left empty counts as known to GitHub only.
type Origin struct {
	Event                string // by default push or, if the workflow has no such trigger, its first
	Repository, SHA, Ref string
	Base, BaseSHA        string // the branch that a pull request would go to
}

func originOf(job check.WorkflowJob) Origin {
	return Origin{job.Event, job.Repository, job.SHA, job.Ref, job.Base, job.BaseSHA}
}

func (o Origin) isPullRequest() bool { return strings.HasPrefix(o.Event, "pull_request") }

// present returns an object of the properties that are not empty. The others are unknown.
func present(name string, properties object) partial {
	maps.DeleteFunc(properties, func(_ string, value any) bool { return value == "" })
	return partial{name, properties}
}

// payload is the part of the event that the checkout can tell.
func (o Origin) payload() partial {
	const name = "github.event"
	owner, short, _ := strings.Cut(o.Repository, "/")
	repository := present(name+".repository", object{
		"full_name": o.Repository, "name": short, "default_branch": o.Base, "fork": false,
		"owner": present(name+".repository.owner", object{"login": owner}),
	})
	event := object{"repository": repository, "pull_request": nil, "head_commit": nil, "inputs": nil, "label": nil}
	switch {
	case o.isPullRequest():
		side := func(side, ref, sha string) partial {
			return present(name+".pull_request."+side, object{"ref": ref, "sha": sha, "repo": repository})
		}
		event["action"], event["pull_request"] = "synchronize", present(name+".pull_request", object{
			"draft": false, "merged": false, "labels": []any{},
			"head": side("head", strings.TrimPrefix(o.Ref, "refs/heads/"), o.SHA),
			"base": side("base", o.Base, o.BaseSHA),
		})
	case o.Event == "push":
		maps.Copy(event, object{"ref": o.Ref, "before": o.BaseSHA, "after": o.SHA, "action": nil, "number": nil})
		event["head_commit"] = present(name+".head_commit", object{"id": o.SHA})
	default:
		delete(event, "inputs")
	}
	return present(name, event)
}

// github returns that context, but for the folders of a run.
func (p *Plan) github() object {
	o, outermost := p.origin, p
	for outermost.caller != nil {
		outermost = outermost.caller
	}
	owner, _, _ := strings.Cut(o.Repository, "/")
	github := present("", object{
		"event_name": o.Event, "event": o.payload(), "job": p.job.ID.Value, "workflow": outermost.workflow.Name(),
		"repository": o.Repository, "repository_owner": owner, "sha": o.SHA, "ref": o.Ref,
		"run_id": "1", "run_number": "1", "run_attempt": "1", "server_url": "https://github.com",
		"actor": "actiond", "triggering_actor": "actiond",
	}).known
	for prefix, kind := range map[string]string{"refs/heads/": "branch", "refs/tags/": "tag"} {
		if name, ok := strings.CutPrefix(o.Ref, prefix); ok {
			github["ref_name"], github["ref_type"] = name, kind
		}
	}
	if !o.isPullRequest() {
		github["head_ref"], github["base_ref"] = "", ""
		return github
	}
	maps.Copy(github, present("", object{"head_ref": cmp.Or(github["ref_name"], any("")), "base_ref": o.Base}).known)
	if o.Event == "pull_request" {
		github["ref"], github["ref_name"], github["ref_type"] = "refs/pull/1/merge", "1/merge", "branch"
	}
	return github
}

// evaluator returns one with the contexts that are known before the job starts.
func (p *Plan) evaluator() *evaluator {
	needs := object{}
	for _, need := range p.job.Needs {
		needs[need.Value] = unknown("needs." + need.Value)
		if result, hasRun := p.finished[p.keyOf(need.Value)]; hasRun {
			needs[need.Value] = result
		}
	}
	runner := object{"os": runnerOS(), "arch": map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH]}
	runner["debug"] = ""
	return &evaluator{workflow: p.workflow, contexts: object{
		"inputs": p.inputs, "matrix": p.matrix, "needs": needs, "env": object{},
		"github": partial{"github", p.github()}, "runner": partial{"runner", runner},
		"strategy": partial{"strategy", object{"job-index": 0.0}},
	}}
}

// plain returns a value as JSON has it, without what is unknown.
func plain(value any) any {
	properties, isPartial := value.(partial)
	if !isPartial {
		return value
	}
	known := object{}
	for name, property := range properties.known {
		if property != nil {
			known[name] = plain(property)
		}
	}
	return known
}

// describeRunner completes the contexts with the folders of this run.
func (r *jobRun) describeRunner() error {
	github, runner := r.contexts["github"].(partial).known, r.contexts["runner"].(partial).known
	folder, err := r.newFolder()
	if err != nil {
		return err
	}
	github["workspace"], github["event_path"] = r.root, filepath.Join(folder, "event.json")
	runner["temp"], runner["tool_cache"], runner["workspace"] = r.host.Temp, folder, folder
	r.base = environ.Parse(r.host.Env).With(environ.Env{"CI": "true", "GITHUB_ACTIONS": "true"})
	maps.DeleteFunc(r.base, redact.IsSecret)
	payload, _ := json.Marshal(plain(github["event"])) // it is plain data
	return r.temp.WriteFile(filepath.Join(filepath.Base(folder), "event.json"), payload, 0o644)
}

// runnerVariables returns those that mirror the contexts.
func (r *jobRun) runnerVariables() environ.Env {
	variables := environ.Env{}
	for _, name := range []string{"github", "runner"} {
		for property, value := range r.contexts[name].(partial).known {
			if text, isText := value.(string); isText && property != "debug" {
				variables[strings.ToUpper(name+"_"+property)] = text
			}
		}
	}
	return variables
}

// withEnv lays an `env:` section over outer, and makes the result the env context.
func (r *jobRun) withEnv(outer object, section *actionlint.Env) object {
	r.contexts["env"] = outer
	if section == nil {
		return outer
	}
	env := maps.Clone(outer)
	computed, _ := r.value(section.Expression).(object)
	maps.Copy(env, computed)
	for _, variable := range section.Vars {
		env[variable.Name.Value] = r.deferred(variable.Value)
	}
	for name, value := range env {
		if _, isUnknown := value.(unknown); !isUnknown {
			env[name] = toString(value)
		}
	}
	r.contexts["env"] = env
	return env
}
