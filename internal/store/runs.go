package store

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/sys/git"
)

// minPrefix is the shortest start of an id that may stand for it.
const minPrefix = 4

// Run is the jobs of one request, on one tree.
type Run struct {
	ID           string
	RepoID       string
	RepoName     string
	Ref          string
	Tree         string
	EventID      string
	Owner        string // the command that runs it without the daemon, if any
	Trial        string // what a fix ran it for; such a run says nothing about the user's own trees
	Verification verdict.Verification
	RunDetail
	CreatedAt, EndedAt time.Time
}

// RunDetail is the part of a run that no query looks into.
type RunDetail struct {
	Location   git.Location     `json:"location"`
	Commit     git.Commit       `json:"commit"`
	View       git.View         `json:"view,omitzero"`
	Trigger    string           `json:"trigger"`
	Profile    string           `json:"profile"`
	On         string           `json:"on,omitempty"`      // the kind of event: check.OnPush or check.OnTag
	RetryOf    string           `json:"retryOf,omitempty"` // a run
	Partial    bool             `json:"partial,omitempty"` // it ran chosen checks, not all of a profile, or on part of the tree
	Only       string           `json:"only,omitempty"`    // which of their tests it ran, if not all
	Changed    []string         `json:"changed,omitempty"` // tracked files that its checks rewrote
	Edited     []string         `json:"edited,omitempty"`  // files of the working tree that changed while it ran
	Notes      []string         `json:"notes,omitempty"`
	NotCovered []verdict.Gap    `json:"notCovered,omitempty"`
	Rewrite    *verdict.Rewrite `json:"rewrite,omitempty"`

	Unchecked  string `json:"unchecked,omitempty"`  // why no check applied
	OfCheckout bool   `json:"ofCheckout,omitempty"` // its tree was a working tree, and no commit that was named

	Workflow *check.Workflow `json:"workflow,omitempty"` // what it ran in place of the checks

	Introduction *verdict.Introduction `json:"introduction,omitempty"`

	Project   string    `json:"project,omitempty"` // the folder whose settings apply
	Paused    bool      `json:"paused,omitempty"`  // all that is left waits for approval
	ResumedAt time.Time `json:"resumedAt,omitzero"`
	SetAside  bool      `json:"setAside,omitempty"` // its outputs are kept for the jobs still to come
}

// Ended reports whether the run has its verdict.
func (r Run) Ended() bool { return !r.EndedAt.IsZero() }

// isHead reports whether the run's tree is where its ref stood when it began.
func (r Run) isHead() bool { return r.Trial == "" && r.RetryOf == "" && (r.Ref != "" || r.OfCheckout) }

// Snapshot returns the tree that the run tests.
func (r Run) Snapshot() git.Snapshot {
	return git.Snapshot{Commit: r.Commit, Tree: r.Tree, View: r.View, Ref: r.Ref}
}

var intentPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:task|goal):\s*([\w.-]{1,64})`)
})

// Intent returns the id after "task:" or "goal:" in the subject of the run's commit.
func (r Run) Intent() string {
	if !strings.Contains(r.Commit.Subject, ":") {
		return ""
	}
	if match := intentPattern().FindStringSubmatch(r.Commit.Subject); match != nil {
		return match[1]
	}
	return ""
}

const runColumns = "runs.id, runs.repo_id, repo_name, ref, tree, event_id, owner, trial, verification, runs.detail, runs.created_at, runs.ended_at"

func (r *Run) fields() []any {
	return []any{&r.ID, &r.RepoID, &r.RepoName, &r.Ref, &r.Tree, &r.EventID, &r.Owner, &r.Trial, &r.Verification, document{&r.RunDetail}, micros{&r.CreatedAt}, micros{&r.EndedAt}}
}

// InsertRun stores a run with all its jobs. work is what carrying it out takes,
// and is dropped when it ends.
func (t Tx) InsertRun(ctx context.Context, run Run, jobs []Job, work any) error {
	err := t.exec(ctx, `INSERT INTO runs (id, repo_id, repo_name, ref, tree, event_id, owner, trial,
		verification, detail, created_at, ended_at, commit_id, work, is_head)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		append(run.fields(), run.Commit.ID, document{work}, map[bool]int{true: 1}[run.isHead()])...)
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = t.insertJob(ctx, run, jobs[i])
	}
	return err
}

