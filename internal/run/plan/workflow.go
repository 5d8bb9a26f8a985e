package plan

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem"
	"actiond/internal/forge/workflow"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

const (
	workflowFolder = ".github/workflows/"
	// workflowTimeout is GitHub's own, for a job without timeout-minutes.
	workflowTimeout = 6 * time.Hour
)

// planWorkflow plans one job of a workflow and nothing else: its steps are its set-up.
func planWorkflow(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, wanted check.Workflow, caller environ.Env) (Plan, error) {
	tree, err := repo.Tree(ctx, snapshot.Tree)
	if err != nil {
		return Plan{}, err
	}
	job := check.WorkflowJob{Workflow: wanted, SHA: snapshot.Commit.ID, Ref: snapshot.Ref}
	if job.File, job.Content, err = readWorkflow(ctx, tree, job.File); err != nil {
		return Plan{}, err
	}
	chosen, err := workflow.Choose(job)
	if err != nil {
		return Plan{}, err
	}
	key := memo.Key(snapshot.Files(), job, ecosystem.Standard(caller))
	job.Hidden = ecosystem.Known().Sandbox.Credentials(caller.List(), redact.HoldsSecret)
	c := check.New(path.Base(job.File)+" / "+chosen.Name, check.Custom, "")
	c.Cache, c.Timeout, c.Workflow = false, workflowTimeout, &job
	return Plan{Limits: world.CallersLimits(ctx), Checks: []Check{{Check: c, Key: key}}}, nil
}

func readWorkflow(ctx context.Context, tree *git.Tree, name string) (file string, content []byte, err error) {
	if file = path.Clean(name); !tree.Has(file) {
		file = path.Join(workflowFolder, file)
	}
	switch content, err = tree.Read(ctx, file, workflow.MaxFileSize); {
	case errors.Is(err, git.ErrTooLarge):
		err = workflow.TooLarge(file)
	case errors.Is(err, fs.ErrNotExist):
		var known []string
		for _, candidate := range tree.Files {
			if strings.HasPrefix(candidate.Path, workflowFolder) &&
				slices.Contains([]string{".yml", ".yaml"}, path.Ext(candidate.Path)) {
				known = append(known, candidate.Path)
			}
		}
		advice := "it has none in " + workflowFolder
		if len(known) > 0 {
			advice = usertext.Suggest(name, known)
		}
		err = fault.New(fault.Usage, "the tree under test has no workflow %q; %s", name, advice)
	}
	return file, content, err
}
