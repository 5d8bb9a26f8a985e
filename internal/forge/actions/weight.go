package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"actiond/internal/core/usertext"
	"actiond/internal/forge/github"
)

// A weight is how much a run says about the commit that GitHub files it under.
type weight int

const (
	none        weight = iota // it is about something else
	failureOnly               // it may test the commit
	bySteps                   // its file cannot be read, so the steps that it ran must tell
	full                      // it does
)

// isCommitEvent also holds for a webhook that names no event.
func isCommitEvent(event string) bool {
	return event == "push" || event == "pull_request" || event == "merge_group" || event == ""
}

// isDynamic spots what GitHub runs without a file: Dependabot, Pages and CodeQL's default setup.
func isDynamic(run github.Run) bool {
	return run.Event == "dynamic" || strings.HasPrefix(run.Path, "dynamic/")
}

// startedForCommit is false for a run that is on its commit only because that was a branch's head.
func startedForCommit(run github.Run) bool {
	return !isDynamic(run) && (isCommitEvent(run.Event) || run.Event == "workflow_dispatch")
}

func (j *commitJudge) weigh(ctx context.Context, run github.Run) (weight, error) {
	chosen := j.WorkflowID != 0 // whoever asks has said that this workflow is the test
	checksOutItsCommit := slices.Contains([]string{
		"schedule", "workflow_run", "release", "repository_dispatch", "create", "deployment", "deployment_status",
	}, run.Event)
	switch {
	case isDynamic(run):
		return none, nil
	case chosen && (startedForCommit(run) || checksOutItsCommit):
		return full, nil
	case !startedForCommit(run) && run.Event != "schedule" && run.Event != "pull_request_target":
		return none, nil
	}
	p, err := j.purposeOf(ctx, run.Path)
	return p.weigh(run.Event, chosen), err
}

func (j *commitJudge) purposeOf(ctx context.Context, path string) (purpose, error) {
	if known, ok := j.workflows[path]; ok {
		return known, nil
	}
	content, err := j.client.File(ctx, path, j.SHA)
	if kind := github.KindOf(err); err != nil && kind != github.NoAccess && kind != github.NotFound {
		return purpose{}, err
	}
	j.workflows[path] = readPurpose(content)
	return j.workflows[path], nil
}

// weighSteps serves a token that may not read contents, and a pull request whose head lacks a workflow of its base.
func (j *commitJudge) weighSteps(ctx context.Context, run github.Run) (weight, error) {
	if known, ok := j.stepped[run]; ok {
		return known, nil
	}
	jobs, err := j.client.Jobs(ctx, run)
	if err != nil {
		return none, err
	}
	j.stepped[run] = failureOnly
	if slices.ContainsFunc(jobs, workedOnCode) {
		j.stepped[run] = full
	}
	return j.stepped[run], nil
}

// workedOnCode goes by the names of the steps. GitHub names one after its action or command, unless the file does.
func workedOnCode(job github.Job) bool {
	hasCode := false
	for _, name := range job.PassedSteps {
		step := workflowStep{Uses: name, Run: name}
		switch {
		case strings.HasPrefix(name, "Post "), name == "Complete job", name == "Stop containers": // the runner's own
		case step.checksOut(), containsAny(name, "check out", "clone"):
			hasCode = true
		case hasCode && !step.isChore():
			return true
		}
	}
	return false
}

// purpose is what a workflow's file tells about its runs.
type purpose struct {
	read          bool
	onCommits     bool // a push or a pull request starts it
	worksOnCode   bool
	doesMore      bool // than chores
	checksOutHead bool // of a pull request, where the base is the default
}

func (p purpose) weigh(event string, chosen bool) weight {
	isCI := p.worksOnCode && p.onCommits
	switch event {
	case "pull_request_target":
		switch {
		case !p.worksOnCode || !p.checksOutHead:
			return none
		case chosen:
			return full
		}
		return failureOnly // GitHub may file it under the base
	case "schedule":
		if isCI {
			return full
		}
		return none
	}
	switch {
	case !p.read:
		return bySteps
	case isCI, p.worksOnCode && isCommitEvent(event):
		return full
	case p.doesMore:
		return failureOnly
	}
	return none
}

type workflowStep struct {
	Uses, Run string
	With      map[string]any
}

// readPurpose takes any YAML, since GitHub accepts newer syntax than a checker knows.
func readPurpose(content []byte) purpose {
	var file struct {
		On   any
		Jobs map[string]struct {
			workflowStep `yaml:",inline"` // a call of another workflow
			Steps        []workflowStep
		}
	}
	if yaml.Unmarshal(content, &file) != nil || len(file.Jobs) == 0 {
		return purpose{}
	}
	p := purpose{read: true, onCommits: slices.ContainsFunc(eventsOf(file.On), isCommitEvent)}
	for _, job := range file.Jobs {
		if job.Uses != "" && !job.isChore() {
			p.worksOnCode, p.doesMore = true, true
			p.checksOutHead = p.checksOutHead || job.namesHead()
		}
		hasCode := false
		for _, step := range job.Steps {
			if step.checksOut() {
				hasCode, p.checksOutHead = true, p.checksOutHead || step.namesHead()
			}
			if step.Run != "" || !step.checksOut() && !step.isChore() {
				p.worksOnCode, p.doesMore = p.worksOnCode || hasCode, true
			}
		}
	}
	return p
}

// Events lists what triggers a workflow. Like readPurpose, it takes any YAML.
func Events(content []byte) ([]string, error) {
	var file struct{ On any }
	text, err := usertext.Decode(content)
	err = cmp.Or(err, yaml.Unmarshal(text, &file))
	return eventsOf(file.On), err
}

func eventsOf(on any) (events []string) {
	switch on := on.(type) {
	case string:
		events = append(events, on)
	case []any:
		for _, event := range on {
			events = append(events, fmt.Sprint(event))
		}
	case map[string]any:
		for event := range on {
			events = append(events, event)
		}
	}
	return events
}

func (s workflowStep) checksOut() bool {
	return containsAny(s.Uses, "checkout") || containsAny(s.Run, "git clone", "git fetch", "gh repo clone", "gh pr checkout")
}

func (s workflowStep) namesHead() bool {
	return containsAny(fmt.Sprint(s.With, s.Run),
		"pull_request.head", "head_ref", "refs/pull/", "merge_commit_sha", "gh pr checkout")
}

// isChore knows the actions that tend issues and pull requests. Some want a checkout, for their own settings.
func (s workflowStep) isChore() bool {
	action, _, _ := strings.Cut(s.Uses, "@")
	return containsAny(action, "label", "actions/stale", "release-drafter", "release-please", "first-interaction",
		"add-to-project", "auto-assign", "lock-threads", "semantic-pull-request",
		"dependabot/fetch-metadata", "harden-runner", "github-app-token")
}

func containsAny(text string, parts ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
