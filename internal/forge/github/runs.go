package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v93/github"

	"actiond/internal/core/usertext"
)

// Conclusions of runs, jobs and steps.
const (
	Success        = "success"
	Failure        = "failure"
	Cancelled      = "cancelled"
	Skipped        = "skipped"
	Neutral        = "neutral"
	TimedOut       = "timed_out"
	StartupFailure = "startup_failure"
	ActionRequired = "action_required"
)

const (
	pageSize = 100 // GitHub's largest
	maxPages = 30  // of jobs or workflows; a matrix has at most 256 jobs
)

// Run is one attempt of a workflow run.
type Run struct {
	ID         int64     `json:"id"`
	Attempt    int       `json:"attempt"`
	WorkflowID int64     `json:"workflowId"`
	Name       string    `json:"name"`
	Path       string    `json:"path"` // of the workflow, without any @ref
	Event      string    `json:"event"`
	Branch     string    `json:"branch"` // or a tag's name, or a fork's branch
	SHA        string    `json:"sha"`
	Fork       bool      `json:"fork"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"` // empty until it is done
	URL        string    `json:"url"`
	UpdatedAt  time.Time `json:"updatedAt"`
}

// Is reports whether both are the same attempt of the same run.
func (r Run) Is(other Run) bool { return r.ID == other.ID && r.Attempt == other.Attempt }

// Done reports whether the run has ended.
func (r Run) Done() bool { return r.Status == "completed" }

// Failed reports whether the run's conclusion alone shows a failure. A cancelled
// run may have failed too: that is how a job's timeout ends it.
func (r Run) Failed() bool {
	return r.Done() && (r.Conclusion == Failure || r.Conclusion == TimedOut || r.Conclusion == StartupFailure)
}

func runOf(r *gogithub.WorkflowRun) Run {
	file, _, _ := strings.Cut(r.GetPath(), "@")
	return Run{
		ID: r.GetID(), Attempt: max(1, r.GetRunAttempt()), WorkflowID: r.GetWorkflowID(), Name: cmp.Or(r.GetName(), file), Path: file,
		Event: r.GetEvent(), Branch: r.GetHeadBranch(), SHA: r.GetHeadSHA(), Fork: r.GetHeadRepository().GetID() != r.GetRepository().GetID(),
		Status: r.GetStatus(), Conclusion: r.GetConclusion(), URL: r.GetHTMLURL(), UpdatedAt: r.GetUpdatedAt().Time,
	}
}

// RunQuery selects runs. Every field is optional.
type RunQuery struct {
	WorkflowID int64
	Branch     string
	SHA        string
	Status     string // one status or conclusion
	Page       int    // from 1
	PageSize   int
	ETag       string // of an earlier reply to the same query
}

// Runs returns one page of runs, roughly the newest created first. A re-run keeps its old place.
func (c *Client) Runs(ctx context.Context, q RunQuery) ([]Run, Reply, error) {
	query := pageQuery(max(1, q.Page), cmp.Or(q.PageSize, pageSize))
	query.Set("exclude_pull_requests", "true")
	for name, value := range map[string]string{"branch": q.Branch, "head_sha": q.SHA, "status": q.Status} {
		if value != "" {
			query.Set(name, value)
		}
	}
	address := "/actions/runs"
	if q.WorkflowID != 0 {
		address = fmt.Sprintf("/actions/workflows/%d/runs", q.WorkflowID)
	}
	var page gogithub.WorkflowRuns
	reply, err := c.get(ctx, address, query, q.ETag, &page)
	if q.WorkflowID != 0 {
		err = c.orMissing(ctx, err, fmt.Sprint("workflow ", q.WorkflowID))
	}
	return convert(page.WorkflowRuns, runOf), reply, err
}

// Run returns an attempt of a run; 0 is the latest. The ETag is optional.
func (c *Client) Run(ctx context.Context, id int64, attempt int, etag string) (Run, Reply, error) {
	address, thing := fmt.Sprint("/actions/runs/", id), fmt.Sprint("run ", id)
	if attempt > 0 {
		address, thing = fmt.Sprint(address, "/attempts/", attempt), fmt.Sprintf("attempt %d of %s", attempt, thing)
	}
	var run gogithub.WorkflowRun
	reply, err := c.get(ctx, address, nil, etag, &run)
	return runOf(&run), reply, c.orMissing(ctx, err, thing)
}

// WorkflowID finds a workflow by its file, its name or its id.
func (c *Client) WorkflowID(ctx context.Context, name string) (int64, error) {
	workflows, err := allPages(ctx, c, "/actions/workflows", func(page gogithub.Workflows) []*gogithub.Workflow { return page.Workflows })
	if err != nil {
		return 0, err
	}
	var files []string
	var named []int64
	for _, w := range workflows {
		file := path.Base(w.GetPath())
		if name == file || name == w.GetPath() || name == strconv.FormatInt(w.GetID(), 10) {
			return w.GetID(), nil
		}
		if files = append(files, file); strings.EqualFold(name, w.GetName()) {
			named = append(named, w.GetID())
		}
	}
	cause := "%s has no workflow %q"
	if len(named) == 1 {
		return named[0], nil
	} else if len(named) > 1 {
		cause = "%s has several workflows named %q"
	}
	return 0, &Error{Kind: NotFound, Cause: fmt.Sprintf(cause, c.repo, name), Remedy: quote(usertext.Suggest(name, files))}
}

func pageQuery(page, size int) url.Values {
	return url.Values{"page": {strconv.Itoa(page)}, "per_page": {strconv.Itoa(size)}}
}

func allPages[Page, Item any](ctx context.Context, c *Client, address string, items func(Page) []Item) ([]Item, error) {
	var all []Item
	for number := 1; number <= maxPages; number++ {
		var page Page
		reply, err := c.get(ctx, address, pageQuery(number, pageSize), "", &page)
		if all = append(all, items(page)...); err != nil || !reply.More {
			return all, err
		}
	}
	return nil, &Error{Kind: Unavailable, Cause: fmt.Sprintf("%s lists more than %d items", address, maxPages*pageSize), Remedy: "ask for one job by its address"}
}

func convert[From, To any](items []From, one func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}
