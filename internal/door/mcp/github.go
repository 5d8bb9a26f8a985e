package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/door/route"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/watch"
	"actiond/internal/sys/config"
)

func gitHubTools() []tool {
	return []tool{
		define("ci_diagnose", reads|outside,
			"Explain a failed GitHub Actions run: each job's cause, files and log excerpt. Default: this branch's latest.", (*call).diagnoseRun),
		define("ci_watch", writes|outside,
			"Watch GitHub Actions in the background for runs that fail from now on, and diagnose them. Only reads from GitHub. Follow up with ci_watch_control.", (*call).startWatch),
		define("ci_watch_control", writes|repeatable, "Read, wait on or cancel a watch that ci_watch started. Without jobId, list the watches.", (*call).controlWatch),
	}
}

type gitHubRepo struct {
	Repo string `json:"repo,omitempty" jsonschema:"owner/name. Default: the remote of path"`
	located
	Workflow string `json:"workflow,omitempty" jsonschema:"A workflow's file, name or id"`
	Branch   string `json:"branch,omitempty"`
}

// folderFor is needed only to find the repository, when none is named.
func (c *call) folderFor(in gitHubRepo) (string, error) {
	where, err := c.locate(in.located)
	if err != nil && in.Path == "" && in.Repo != "" {
		return "/", nil
	}
	return where.Path, err
}

type runInput struct {
	gitHubRepo
	RunID    int64  `json:"runId,omitempty" min:"0"`
	Job      string `json:"job,omitempty" jsonschema:"A part of the jobs' names"`
	MaxLines int    `json:"maxLines,omitempty" min:"20" max:"2000" jsonschema:"Of each excerpt. Allows a larger reply"`
	Format   string `json:"format,omitempty" enum:"markdown json"`
	Timeout  int    `json:"timeout,omitempty" min:"0" max:"86400" jsonschema:"Seconds. Default 45"`
}

type runDiagnosis struct {
	actions.Answer
	guidance
}

func (c *call) diagnoseRun(in runInput) (any, error) {
	const (
		excerptChars = 2500
		largeBudget  = 38_000 // what the strictest of the larger clients shows
	)
	dir, err := c.folderFor(in.gitHubRepo)
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(config.Path(c.Home, c.env))
	if err != nil {
		return nil, err
	}
	room, request := budget, actions.Request{RunID: in.RunID, Job: in.Job, Branch: in.Branch, Workflow: in.Workflow, MaxLines: in.MaxLines, MaxChars: excerptChars}
	if in.MaxLines > 0 {
		room, request.MaxChars = largeBudget, largeBudget/2
	}
	patience, cancel := c.patience(timed{float64(in.Timeout)})
	defer cancel()
	caller := actions.Caller{Dir: dir, Env: c.Env, Settings: settings, Record: route.RecordFindings.Via(c.Client)}
	answer, err := caller.Diagnose(patience, actions.Question{Repo: in.Repo, Request: request})
	if err != nil && patience.Err() != nil {
		return nil, fmt.Errorf("GitHub has not answered in time; call again with a longer timeout, or with job to fetch fewer logs")
	} else if err != nil {
		return nil, err
	}
	result, card := runDiagnosis{Answer: answer}, answer.Card(room)
	if result.Diagnosis, result.Truncated = briefDiagnosis(answer.Diagnosis, room-300); result.Truncated {
		result.Next = "for more, call again with job and maxLines"
	}
	if in.Format == "json" {
		card = ""
	}
	return reply{value: result, text: card, budget: room}, nil
}

type watchInput struct {
	gitHubRepo
	IntervalSeconds int   `json:"intervalSeconds,omitempty" min:"5" jsonschema:"Default 30"`
	TimeoutMinutes  int   `json:"timeoutMinutes,omitempty" min:"1" jsonschema:"Default 60"`
	Once            *bool `json:"once,omitempty" jsonschema:"End at the first failure. Default true"`
}

func (c *call) startWatch(in watchInput) (any, error) {
	dir, err := c.folderFor(in.gitHubRepo)
	if err != nil {
		return nil, err
	}
	patience, cancel := c.patience(timed{})
	defer cancel()
	view, err := route.StartWatch.Call(patience, c.Client, watch.Request{
		Repo: in.Repo, Dir: dir, Workflow: in.Workflow, Branch: in.Branch, IntervalSeconds: in.IntervalSeconds, TimeoutMinutes: in.TimeoutMinutes, Once: in.Once, Env: c.Env,
	})
	if err != nil && patience.Err() != nil {
		err = fmt.Errorf("GitHub has not answered in time; call again")
	}
	return watchReply(view), err
}

type controlInput struct {
	JobID  string `json:"jobId,omitempty" jsonschema:"As ci_watch gave it"`
	Action string `json:"action,omitempty" enum:"read wait cancel" jsonschema:"Default read. wait returns at the next failure, or the watch's end"`
	After  int    `json:"after,omitempty" min:"0" jsonschema:"For wait: how many detections you have seen"`
	timed
}

func (c *call) controlWatch(in controlInput) (_ any, err error) {
	var view watch.View
	switch action := cmp.Or(in.Action, "read"); {
	case in.JobID == "" && action != "read":
		return nil, fault.New(fault.Usage, "%s needs jobId; call without arguments to list the watches", action)
	case in.JobID == "":
		watches, err := route.ListWatches.Call(c.ctx, c.Client, nil)
		for i := range watches {
			watches[i].Markdown = ""
		}
		r := list("watches", watches)
		r.value.(map[string]any)["repositoryWrites"] = false
		return r, err
	case action == "cancel":
		view, err = route.CancelWatch.Call(c.ctx, c.Client, in.JobID)
	case action == "wait":
		patience, cancel := c.patience(in.timed)
		defer cancel()
		wait := route.WatchWait{ID: in.JobID, Wait: watch.Wait{After: in.After, Env: c.Env}}
		if view, err = route.AwaitWatch.Call(patience, c.Client, wait); patience.Err() == nil {
			break
		}
		fallthrough
	default:
		view, err = route.GetWatch.Call(c.ctx, c.Client, in.JobID)
	}
	return watchReply(view), err
}

type watchResult struct {
	watch.View
	Running bool `json:"running,omitempty"`
	guidance
}

// watchReply leaves the diagnoses to the card, which has the latest, and to each detection's next call.
func watchReply(view watch.View) watchResult {
	const cardBytes = 5000
	result := watchResult{View: view, Running: view.Watching}
	result.Detections = slices.Clone(view.Detections)
	for i, found := range result.Detections {
		if found.Diagnosis != nil {
			result.Markdown = strings.Replace(result.Markdown, found.Diagnosis.Markdown, found.Diagnosis.Card(cardBytes), 1)
		}
		result.Detections[i].Diagnosis, result.Next = nil, found.Next
	}
	if view.Watching {
		result.Next = fmt.Sprintf(`call ci_watch_control with jobId=%q action="wait" after=%d`, view.JobID, view.Detected)
	}
	return result
}
