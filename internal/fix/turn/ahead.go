package turn

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/verdict"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// Edit starts a check in the background, and returns what the check of the last edit has found.
func (s *Service) Edit(ctx context.Context, event Event) (reply Reply, _ error) {
	repo, err := s.engine.Host.Find(ctx, event.Dir, s.engine.Host.Env(event.Env))
	if err != nil {
		return reply, err
	}
	defer repo.Close()
	path := s.recordPath(event, repo.Location)
	r, err := s.update(path, func(*record) {})
	if err != nil {
		return reply, err
	}
	defer s.checkAhead(ctx, path, event)
	failures, err := s.untold(ctx, r, event)
	if err != nil || len(failures) == 0 {
		return reply, err
	}
	edited, err := s.editedSince(ctx, repo, r.AheadRun)
	if err != nil {
		return reply, err
	}
	_, err = s.update(path, func(r *record) {
		r.see(failures)
		if failures = slices.DeleteFunc(failures, func(f failure) bool { return f.isOutdatedBy(edited) }); len(failures) > 0 {
			reply.ToAgent = inPassing(failures)
		}
		for _, f := range failures {
			r.Told = note(r.Told, f.key())
		}
	})
	if err == nil && reply.ToAgent != "" {
		s.keep(event, repo.Location, Answer{Decision: Warned, RunID: r.AheadRun, Reply: reply})
	}
	return reply, err
}

// untold returns the new failures so far of the last check ahead.
func (s *Service) untold(ctx context.Context, r record, event Event) ([]failure, error) {
	if r.AheadRun == "" {
		return nil, nil
	}
	_, run, jobs, err := s.store.Find(ctx, r.AheadRun)
	isFailing := func(job verdict.Job) bool { return job.Diagnosis != nil }
	if err != nil || !slices.ContainsFunc(engine.ViewRun(run, jobs).Jobs, isFailing) {
		return nil, nil // retention may have taken it
	}
	compared, err := s.engine.Compare(ctx, run.ID, engine.Baseline{Snapshot: baseOf(r, run.Snapshot()), Env: event.Env, InPassing: true})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(failuresOf(compared), func(f failure) bool {
		return slices.Contains(r.Told, f.key()) || slices.Contains(compared.Base.Flaky, cmp.Or(f.Test, f.job.Name))
	}), nil
}

func (s *Service) editedSince(ctx context.Context, repo *git.Repo, runID string) ([]string, error) {
	run, err := s.store.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	return repo.ChangedSince(ctx, run.Snapshot())
}

// isOutdatedBy reports whether an edit may have mended the failure. One that names no file, any edit may have.
func (f failure) isOutdatedBy(edited []string) bool {
	return slices.ContainsFunc(edited, func(name string) bool {
		return f.File == "" || name == f.File || slices.Contains(f.job.Diagnosis.SuspectFiles, name)
	})
}

// checkAhead returns at once. Of the edits that come while a check is being started, only the last starts another.
func (s *Service) checkAhead(ctx context.Context, path string, event Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ahead == nil {
		return
	}
	if _, isStarting := s.pending[path]; isStarting {
		s.pending[path] = &event
		return
	}
	s.pending[path] = nil
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // which keeps the caller's limits
	unwatch := context.AfterFunc(s.ahead, cancel)
	s.working.Go(func() {
		defer cancel()
		defer unwatch()
		var base engine.Baseline
		runID := ""
		for next := &event; next != nil; next = s.takePending(path) {
			started, from, err := s.start(ctx, path, *next)
			if err != nil {
				s.log.Info("cannot check ahead of an agent", "error", err) // its stop tells the user
			} else if started != "" {
				runID, base = started, engine.Baseline{Snapshot: from, Env: next.Env, InPassing: true}
			}
		}
		if runID != "" {
			s.engine.Await(ctx, runID)
			_, _ = s.engine.Compare(ctx, runID, base) // only so that the base is on record by the stop
		}
	})
}

func (s *Service) takePending(path string) *Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.pending[path]
	if s.pending[path] = nil; next == nil {
		delete(s.pending, path)
	}
	return next
}

// start returns no id if the tool has left the tree as it was.
func (s *Service) start(ctx context.Context, path string, event Event) (runID string, base git.Snapshot, _ error) {
	location, now, err := s.engine.Host.Snapshot(ctx, event.Dir, s.engine.Host.Env(event.Env))
	if err != nil {
		return "", base, err
	}
	r, err := s.update(path, func(r *record) { r.IsAtWork = r.IsAtWork || baseOf(*r, now).Tree != now.Tree })
	if err != nil || r.AheadTree == now.Files() {
		return "", base, err
	}
	if !r.IsAtWork {
		// A first run installs the dependencies, and earns the passes that the later ones reuse.
		known, err := s.store.Runs(ctx, store.RunFilter{RepoID: location.ID(), Tree: now.Tree, Limit: 1})
		if err != nil || len(known) > 0 {
			return "", base, err
		}
	}
	request := event.request()
	request.Background = true
	run, err := s.engine.Submit(ctx, request)
	if err != nil {
		return "", base, err
	}
	_, err = s.update(path, func(r *record) { r.AheadRun, r.AheadTree = run.RunID, now.Files() })
	return run.RunID, baseOf(r, now), err
}
