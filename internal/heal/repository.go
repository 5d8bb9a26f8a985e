package heal

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/store"
)

// repository is one configured repository.
type repository struct {
	*Healer
	setup  *Setup
	name   string
	github *github.Writer
	mirror *mirror

	inbox     inbox
	polled    chan struct{} // closed after the first poll
	problem   atomic.Pointer[string]
	reporting sync.Mutex // held between looking for an issue and opening it
}

func (h *Healer) openRepository(s *Setup, name github.Repo, ghBin string) (*repository, error) {
	writer, err := github.NewWriter(name, github.Settings{Env: s.env.List(), GHBin: ghBin})
	if err != nil {
		return nil, err
	}
	mirror, err := newMirror(h.home.Path("mirrors", strings.ToLower(name.Host), mirrorName(name.String())), s.env, writer)
	r := &repository{
		Healer: h, setup: s, name: name.String(), github: writer, mirror: mirror,
		inbox: inbox{news: make(chan struct{}, 1)}, polled: make(chan struct{}),
	}
	r.problem.Store(new(r.name + ": GitHub has not answered yet"))
	return r, err
}

// watch handles events as they are stored, and polls at each tick. It alone starts the repository's chains.
func (r *repository) watch(ctx context.Context) {
	defer r.github.Close()
	ticker := time.NewTicker(duration(r.setup.SchedulerTickS))
	defer ticker.Stop()
	err := r.tick(ctx)
	r.note(err)
	close(r.polled)
	for {
		if failure, known := errors.AsType[*github.Error](err); known && failure.Kind == github.RateLimited {
			_ = github.Pause(ctx, time.Until(failure.RetryAt)) // the select sees the same end
		}
		select {
		case <-ctx.Done():
			return
		case <-r.inbox.news:
			if err = r.drain(ctx); err == nil {
				continue // which says nothing on whether polling works
			}
		case <-ticker.C:
			err = r.tick(ctx)
		}
		if ctx.Err() == nil {
			r.note(err)
		}
	}
}

// note keeps the latest trouble for Health, and logs it when it is new.
func (r *repository) note(err error) {
	if err == nil {
		r.problem.Store(nil)
		return
	}
	problem := r.name + ": " + r.setup.mask(err.Error())
	if before := r.problem.Swap(&problem); before == nil || *before != problem {
		r.log.Warn("healing: " + problem)
	}
}

func (r *repository) tick(ctx context.Context) error {
	active, err := r.outlines(ctx, store.ChainFilter{Repo: r.name, Active: true})
	for _, c := range active {
		err = errors.Join(err, r.remind(ctx, c))
	}
	if err == nil {
		err = r.poll(ctx)
	}
	if err != nil {
		return err
	}
	err = r.drain(ctx)
	for _, c := range active {
		if _, failure := r.refresh(ctx, c); github.KindOf(failure) == github.RateLimited {
			return failure
		} else if err == nil {
			err = failure
		}
	}
	return err
}

// poll stores the runs that have newly failed, together with the cursor that has passed them.
func (r *repository) poll(ctx context.Context) error {
	var cursor actions.Cursor
	if err := r.store.PollCursor(ctx, r.name, &cursor); err != nil {
		return err
	}
	now := time.Now()
	cursor, failed, err := cursor.Advance(ctx, r.github.Client, actions.WatchOptions{}, now)
	if err != nil {
		return err
	}
	return r.store.Write(ctx, func(tx store.Tx) error {
		for _, run := range failed {
			if _, err := tx.AddRunEvent(ctx, r.name, run, now); err != nil {
				return err
			}
		}
		return tx.SavePollCursor(ctx, r.name, cursor)
	})
}
