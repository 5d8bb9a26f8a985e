package githubfake

import (
	"cmp"
	"maps"
	"path"
	"strings"
	"time"
)

type object = map[string]any

const created = "2026-01-02T03:04:05Z"

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func status(conclusion string) string {
	if conclusion == "" {
		return "in_progress"
	}
	return "completed"
}

func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// fill gives each of the space-separated keys the same value.
func fill(o object, value any, keys string) object {
	for key := range strings.FieldsSeq(keys) {
		o[key] = value
	}
	return o
}

// links adds NAME_url for each name: the schemas require dozens that nobody follows.
func links(o object, base, names string) object {
	o["url"] = base
	for name := range strings.FieldsSeq(names) {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func (r *Repo) webURL() string { return r.server.URL + "/" + r.fullName }

func (r *Repo) apiURL() string { return r.server.URL + apiPrefix + "/repos/" + r.fullName }

func (r *Repo) owner() object {
	login := path.Dir(r.fullName)
	return links(object{"login": login, "id": 1, "node_id": "U_1", "gravatar_id": "", "type": "User", "site_admin": false},
		r.server.URL+apiPrefix+"/users/"+login, "avatar events followers following gists html organizations received_events repos starred subscriptions")
}

func (r *Repo) minimal() object {
	return links(object{
		"id": r.id, "node_id": "R_1", "name": path.Base(r.fullName), "full_name": r.fullName, "owner": r.owner(),
		"private": true, "fork": false, "description": nil, "html_url": r.webURL(),
	}, r.apiURL(), `archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
		events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges milestones
		notifications pulls releases stargazers statuses subscribers subscription tags teams trees`)
}

func (r *Repo) full() object {
	o := r.minimal()
	o["default_branch"], o["has_issues"] = "main", true
	fill(o, r.webURL()+".git", "clone_url git_url ssh_url svn_url")
	fill(o, 0, "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count network_count subscribers_count")
	fill(o, false, "has_projects has_wiki has_pages has_discussions has_downloads archived disabled")
	fill(o, nil, "homepage language mirror_url license")
	return fill(o, created, "pushed_at created_at updated_at")
}

func (r *Repo) installation() object {
	return links(object{
		"id": 1, "app_id": 1, "app_slug": "app", "target_id": 1, "target_type": "User", "repository_selection": "all", "account": nil,
		"events": []string{}, "permissions": object{"actions": "read"}, "created_at": created, "updated_at": created,
		"single_file_name": nil, "suspended_by": nil, "suspended_at": nil,
	}, r.server.URL+apiPrefix+"/app/installations/1", "access_tokens html repositories")
}

func (r *Repo) workflowJSON(w workflowFile) object {
	return links(object{"id": w.id, "node_id": "W_1", "name": w.name, "path": w.path, "state": "active", "created_at": created, "updated_at": created},
		r.apiURL()+"/actions/workflows/"+number(w.id), "html badge")
}

func (a *attempt) json() object {
	run, repo := a.run, a.run.repo
	base := repo.minimal()
	head := base
	if run.spec.Fork {
		head = maps.Clone(base)
		head["id"], head["full_name"], head["fork"] = 1, "fork/"+path.Base(repo.fullName), true
	}
	person := object{"name": "test", "email": "test@example.com"}
	return links(object{
		"id": run.ID, "node_id": "WFR_1", "name": run.spec.Name, "display_title": run.spec.Name, "run_number": 1, "run_attempt": a.number,
		"workflow_id": run.workflow.id, "path": run.workflow.path, "event": run.spec.Event, "head_branch": run.spec.Branch, "head_sha": run.spec.SHA,
		"status": status(a.conclusion), "conclusion": nullable(a.conclusion), "html_url": run.URL(), "previous_attempt_url": nil,
		"created_at": stamp(run.created), "run_started_at": stamp(run.created), "updated_at": stamp(a.updated),
		"check_suite_id": run.ID, "check_suite_node_id": "CS_1", "pull_requests": []object{},
		"repository": base, "head_repository": head, "actor": base["owner"], "triggering_actor": base["owner"],
		"head_commit": object{"id": run.spec.SHA, "tree_id": run.spec.SHA, "message": "", "timestamp": created, "author": person, "committer": person},
	}, repo.apiURL()+"/actions/runs/"+number(run.ID), "jobs logs check_suite cancel rerun artifacts workflow")
}

func (j *job) started() bool { return len(j.Steps) > 0 || j.Log != "" }

func (j *job) webURL() string { return j.attempt.run.URL() + "/job/" + number(j.id) }

func (j *job) json() object {
	run, at := j.attempt.run, stamp(j.attempt.updated)
	steps := []object{}
	for i, step := range j.Steps {
		steps = append(steps, object{"name": step.Name, "number": 2*i + 1, "status": status(step.Conclusion), "conclusion": nullable(step.Conclusion)})
	}
	o := links(object{
		"id": j.id, "node_id": "CR_1", "run_id": run.ID, "run_attempt": j.attempt.number, "name": j.Name, "html_url": j.webURL(),
		"head_sha": run.spec.SHA, "head_branch": run.spec.Branch, "workflow_name": run.spec.Name, "labels": []string{}, "steps": steps,
		"status": status(j.Conclusion), "conclusion": nullable(j.Conclusion), "created_at": at, "started_at": stamp(j.attempt.updated.Add(-j.Took)),
		"check_run_url": run.repo.apiURL() + "/check-runs/" + number(j.id),
	}, run.repo.apiURL()+"/actions/jobs/"+number(j.id), "run")
	fill(o, nil, "completed_at runner_id runner_name runner_group_id runner_group_name")
	if j.Conclusion != "" {
		o["completed_at"] = at
	}
	if j.started() {
		o["runner_name"] = "runner"
	}
	return o
}

func (a Annotation) json() object {
	return fill(object{
		"path": cmp.Or(a.Path, ".github"), "blob_href": "", "start_line": a.Line, "end_line": a.Line,
		"annotation_level": cmp.Or(a.Level, "failure"), "message": a.Message,
	}, nil, "start_column end_column title raw_details")
}