// EndRun stores a run's verdict, unless it has one.
func (t Tx) EndRun(ctx context.Context, run Run) error {
	return t.exec(ctx, `UPDATE runs SET verification = $2, detail = $3, ended_at = $4, work = 'null'
		WHERE id = $1 AND ended_at = 0`, run.ID, run.Verification, document{run.RunDetail}, at(run.EndedAt))
}

// AssignEvent makes a run the answer to an event, unless it answers another.
func (t Tx) AssignEvent(ctx context.Context, runID, eventID string) (bool, error) {
	return t.changes(ctx, `UPDATE runs SET event_id = $2 WHERE id = $1 AND event_id = ''`, runID, eventID)
}

// UpdateRun stores the progress of a run that has not ended.
func (t Tx) UpdateRun(ctx context.Context, run Run) error {
	return t.exec(ctx, `UPDATE runs SET owner = $2, detail = $3 WHERE id = $1 AND ended_at = 0`,
		run.ID, run.Owner, document{run.RunDetail})
}

// Touch writes to a run without changing it, to learn whether writing works.
func (t Tx) Touch(ctx context.Context, id string) error {
	return t.exec(ctx, `UPDATE runs SET work = work || ' ' WHERE id = $1`, id)
}

// Work reads what InsertRun stored into work.
func (q Queries) Work(ctx context.Context, id string, work any) error {
	return q.selectInto(ctx, []any{document{work}}, `SELECT work FROM runs WHERE id = $1`, id)
}

// HasRuns reports whether a repository has been checked, apart from the trials of fixes.
func (q Queries) HasRuns(ctx context.Context, repoID string) (has bool, err error) {
	const query = `SELECT EXISTS (SELECT 1 FROM runs WHERE repo_id = $1 AND trial = '')`
	err = q.selectInto(ctx, []any{&has}, query, repoID)
	return has, err
}

// Run returns one run.
func (q Queries) Run(ctx context.Context, id string) (Run, error) {
	runs, err := selectAll(ctx, q, (*Run).fields, `SELECT `+runColumns+` FROM runs WHERE id = $1`, id)
	return only(runs, err, "run", id)
}

// RunFilter chooses runs. Empty fields match all.
type RunFilter struct {
	RepoID, RepoName, Ref, Tree, EventID string
	Verification                         verdict.Verification // of an ended run
	Unfinished                           bool
	ByEvents                             bool // only those that an event started, and not their retries
	Since                                time.Time
	WithTrials                           bool
	Before                               time.Time
	BeforeID                             string // settles which rows made at Before itself come after it
	Limit                                int
}

// Runs returns the newest runs first.
func (q Queries) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	query, args := filter.query()
	return selectAll(ctx, q, (*Run).fields, query, args...)
}

func (f RunFilter) query() (string, []any) {
	where := f.conditions()
	return `SELECT ` + runColumns + ` FROM runs` + f.page(where, "runs"), where.args
}

// page completes a query for the table's newest rows.
func (f RunFilter) page(where *conditions, table string) string {
	created, id := table+".created_at", table+".id"
	if !f.Before.IsZero() {
		where.add(created+" <= ? AND ("+created+" < ? OR "+id+" < ?)", at(f.Before), at(f.Before), f.BeforeID)
	}
	query := where.String() + " ORDER BY " + created + " DESC, " + id + " DESC"
	if f.Limit > 0 {
		query += limit(f.Limit) + " + 0" // if SQLite sees a small number, it sorts the whole table
	}
	return query
}

