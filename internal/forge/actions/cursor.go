package actions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"actiond/internal/forge/github"
)

const (
	// GitHub lists at most 1,000 runs for a filter.
	maxPages = 10
	// maxSeen bounds a cursor that polls for years.
	maxSeen = 2000
)

// Cursor remembers which failures are old. GitHub orders runs by creation, and
// cannot list what changed: a slow run ends below newer ones, and a re-run keeps
// its old place. So the cursor reads three lists, and follows unfinished runs by id.
type Cursor struct {
	Since      time.Time        `json:"since,omitzero"` // the baseline, by GitHub's clock
	WorkflowID int64            `json:"workflowId,omitempty"`
	Newest     int64            `json:"newest"`
	Lists      map[string]List  `json:"lists"`      // by status
	Unfinished map[int64]string `json:"unfinished"` // run to ETag
	Seen       map[int64]int    `json:"seen"`       // run to its last attempt that ended badly
	Forgotten  int64            `json:"forgotten"`  // the newest run that has left Seen
}

// List is the first page of one list of runs, as last read.
type List struct {
	ETag       string  `json:"etag"`
	Unfinished []int64 `json:"unfinished,omitempty"`
}

// Advance returns a new cursor and the runs that have newly failed, oldest first.
func (c Cursor) Advance(ctx context.Context, client *github.Client, options WatchOptions, now time.Time) (next Cursor, failed []github.Run, err error) {
	next = c
	next.Lists, next.Unfinished, next.Seen = cloned(c.Lists), cloned(c.Unfinished), cloned(c.Seen)
	if options.Workflow != "" && c.WorkflowID == 0 {
		if next.WorkflowID, err = client.WorkflowID(ctx, options.Workflow); err != nil {
			return c, nil, err
		}
	}
	runs, err := next.read(ctx, client, options.Branch, now)
	if err != nil {
		return c, nil, err
	}
	slices.SortStableFunc(runs, func(a, b github.Run) int { return cmp.Or(cmp.Compare(a.ID, b.ID), a.Attempt-b.Attempt) })
	for _, run := range runs {
		etag, followed := next.Unfinished[run.ID]
		if !run.Done() {
			next.Unfinished[run.ID] = etag
			continue
		}
		delete(next.Unfinished, run.ID)
		if !run.Failed() && run.Conclusion != github.Cancelled || next.Seen[run.ID] >= run.Attempt {
			continue
		}
		next.Seen[run.ID] = run.Attempt
		// An old red run can move up into a list when another leaves it.
		if old := c.Since.IsZero() || run.ID <= c.Forgotten || run.ID <= c.Newest && run.UpdatedAt.Before(c.Since); old && !followed {
			continue
		}
		isFailure := run.Failed()
		if !isFailure {
			if isFailure, err = hasFailedJob(ctx, client, run); err != nil {
				return c, nil, err
			}
		}
		if isFailure {
			failed = append(failed, run)
		}
	}
	next.forget()
	return next, failed, nil
}

func (c *Cursor) forget() {
	ids := slices.Sorted(maps.Keys(c.Seen))
	for _, id := range ids[:max(0, len(ids)-maxSeen)] {
		delete(c.Seen, id)
		c.Forgotten = max(c.Forgotten, id)
	}
}

// read returns the runs of every list that changed, and the unfinished runs that no list shows.
func (c *Cursor) read(ctx context.Context, client *github.Client, branch string, now time.Time) ([]github.Run, error) {
	var runs []github.Run
	listed := map[int64]bool{}
	newest := c.Newest
	isBaseline := c.Since.IsZero()
	for _, status := range []string{"", "in_progress", github.Failure} {
		query := github.RunQuery{WorkflowID: c.WorkflowID, Branch: branch, Status: status, ETag: c.Lists[status].ETag, Page: 1}
		page, reply, err := client.Runs(ctx, query)
		if err != nil {
			return nil, err
		}
		c.Since = cmp.Or(c.Since, reply.Time, now)
		if !reply.Unchanged {
			list := List{ETag: reply.ETag}
			for _, run := range page {
				if c.Newest = max(c.Newest, run.ID); !run.Done() {
					list.Unfinished = append(list.Unfinished, run.ID)
				}
			}
			c.Lists[status] = list
		}
		for _, id := range c.Lists[status].Unfinished {
			listed[id] = true
		}
		runs = append(runs, page...)
		// More than a page of runs may have started since the last poll.
		for query.ETag = ""; !isBaseline && reply.More && len(page) > 0 && page[len(page)-1].ID > newest && query.Page < maxPages; {
			query.Page++
			if page, reply, err = client.Runs(ctx, query); err != nil {
				return nil, err
			}
			runs = append(runs, page...)
		}
	}
	for _, run := range runs {
		listed[run.ID] = true
	}

	for id, etag := range c.Unfinished {
		if listed[id] {
			continue
		}
		switch run, reply, err := client.Run(ctx, id, 0, etag); {
		case github.KindOf(err) == github.NotFound:
			delete(c.Unfinished, id)
		case err != nil:
			return nil, err
		case !reply.Unchanged:
			c.Unfinished[id], runs = reply.ETag, append(runs, run)
		}
	}
	return runs, nil
}

func cloned[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}
