package engine

import (
	"context"
	"path/filepath"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/forge/github"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/sandbox"
)

// workflowOf returns the workflow job that a request asks for, or nil.
func (d *draft) workflowOf(ctx context.Context, request Request) (*check.Workflow, error) {
	switch {
	case request.Workflow == "" && (request.Job != "" || len(request.Matrix) > 0 || request.Event != ""):
		return nil, fault.New(fault.Usage,
			"--job, --matrix and --event choose within a workflow: name its file with --workflow")
	case request.Workflow == "":
		return nil, nil
	case len(request.Names) > 0 || request.Profile != "":
		return nil, fault.New(fault.Usage, "--workflow runs one job in place of the checks: leave out names and --profile, and choose with --job")
	}
	if _, err := sandbox.Detect(); err != nil {
		return nil, fault.New(fault.Usage, "a workflow's steps run only confined, and %v", err)
	}
	wanted := &check.Workflow{File: request.Workflow, Job: request.Job, Matrix: request.Matrix, Event: request.Event}
	typed := request.Workflow
	if !filepath.IsAbs(typed) {
		typed = filepath.Join(request.Dir, typed)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(typed)); err == nil && disk.StampOf(typed).Exists() {
		if inTree, err := filepath.Rel(d.repo.Root, filepath.Join(dir, filepath.Base(typed))); err == nil && filepath.IsLocal(inTree) {
			wanted.File = inTree
		}
	}
	if remote, _, err := github.Locate(ctx, "", request.Dir, d.env.List()); err == nil {
		wanted.Repository = remote.String()
	}
	return wanted, nil
}