func (f RunFilter) conditions() *conditions {
	where := &conditions{}
	where.equal("runs.repo_id", f.RepoID)
	where.equal("repo_name", f.RepoName)
	if f.Ref == "" || strings.HasPrefix(f.Ref, "refs/") {
		where.equal("ref", f.Ref)
	} else {
		where.in("ref", []string{"refs/heads/" + f.Ref, "refs/tags/" + f.Ref})
	}
	if f.Verification != "" {
		where.add("verification = ? AND runs.ended_at <> 0", f.Verification)
	}
	where.equal("tree", f.Tree)
	if f.EventID != "" {
		where.add("event_id = ? AND event_id <> ''", f.EventID) // the second half admits the partial index
	}
	if !f.WithTrials {
		where.add("trial || '' = ''") // as most are, the index that gives the order serves best
	}
	if f.ByEvents {
		// The || keeps out the index of events: the one that gives the order serves best.
		where.add(`event_id || '' <> '' AND runs.detail NOT LIKE '%"retryOf":%'`)
	}
	if !f.Since.IsZero() {
		where.add("runs.created_at >= ?", at(f.Since))
	}
	if f.Unfinished {
		where.add("runs.ended_at = 0")
	}
	return where
}

// Target is a run, or one job of it.
type Target struct{ RunID, JobID string }

// Resolve finds the run or job whose id starts with prefix.
func (q Queries) Resolve(ctx context.Context, prefix string) (Target, error) {
	if len(prefix) < minPrefix || strings.Trim(strings.ToLower(prefix), "0123456789abcdef-") != "" {
		return only[Target](nil, nil, "job or run", prefix)
	}
	first := strings.ToLower(prefix)
	targets, err := selectAll(ctx, q, func(t *Target) []any { return []any{&t.RunID, &t.JobID} },
		`SELECT id, '' FROM runs WHERE id BETWEEN $1 AND $2 UNION ALL SELECT run_id, id FROM jobs WHERE id BETWEEN $1 AND $2 LIMIT 2`, first, first+"g")
	if len(targets) > 1 {
		return Target{}, fault.New(fault.Usage, "several ids start with %q; give more of it", prefix)
	}
	return only(targets, err, "job or run", prefix)
}

func only[T any](records []T, err error, what, id string) (none T, _ error) {
	if err != nil {
		return none, err
	}
	if len(records) == 0 {
		return none, fault.New(fault.NotFound, "there is no %s %.80q; `actiond list` shows the recent ones", what, id)
	}
	return records[0], nil
}

// Load reads a run with all its jobs, or with the target's one.
func (q Queries) Load(ctx context.Context, target Target) (Run, []Job, error) {
	// The run comes first: if it has ended, the jobs read after it are final.
	run, err := q.Run(ctx, target.RunID)
	if err != nil {
		return run, nil, err
	}
	if target.JobID != "" {
		job, err := q.Job(ctx, target.JobID)
		return run, []Job{job}, err
	}
	jobs, err := q.JobsOf(ctx, run.ID)
	return run, jobs, err
}

// Find is Load for an id, or the start of one.
func (q Queries) Find(ctx context.Context, id string) (target Target, run Run, jobs []Job, err error) {
	if target, err = q.Resolve(ctx, id); err == nil {
		run, jobs, err = q.Load(ctx, target)
	}
	return target, run, jobs, err
}

// KeepEvent stores the event that asked for a run. It may be large, so no list reads it.
func (t Tx) KeepEvent(ctx context.Context, runID string, event json.RawMessage) error {
	return t.exec(ctx, `UPDATE runs SET event = $2 WHERE id = $1`, runID, string(event))
}

// Event returns what KeepEvent stored, or nothing.
func (q Queries) Event(ctx context.Context, runID string) (json.RawMessage, error) {
	events, err := selectAll(ctx, q, column[string], `SELECT event FROM runs WHERE id = $1`, runID)
	event, err := only(events, err, "run", runID)
	return json.RawMessage(event), err
}
