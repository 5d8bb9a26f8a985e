package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v93/github"
)

// GitHub's limits, in characters.
const (
	MaxTitle = 256
	MaxBody  = 65536
)

// Writer changes one repository. It is a type of its own so that code which is
// given a Client cannot. No write is sent twice: after an error, look before trying again.
type Writer struct {
	*Client
	writes *gogithub.Client
}

// NewWriter checks the settings. It is meant to live long, so its reads remember their replies.
func NewWriter(repo Repo, settings Settings) (*Writer, error) {
	client, err := NewClient(repo, settings)
	if err != nil {
		return nil, err
	}
	client.memory = &memory{}
	writes, err := client.newAPI(writeOnly{client}, gogithub.WithRateLimitRedirectionalEndpoints())
	return &Writer{client, writes}, err
}

// writeOnly refuses the GET that Go makes of a redirected POST, which would pass for a success.
type writeOnly struct{ client *Client }

func (t writeOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		return nil, &Error{Kind: NotFound, Cause: t.client.repo.String() + " has moved", Remedy: "configure its new name"}
	}
	return t.client.authorized(r)
}

func (w *Writer) write(ctx context.Context, what, method, path string, body, result any) error {
	request, err := w.writes.NewRequest(ctx, method, "repos/"+w.repo.String()+path, body)
	if err == nil {
		_, err = w.writes.Do(request, result)
	}
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := w.explain(err)
	if refusal, ok := errors.AsType[*gogithub.ErrorResponse](err); ok && failure.Kind != RateLimited && failure.Kind != BadCredentials &&
		refusal.Response.StatusCode < http.StatusInternalServerError {
		said := refusal.Message
		for _, detail := range refusal.Errors {
			said += "; " + detail.Message
		}
		return &Error{Kind: Refused, Cause: fmt.Sprintf("GitHub refused to %s (%s)", what, quote(said)),
			Remedy: "check that the repository allows it, and that " + w.credentials.source + " may write Actions, Contents, Issues and Pull requests"}
	}
	return failure
}

// Remote returns the repository's git address, and the token that git needs there.
func (w *Writer) Remote(ctx context.Context) (address, token string, err error) {
	token, err = w.credentials.get(ctx)
	return w.site.api.Scheme + "://" + w.site.host + "/" + w.repo.String() + ".git", token, err
}

// RerunFailedJobs tests the run's old commit again.
func (w *Writer) RerunFailedJobs(ctx context.Context, runID int64) error {
	return w.write(ctx, "re-run the failed jobs", http.MethodPost, fmt.Sprintf("/actions/runs/%d/rerun-failed-jobs", runID), nil, nil)
}

// Dispatch starts a workflow on a branch's head, with the defaults of its inputs.
func (w *Writer) Dispatch(ctx context.Context, workflowID int64, branch string) error {
	return w.write(ctx, "start the workflow", http.MethodPost, fmt.Sprintf("/actions/workflows/%d/dispatches", workflowID), fields{"ref": "refs/heads/" + branch}, nil)
}

type fields map[string]string

// Pull is a pull request.
type Pull struct {
	Number         int
	URL, Head      string
	Merged, Closed bool
	Base           string // the branch
	Merge          string // while it is open, the commit that its runs test; empty if it has conflicts
}

func pullOf(p *gogithub.PullRequest) Pull {
	return Pull{p.GetNumber(), p.GetHTMLURL(), p.GetHead().GetSHA(), p.MergedAt != nil, p.GetState() == "closed",
		p.GetBase().GetRef(), p.GetMergeCommitSHA()}
}

// PullFrom returns the latest pull request, open or not, from a branch of this repository. Without one its number is 0.
func (c *Client) PullFrom(ctx context.Context, branch string) (Pull, error) {
	var pulls []*gogithub.PullRequest
	_, err := c.get(ctx, "/pulls", url.Values{"head": {c.repo.Owner + ":" + branch}, "state": {"all"}}, "", &pulls)
	if len(pulls) == 0 {
		return Pull{}, err
	}
	return pullOf(pulls[0]), err
}

// OpenPull proposes to merge the branch head into the branch base.
func (w *Writer) OpenPull(ctx context.Context, head, base, title, body string) (Pull, error) {
	var pull gogithub.PullRequest
	err := w.write(ctx, "open a pull request", http.MethodPost, "/pulls", fields{"head": head, "base": base, "title": title, "body": body}, &pull)
	return pullOf(&pull), err
}

// ClosePull closes a pull request without merging it.
func (w *Writer) ClosePull(ctx context.Context, number int) error {
	return w.write(ctx, "close a pull request", http.MethodPatch, fmt.Sprint("/pulls/", number), fields{"state": "closed"}, nil)
}

// Issue is an issue.
type Issue struct {
	Number           int
	URL, Title, Body string
}

func issueOf(i *gogithub.Issue) Issue {
	return Issue{i.GetNumber(), i.GetHTMLURL(), i.GetTitle(), i.GetBody()}
}

// FindIssue searches the newest 3,000 issues that have changed since a time or,
// given the zero time, that are open. Without a match the number is 0.
func (c *Client) FindIssue(ctx context.Context, since time.Time, matches func(Issue) bool) (Issue, error) {
	query := url.Values{}
	if !since.IsZero() {
		query = url.Values{"state": {"all"}, "since": {since.UTC().Format(time.RFC3339)}}
	}
	found, err := search(ctx, c, "/issues", query, func(i *gogithub.Issue) bool { return !i.IsPullRequest() && matches(issueOf(i)) })
	return issueOf(found), err
}

// HasComment reports whether one of an issue's comments starts with prefix.
func (c *Client) HasComment(ctx context.Context, issue int, prefix string) (bool, error) {
	found, err := search(ctx, c, fmt.Sprintf("/issues/%d/comments", issue), url.Values{}, func(comment *gogithub.IssueComment) bool {
		return strings.HasPrefix(comment.GetBody(), prefix)
	})
	return found != nil, err
}

func search[Item any](ctx context.Context, c *Client, path string, query url.Values, matches func(*Item) bool) (*Item, error) {
	for number, more := 1, true; more && number <= maxPages; number++ {
		maps.Copy(query, pageQuery(number, pageSize))
		var page []*Item
		reply, err := c.get(ctx, path, query, "", &page)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(page, matches); i >= 0 {
			return page[i], nil
		}
		more = reply.More
	}
	return nil, nil
}

// OpenIssue opens an issue.
func (w *Writer) OpenIssue(ctx context.Context, title, body string) (Issue, error) {
	var issue gogithub.Issue
	err := w.write(ctx, "open an issue", http.MethodPost, "/issues", fields{"title": title, "body": body}, &issue)
	return issueOf(&issue), err
}

// Comment adds to an issue.
func (w *Writer) Comment(ctx context.Context, issue int, body string) error {
	return w.write(ctx, "comment on an issue", http.MethodPost, fmt.Sprintf("/issues/%d/comments", issue), fields{"body": body}, nil)
}
