package mcp

import (
	"cmp"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/history"
	"actiond/internal/history/runreport"
)

func jobTools() []tool {
	return []tool{
		define("actiond_actions_list", reads, "List the latest jobs. A job is one check on one tree.", (*call).listJobs),
		define("actiond_action_get", reads, "Get a job or a run as it is now, with the diagnosis of a failure.", (*call).getJob),
		define("actiond_job_cancel", writes|destroys|repeatable, "Cancel a job or a run that has not ended.", (*call).cancelJob),
		define("actiond_job_retry", writes|outside, "Run a failed or cancelled job again on the same tree. After an edit, use actiond_check instead.", (*call).retryJob),
		define("actiond_run_report", reads, "Report on the latest commits: what changed, why, and whether each is verified. What is not known is stated as unknown.", (*call).runReport),
		define("actiond_handoff_pack", reads, "Pack what the next person or agent needs to go on from HEAD, as data and as Markdown.", (*call).handoff),
	}
}

type jobLine struct {
	ID         string          `json:"id"`
	Repo       string          `json:"repo"`
	Name       string          `json:"plugin_name"`
	Status     verdict.Status  `json:"status"`
	Outcome    verdict.Outcome `json:"outcome,omitempty"`
	Trial      string          `json:"trial,omitempty"`
	CreatedAt  time.Time       `json:"created_at"`
	DurationMS int64           `json:"duration_ms"`
}

func lineOf(job api.Action) jobLine {
	created := job.CreatedAt.Truncate(time.Second)
	return jobLine{job.ID, job.Repo, job.Name, job.Status, job.Outcome, job.Trial, created, job.DurationMS}
}

type listInput struct {
	Limit  int    `json:"limit,omitempty" min:"1" max:"1000" jsonschema:"Default 20"`
	Repo   string `json:"repo,omitempty" jsonschema:"A repository's name"`
	Status string `json:"status,omitempty" enum:"pending running needs_approval done failed cancelled"`
	Before string `json:"before,omitempty" jsonschema:"The last id of the page before"`
}

func (c *call) listJobs(in listInput) (any, error) {
	filter := history.Filter{
		Limit: cmp.Or(in.Limit, 20), Repo: in.Repo, Status: verdict.Status(in.Status), Before: in.Before,
	}
	jobs, err := route.ListActions.Call(c.ctx, c.Client, filter)
	lines := make([]jobLine, len(jobs))
	for i, job := range jobs {
		lines[i] = lineOf(job)
	}
	return list("actions", lines), err
}

type jobResult struct {
	jobLine
	RunID         string               `json:"run_id"`
	Running       bool                 `json:"running,omitempty"`
	Cached        bool                 `json:"cached"`
	Progress      string               `json:"progress"`
	StartedAt     time.Time            `json:"started_at,omitzero"`
	EndedAt       time.Time            `json:"ended_at,omitzero"`
	Commit        api.Commit           `json:"commit"`
	Dirty         bool                 `json:"dirty,omitempty"`
	Profile       string               `json:"profile,omitempty"`
	PluginVersion string               `json:"plugin_version,omitempty"`
	Intent        string               `json:"intent,omitempty"`
	Tests         *testrun.Counts      `json:"tests,omitempty"`
	Artifacts     []string             `json:"artifacts,omitempty"`
	ChangedFiles  []string             `json:"changed_files,omitempty"` // by its run, which therefore judged another tree
	Diagnosis     *finding.Explanation `json:"diagnosis,omitempty"`
	guidance
}

func (c *call) getJob(in identified) (any, error) {
	if isEcho(in.ID) {
		return c.describe(in.ID, verdict.Run{})
	}
	run, err := route.GetRun.Call(c.ctx, c.Client, in.ID)
	if err != nil {
		return nil, err
	}
	return c.describe(in.ID, run)
}

// isEcho tells the id of a job that no run holds.
func isEcho(id string) bool {
	_, is := api.RunOfEcho(id)
	return is
}

