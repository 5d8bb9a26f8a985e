package history

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/run/runner"
)

// OpenArtifact opens one of the files that a job lists.
func (r *Reader) OpenArtifact(ctx context.Context, id, name string) (*os.File, error) {
	if !fs.ValidPath(name) {
		return nil, fault.New(fault.Usage, "%.200q is not the name of an artifact", name)
	}
	entry, err := r.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(entry.Job.Artifacts, name) {
		return nil, fault.New(fault.NotFound, "%s has no artifact %.200q", entry.Job.Name, name)
	}
	file, err := os.OpenInRoot(runner.ArtifactDir(r.home.Job(entry.Job.OutputID())), name)
	if err != nil {
		return nil, fault.New(fault.NotFound, "the artifact is gone: %v", err)
	}
	return file, nil
}
