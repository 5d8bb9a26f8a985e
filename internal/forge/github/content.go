package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	gogithub "github.com/google/go-github/v93/github"
)

// DefaultBranch returns the name of the repository's default branch.
func (c *Client) DefaultBranch(ctx context.Context) (string, error) {
	var repo gogithub.Repository
	_, err := c.get(ctx, "", nil, "", &repo)
	return repo.GetDefaultBranch(), err
}

// Branch is the state of a branch. Head is empty if there is no such branch.
type Branch struct {
	Head      string
	Protected bool
}

// Branch reads a branch.
func (c *Client) Branch(ctx context.Context, name string) (Branch, error) {
	var branch gogithub.Branch
	_, err := c.get(ctx, "/branches/"+url.PathEscape(name), nil, "", &branch)
	if err != nil || branch.GetName() != name { // GitHub redirects from a branch's former name
		return Branch{}, c.unlessAbsent(ctx, err)
	}
	return Branch{branch.GetCommit().GetSHA(), branch.GetProtected()}, nil
}

// File returns a file at a commit or, without one, on the default branch. It is
// empty if there is no such file, or it is over 1 MB.
func (c *Client) File(ctx context.Context, path, commit string) ([]byte, error) {
	query := url.Values{}
	if commit != "" {
		query.Set("ref", commit)
	}
	var file struct{ Content []byte } // base64, in which encoding/json skips line breaks
	_, err := c.get(ctx, "/contents/"+url.PathEscape(path), query, "", &file)
	return file.Content, c.unlessAbsent(ctx, err)
}

// unlessAbsent drops a 404, once the repository proves readable.
func (c *Client) unlessAbsent(ctx context.Context, err error) error {
	if KindOf(err) == NotFound {
		_, err = c.get(ctx, "", nil, "", nil)
	}
	return err
}

// RunEvent is what a workflow_run webhook says.
type RunEvent struct {
	Action string
	Repo   string // OWNER/NAME
	Run    Run
}

// ParseRunEvent reads the payload of a workflow_run webhook.
func ParseRunEvent(payload []byte) (RunEvent, error) {
	var event *gogithub.WorkflowRunEvent
	if err := json.Unmarshal(payload, &event); err != nil {
		return RunEvent{}, err
	}
	if event == nil {
		return RunEvent{}, errors.New("the payload is null")
	}
	parsed := RunEvent{event.GetAction(), event.GetRepo().GetFullName(), runOf(event.GetWorkflowRun())}
	if parsed.Action == "completed" {
		parsed.Run.Status = parsed.Action
	}
	return parsed, nil
}