// describe answers with the run, or with its one job where id names that.
func (c *call) describe(id string, run verdict.Run) (any, error) {
	if run.HasID(id) {
		return c.runResult(run), nil
	}
	job, err := route.GetJob.Call(c.ctx, c.Client, id)
	if err != nil {
		return nil, err
	}
	// Only a pass has to wait for its run to confirm it.
	run.Running = run.Running && (job.Outcome == "" || job.Outcome == verdict.Passed)
	if len(run.Jobs) == 0 { // an echo
		run.Jobs = []verdict.Job{{ID: job.ID, Name: job.Name, Status: job.Status, Outcome: job.Outcome}}
	}
	run.Jobs[0].Diagnosis = job.Diagnosis
	run, hints := c.briefRun(run)
	if run.Running {
		hints.Next = waitCall(job.ID)
	}
	return jobResult{
		jobLine: lineOf(job), RunID: job.RunID, Running: run.Running, Cached: job.Cached, Progress: job.Progress, StartedAt: job.StartedAt, EndedAt: job.EndedAt,
		Commit: job.Commit, Dirty: job.Dirty, Profile: job.Profile, PluginVersion: job.PluginVersion, Intent: job.Intent, Tests: job.Tests,
		Artifacts: job.Artifacts, ChangedFiles: run.ChangedFiles, Diagnosis: run.Jobs[0].Diagnosis, guidance: hints,
	}, nil
}

type jobChange struct {
	Status   string `json:"status"`
	Message  string `json:"message"`
	JobID    string `json:"job_id"`
	Name     string `json:"plugin"`
	NewJobID string `json:"new_job_id,omitempty"`
	guidance
}

func (c *call) cancelJob(in identified) (any, error) {
	run, err := route.CancelRun.Call(c.ctx, c.Client, in.ID)
	if err != nil {
		return nil, err
	}
	if run.HasID(in.ID) {
		return jobChange{Status: api.Success, Message: "the run has stopped", JobID: run.RunID}, nil
	}
	job := run.Jobs[0]
	return jobChange{Status: api.Success, Message: job.Name + " has stopped", JobID: job.ID, Name: job.Name}, nil
}

type retryInput struct {
	ID string `json:"id" jsonschema:"A job's id, or its start"`
}

// retryJob names the old job in job_id, as ActionD does.
func (c *call) retryJob(in retryInput) (any, error) {
	job, err := route.GetJob.Call(c.ctx, c.Client, in.ID)
	if err != nil {
		return nil, err
	}
	again, err := route.RetryJob.Call(c.ctx, c.Client, route.Caller{ID: job.ID, Env: c.Env})
	message := again.Message + " as job " + again.JobID
	return jobChange{api.Success, message, job.ID, job.Name, again.JobID, guidance{Next: waitCall(again.JobID)}}, err
}

type reportInput struct {
	located
	Commit    string `json:"commit,omitempty" jsonschema:"Only this commit"`
	TaskID    string `json:"task_id,omitempty" jsonschema:"Default: from the commit's subject"`
	ProjectID string `json:"project_id,omitempty" jsonschema:"Copied into the report"`
	Limit     int    `json:"limit,omitempty" min:"1" max:"100" jsonschema:"How many commits. Default 10"`
}

func (c *call) runReport(in reportInput) (any, error) {
	return inRepository(c, in.located, func(where place) (runreport.Report, error) {
		return route.Report.Call(c.ctx, c.Client, runreport.Query{
			Dir: where.Path, Env: c.Env, Commit: in.Commit, TaskID: in.TaskID, ProjectID: in.ProjectID, Limit: in.Limit,
		})
	})
}

type handoffInput struct {
	located
	TaskID      string  `json:"task_id,omitempty" jsonschema:"Default: from the commit's subject"`
	FromAgent   string  `json:"from_agent,omitempty" jsonschema:"Who hands over"`
	ToAgent     string  `json:"to_agent,omitempty" jsonschema:"Who takes over"`
	Goal        string  `json:"goal,omitempty" jsonschema:"What the work is for"`
	NextAction  string  `json:"suggested_next_action,omitempty" jsonschema:"What to do first"`
	PendingWork string  `json:"pending_work,omitempty" jsonschema:"Items separated by commas"`
	TTLHours    float64 `json:"ttl_hours,omitempty" jsonschema:"How long it holds. Default 24"`
}

func (c *call) handoff(in handoffInput) (any, error) {
	return inRepository(c, in.located, func(where place) (runreport.Handoff, error) {
		return route.Handoff.Call(c.ctx, c.Client, runreport.Note{
			Dir: where.Path, Env: c.Env, TaskID: in.TaskID, FromAgent: in.FromAgent, ToAgent: in.ToAgent,
			Goal: in.Goal, NextAction: in.NextAction, PendingWork: in.PendingWork, TTLHours: in.TTLHours,
		})
	})
}
