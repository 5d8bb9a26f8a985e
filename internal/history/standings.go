package history

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

// How many branches Standings describes.
const (
	mostFailing = 100
	mostOthers  = 48
	refsPerRepo = 8 // of the others
)

// Standings is where branches stand, each as its head does.
type Standings struct {
	Branches []Report // the last checked first
	Failing  int      // of all, also those that Branches has no room for
}

// Standings describes the failing branches, and the others that each repository has checked last.
func (r *Reader) Standings(ctx context.Context) (standings Standings, err error) {
	heads, err := r.store.Heads(ctx)
	shown := worthShowing(heads)
	for _, head := range heads {
		if head.Failing {
			standings.Failing++
		}
		if shown[head] && err == nil {
			var branch Report
			branch, err = r.standing(ctx, head)
			standings.Branches = append(standings.Branches, branch)
		}
	}
	return standings, err
}

// worthShowing gives the room for the others to each repository's first branch, then to its second, and so on.
func worthShowing(heads []store.Head) map[store.Head]bool {
	var failing []store.Head
	var byPlace [refsPerRepo][]store.Head
	places := map[string]int{}
	for _, head := range heads {
		if place := places[head.RepoID]; head.Failing {
			failing = append(failing, head)
		} else if place < refsPerRepo {
			byPlace[place], places[head.RepoID] = append(byPlace[place], head), place+1
		}
	}
	others, shown := slices.Concat(byPlace[:]...), map[store.Head]bool{}
	for _, head := range slices.Concat(failing[:min(len(failing), mostFailing)], others[:min(len(others), mostOthers)]) {
		shown[head] = true
	}
	return shown
}

// standing judges a head by all its runs. It has the id of the run that best explains the verdict.
func (r *Reader) standing(ctx context.Context, head store.Head) (Report, error) {
	entries, err := r.store.Standing(ctx, head)
	if len(entries) == 0 {
		reports, err := r.reports(ctx, store.RunFilter{RepoID: head.RepoID, Ref: head.Ref, Tree: head.Tree, Limit: 1})
		return append(reports, Report{})[0], err
	}
	telling := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Job.Outcome == verdict.Failed })
	if telling < 0 {
		telling = max(0, slices.IndexFunc(entries, func(e store.Entry) bool { return e.Job.Status() != verdict.StatusDone }))
	}
	merged, jobs := entries[telling].Run, make([]store.Job, len(entries))
	for i, entry := range entries {
		jobs[i], merged.Partial = entry.Job, merged.Partial && entry.Run.Partial
		if len(merged.Changed) == 0 {
			merged.Changed = entry.Run.Changed
		}
		if !entry.Run.Ended() {
			merged.EndedAt, merged.Paused = time.Time{}, entry.Run.Paused
		}
	}
	return r.report(merged, jobs), err
}
