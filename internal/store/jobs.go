package store

import (
	"context"
	"database/sql/driver"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// State is where a job stands. Package schedule moves it from one to the next.
type State string

// The states of a job.
const (
	Pending     State = "pending"
	Held        State = "needs_approval"
	Running     State = "running"
	Unconfirmed State = "unconfirmed" // it has passed, but the tree has not been seen unchanged since
	Ended       State = "ended"
)

// Job is one check on one tree.
type Job struct {
	ID       string
	RunID    string
	Name     string
	State    State
	Key      string
	SourceID string // the job whose pass this one reuses
	JobDetail
	CreatedAt, StartedAt, EndedAt time.Time
}

// JobDetail is the part of a job that no query looks into.
type JobDetail struct {
	verdict.Result
	Kind      check.Kind           `json:"kind"`
	Needs     []string             `json:"needs,omitempty"`
	Progress  string               `json:"progress,omitempty"` // what a pending job waits for
	Why       string               `json:"why,omitempty"`      // it was not answered by an earlier pass
	Refuted   bool                 `json:"refuted,omitempty"`  // no earlier pass held, so its failure contradicts none
	Narrowed  bool                 `json:"narrowed,omitempty"` // it ran only some of its tests
	Worker    string               `json:"worker,omitempty"`
	SourceRun string               `json:"sourceRun,omitempty"`
	Saved     time.Duration        `json:"saved,omitempty"` // how long the reused pass took
	RetryOf   string               `json:"retryOf,omitempty"`
	Original  string               `json:"original,omitempty"` // the job that was first retried
	Retries   int                  `json:"retries,omitempty"`
	Version   string               `json:"version,omitempty"`  // of its plugin
	ExpiresAt time.Time            `json:"expiresAt,omitzero"` // when the wait for approval ends
	Approval  *Approval            `json:"approval,omitempty"`
	Diagnosis *finding.Explanation `json:"diagnosis,omitempty"`
	Given     []string             `json:"given,omitempty"` // the variables that it got through pass_env
	Subject   Subject              `json:"subject,omitzero"`
}

// Approval says who let a job go on.
type Approval struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Subject is what a failed job ran, and where, for reading its log again.
type Subject struct {
	Workspace string `json:"workspace,omitempty"`
	Dir       string `json:"dir,omitempty"`
	Command   string `json:"command,omitempty"`
}

// End gives the job its result.
func (j *Job) End(result verdict.Result, now time.Time) {
	j.Result, j.State, j.EndedAt, j.Progress = result, Ended, now, ""
}

// Status is the job's state as lists and their filters know it.
func (j Job) Status() verdict.Status {
	if j.Unfinished() {
		return verdict.Status(j.State)
	}
	return j.Outcome.Status()
}

// Cause says in one line why the job failed. It is empty for any other job.
func (j Job) Cause() string {
	switch {
	case j.Status() != verdict.StatusFailed:
		return ""
	case j.Diagnosis != nil && len(j.Diagnosis.Signatures) > 0:
		return j.Diagnosis.Signatures[0].Text
	}
	line, _, _ := strings.Cut(j.Reason, "\n")
	return line
}

// IsOverdue reports whether the job has waited too long for its approval.
func (j Job) IsOverdue(now time.Time) bool { return j.State == Held && !now.Before(j.ExpiresAt) }

// Unfinished reports whether the job has yet to get its result.
func (j Job) Unfinished() bool { return j.State != Unconfirmed && j.State != Ended }

// Duration is how long the job ran, or has run so far.
func (j Job) Duration() time.Duration {
	switch {
	case j.StartedAt.IsZero():
		return 0
	case j.EndedAt.IsZero():
		return time.Since(j.StartedAt)
	}
	return j.EndedAt.Sub(j.StartedAt)
}

// OutputID names the job whose folder holds this job's log and artifacts.
func (j Job) OutputID() string {
	if j.SourceID != "" {
		return j.SourceID
	}
	return j.ID
}

const jobColumns = "jobs.id, run_id, name, status, jobs.cache_key, source_id, " +
	"jobs.created_at, started_at, jobs.ended_at, jobs.detail"

func (j *Job) fields() []any {
	return []any{
		&j.ID, &j.RunID, &j.Name, &j.State, &j.Key, &j.SourceID,
		micros{&j.CreatedAt}, micros{&j.StartedAt}, micros{&j.EndedAt}, jobDocument{j},
	}
}

// jobDocument stores a job's detail, with the part of its state that the status column lacks. It is scanned last.
type jobDocument struct{ job *Job }

type storedDetail struct {
	*JobDetail
	Confirmed bool `json:"confirmed,omitempty"`
}

func (d jobDocument) Value() (driver.Value, error) {
	return document{storedDetail{&d.job.JobDetail, d.job.State == Ended && d.job.ranAndPassed()}}.Value()
}

func (d jobDocument) Scan(source any) error {
	job := d.job
	stored := storedDetail{JobDetail: &job.JobDetail}
	err := document{&stored}.Scan(source)
	switch {
	case job.ranAndPassed() && !stored.Confirmed:
		job.State = Unconfirmed
	case job.Outcome != "":
		job.State = Ended
	case !job.StartedAt.IsZero():
		job.State = Running
	}
	return err
}

func (j Job) ranAndPassed() bool { return j.Outcome == verdict.Passed && !j.StartedAt.IsZero() }

func (t Tx) insertJob(ctx context.Context, run Run, job Job) error {
	return t.exec(ctx, `INSERT INTO jobs (id, run_id, name, status, outcome, cache_key, source_id, detail,
		created_at, started_at, ended_at, repo_id, repo) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		job.ID, run.ID, job.Name, job.Status(), job.Outcome, job.Key, job.SourceID, jobDocument{&job},
		at(job.CreatedAt), at(job.StartedAt), at(job.EndedAt), run.RepoID, run.RepoName)
}

// UpdateJob stores a job's progress or result.
func (t Tx) UpdateJob(ctx context.Context, job Job) error {
	return t.exec(ctx, `UPDATE jobs SET status = $2, outcome = $3, detail = $4, started_at = $5, ended_at = $6,
		cache_key = $7, source_id = $8 WHERE id = $1`,
		job.ID, job.Status(), job.Outcome, jobDocument{&job}, at(job.StartedAt), at(job.EndedAt), job.Key, job.SourceID)
}

// Job returns one job.
func (q Queries) Job(ctx context.Context, id string) (Job, error) {
	jobs, err := selectAll(ctx, q, (*Job).fields, `SELECT `+jobColumns+` FROM jobs WHERE id = $1`, id)
	return only(jobs, err, "job", id)
}

// JobsOf returns a run's jobs in the order of its plan.
func (q Queries) JobsOf(ctx context.Context, runID string) ([]Job, error) {
	return selectAll(ctx, q, (*Job).fields, `SELECT `+jobColumns+` FROM jobs WHERE run_id = $1 ORDER BY created_at`, runID)
}

// JobCount returns how many jobs are stored.
func (q Queries) JobCount(ctx context.Context) (count int, err error) {
	err = q.selectInto(ctx, column(&count), `SELECT COUNT(*) FROM jobs`)
	return count, err
}

// JobFilter chooses jobs. Empty fields match all.
type JobFilter struct {
	RunFilter
	RunID, Name, Key string
	Status           verdict.Status
	Outcome          verdict.Outcome
	Ran              bool // leaves out cached jobs and others that never started
}

// Entry is a job with its run.
type Entry struct {
	Job Job
	Run Run
}

func (e *Entry) fields() []any { return append(e.Job.fields(), e.Run.fields()...) }

// Jobs returns the newest jobs first.
func (q Queries) Jobs(ctx context.Context, filter JobFilter) ([]Entry, error) {
	query, args := filter.query()
	return selectAll(ctx, q, (*Entry).fields, query, args...)
}

func (f JobFilter) query() (string, []any) {
	ofRuns := f.RunFilter
	ofRuns.RepoName = "" // jobs have their own copy, for its index
	where := ofRuns.conditions()
	where.add(`(name <> 'echo' OR jobs.detail NOT LIKE '%"kind":"record"%')`) // see check.Record
	where.equal("repo", f.RepoName)
	where.equal("run_id", f.RunID)
	where.equal("name", f.Name)
	where.equal("cache_key", f.Key)
	where.equal("outcome", string(f.Outcome))
	switch f.Status { // spelled out, a condition admits its partial index
	case "":
	case verdict.StatusFailed:
		where.add("status = 'failed'")
	case verdict.StatusDone:
		where.add("status || '' = 'done'") // most are, so the index that gives the order serves best
	default:
		where.add("status = ? AND status <> 'done' AND status <> 'failed'", f.Status)
	}
	if f.Ran {
		where.add("started_at <> 0")
		where.equal("jobs.repo_id", f.RepoID)
	}
	return `SELECT ` + jobColumns + `, ` + runColumns + ` FROM jobs JOIN runs ON runs.id = run_id` + f.page(where, "jobs"), where.args
}

// FailuresWith returns the latest jobs that failed with this key.
func (q Queries) FailuresWith(ctx context.Context, key string, most int) ([]Job, error) {
	return selectAll(ctx, q, (*Job).fields,
		`SELECT `+jobColumns+` FROM jobs WHERE cache_key = $1 AND started_at <> 0 AND outcome = 'failed' ORDER BY created_at DESC`+limit(most), key)
}
