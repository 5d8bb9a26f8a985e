package actions

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/github"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Recorder enters a job's findings in the ledger, and returns them with their history.
type Recorder func(context.Context, finding.Sighted) (finding.Explanation, error)

// Caller is who asks, and from where.
type Caller struct {
	Dir      string
	Env      []string
	Settings config.Config
	Record   Recorder // nil keeps the ledger out of it
}

// Question is a Request as a person or an agent puts it.
type Question struct {
	Request
	Repo string // empty means a remote of the caller's folder, and its branch
	URL  string // of a run or a job, in place of Repo and the ids
}

// Answer is a diagnosis whose JSON always has the run: 0 and "" when none failed.
type Answer struct {
	finding.Diagnosis
	RunID  int64  `json:"runId"`
	RunURL string `json:"runUrl"`
}

// Diagnose finds the run that the question means, explains it and records its failures.
func (c Caller) Diagnose(ctx context.Context, question Question) (Answer, error) {
	repo, request, err := c.resolve(ctx, question)
	if err != nil {
		return Answer{}, err
	}
	client, err := c.Client(repo)
	if err != nil {
		return Answer{}, err
	}
	defer client.Close()
	return c.diagnose(ctx, client, request)
}

func (c Caller) diagnose(ctx context.Context, client *github.Client, request Request) (Answer, error) {
	request.MaxLines = cmp.Or(request.MaxLines, c.Settings.MaxLogLines)
	d, err := Diagnose(ctx, client, request)
	if err == nil && c.Record != nil && c.Settings.LedgerEnabled {
		Remember(ctx, &d, c.Record)
	}
	return Answer{Diagnosis: d, RunID: d.RunID, RunURL: d.RunURL}, err
}

// Client returns a client with the caller's credentials.
func (c Caller) Client(repo github.Repo) (*github.Client, error) {
	return github.NewClient(repo, github.Settings{Env: c.Env, GHBin: c.Settings.GHBin})
}

func (c Caller) resolve(ctx context.Context, question Question) (github.Repo, Request, error) {
	request := question.Request
	namesRun := request.RunID != 0 || question.URL != ""
	switch {
	case request.RunID < 0:
		return github.Repo{}, request, fault.New(fault.Usage, "%d is not the id of a run", request.RunID)
	case namesRun && request.Branch+request.Workflow != "":
		return github.Repo{}, request, fault.New(fault.Usage, "a branch or a workflow narrows the search for a run: leave them out when you name one")
	case question.URL != "" && (question.Repo != "" || request.RunID != 0):
		return github.Repo{}, request, fault.New(fault.Usage, "the address already names the repository and the run: leave out --repo and --run")
	case question.URL != "":
		page, err := github.ParseRunURL(question.URL)
		request.RunID, request.Attempt, request.JobID = page.RunID, page.Attempt, page.JobID
		return page.Repo, request, err
	}
	repo, branch, err := github.Locate(ctx, question.Repo, c.Dir, c.Env)
	if !namesRun && request.Branch == "" && branch != "" {
		request.Branch = branch
		request.Head, _ = c.commitID(ctx, "HEAD") // a new repository has none
	}
	return repo, request, err
}

func (c Caller) commitID(ctx context.Context, rev string) (string, error) {
	runner, err := git.NewRunner(environ.Parse(c.Env), c.Dir)
	if err != nil {
		return "", err
	}
	id, err := runner.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil {
		return "", fault.New(fault.Usage, "%q is not a commit in %s: name one there, or give its full id", rev, c.Dir)
	}
	return id, nil
}

// Remember adds the ledger's history to the diagnosis of a run. However often
// an attempt of a run is diagnosed, its failures count once.
func Remember(ctx context.Context, d *finding.Diagnosis, record Recorder) {
	source := fmt.Sprintf("github:%s/%d/%d", strings.ToLower(d.Repo), d.RunID, d.RunAttempt)
	for i, job := range d.Jobs {
		if len(job.Signatures) == 0 {
			continue
		}
		recorded, err := record(ctx, finding.Sighted{Job: job, Sighting: finding.Sighting{Source: source, Repo: d.Repo, Check: job.Name, Place: d.RunURL}})
		if err != nil {
			d.Notes = append(d.Notes, "not recorded in the ledger: "+err.Error())
			break
		}
		d.Jobs[i] = recorded
	}
	d.Markdown = d.Card(CardBytes)
}

// CommitAnswer is GitHub's verdict on a commit, with the diagnosis of a failure.
type CommitAnswer struct {
	Judgement
	Repo             string  `json:"repo"`
	Commit           string  `json:"commit"`
	Diagnosis        *Answer `json:"diagnosis,omitempty"`
	DiagnosisError   string  `json:"diagnosisError,omitempty"`
	RepositoryWrites bool    `json:"repositoryWrites"`
}

// AwaitCommit waits for the verdict on rev. Of the options it takes the workflow, the interval and the timeout.
func (c Caller) AwaitCommit(ctx context.Context, namedRepo, rev string, options WatchOptions) (answer CommitAnswer, err error) {
	if options, err = options.WithDefaults(c.Settings).checked(); err != nil {
		return answer, err
	}
	repo, _, err := github.Locate(ctx, namedRepo, c.Dir, c.Env)
	if err != nil {
		return answer, err
	}
	commit := Commit{SHA: rev}
	if !git.IsObjectID(rev) {
		if commit.SHA, err = c.commitID(ctx, rev); err != nil {
			return answer, err
		}
	}
	client, err := c.Client(repo)
	if err != nil {
		return answer, err
	}
	defer client.Close()
	if options.Workflow != "" {
		if commit.WorkflowID, err = client.WorkflowID(ctx, options.Workflow); err != nil {
			return answer, err
		}
	}
	answer = CommitAnswer{Repo: repo.String(), Commit: commit.SHA}
	answer.Judgement, err = AwaitCommit(ctx, client, commit, options.interval(), options.timeout())
	if err != nil || answer.Verification != verdict.Fail {
		return answer, err
	}
	failed := Request{RunID: answer.Decisive.ID, Attempt: answer.Decisive.Attempt}
	if diagnosis, err := c.diagnose(ctx, client, failed); err != nil {
		answer.DiagnosisError = err.Error()
	} else {
		answer.Diagnosis = &diagnosis
	}
	return answer, nil
}
