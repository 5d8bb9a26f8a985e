package plan

import (
	"cmp"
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
	"actiond/internal/logs/match"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

const (
	workflowFolder = ".github/workflows/"
	// workflowTimeout is GitHub's own, for a job without timeout-minutes.
	workflowTimeout = 6 * time.Hour
	// maxCalled bounds the tree's own actions and workflows that one job uses. Further ones are not covered.
	maxCalled = 100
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
	job.Called = map[string][]byte{}
	gatherCalled(ctx, tree, job.Content, job.Called)
	job.Base, job.BaseSHA = defaultBranch(ctx, repo)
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

// gatherCalled reads the files of the tree that a workflow or action may use, and those that they do.
func gatherCalled(ctx context.Context, tree *git.Tree, content []byte, called map[string][]byte) {
	text, _ := usertext.Decode(content) // what cannot be decoded is refused when it is parsed
	for _, found := range match.AllGroups(`uses["']?: *["']?\./([^\s"',}]*)`, string(text)) {
		_, belowCheckout, _ := strings.Cut(found[1], "/")
		for _, used := range []string{found[1], belowCheckout} {
			for _, name := range []string{path.Clean(used), path.Join(used, "action.yml"),
				path.Join(used, "action.yaml")} {
				if _, isKnown := called[name]; isKnown || len(called) >= maxCalled {
					continue
				}
				if content, err := tree.Read(ctx, name, workflow.MaxFileSize); err == nil {
					called[name] = content
					gatherCalled(ctx, tree, content, called)
				}
			}
		}
	}
}

// defaultBranch returns the branch that pull requests would go to, or nothing.
func defaultBranch(ctx context.Context, repo *git.Repo) (name, commit string) {
	likely := []string{
		"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
		"refs/heads/main", "refs/heads/master",
	}
	listed, _ := repo.Read(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)"},
		likely...)...)
	for _, ref := range likely {
		for line := range strings.Lines(listed) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] == ref {
				target := cmp.Or(strings.Join(fields[2:], ""), ref)
				return strings.TrimPrefix(strings.TrimPrefix(target, "refs/remotes/origin/"), "refs/heads/"), fields[1]
			}
		}
	}
	return "", ""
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
