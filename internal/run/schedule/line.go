package schedule

import (
	"cmp"
	"slices"
)

// Priority says how soon a run is wanted.
type Priority int

// The priorities.
const (
	Background Priority = iota - 1 // it may never be asked for
	Queued                         // its verdict will be read later, as that of a push is
	Awaited                        // a person or an agent waits for it now
)

// maxOvertakes is how often later claims may go before a claim, so that no priority starves.
const maxOvertakes = 64

// Claim is a wish for one place.
type Claim struct {
	Repo     string
	Priority Priority // it may change while the claim waits

	overtaken int
}

// Line shares a number of places, such as the machine's job slots. The most wanted claim goes first. Among
// equals, that of the repository with the fewest places does, then that of the one served longest ago.
type Line struct {
	Size int // after it has shrunk, the holders keep their places

	waiting []*Claim // the oldest first
	holders []*Claim
	served  []string // repositories with a claim, the latest last
}

// Join puts a claim in the line.
func (l *Line) Join(claim *Claim) { l.waiting = append(l.waiting, claim) }

// Leave takes a claim out of the line, or frees its place.
func (l *Line) Leave(claim *Claim) {
	isIt := func(other *Claim) bool { return other == claim }
	l.waiting, l.holders = slices.DeleteFunc(l.waiting, isIt), slices.DeleteFunc(l.holders, isIt)
	sameRepo := func(other *Claim) bool { return other.Repo == claim.Repo }
	if !slices.ContainsFunc(l.waiting, sameRepo) && !slices.ContainsFunc(l.holders, sameRepo) {
		l.forget(claim.Repo)
	}
}

func (l *Line) forget(repo string) {
	l.served = slices.DeleteFunc(l.served, func(other string) bool { return other == repo })
}

// IsEmpty reports whether no claim waits or holds a place.
func (l *Line) IsEmpty() bool { return len(l.waiting)+len(l.holders) == 0 }

// Admit gives out the free places, and returns who got them.
func (l *Line) Admit() (admitted []*Claim) {
	for len(l.holders) < l.Size && len(l.waiting) > 0 {
		next := l.next()
		position := slices.Index(l.waiting, next)
		for _, earlier := range l.waiting[:position] {
			if earlier.Priority < next.Priority {
				earlier.overtaken++
			}
		}
		l.waiting = slices.Delete(l.waiting, position, position+1)
		l.forget(next.Repo)
		l.holders, l.served, admitted = append(l.holders, next), append(l.served, next.Repo), append(admitted, next)
	}
	return admitted
}

func (l *Line) next() *Claim {
	if oldest := l.waiting[0]; oldest.overtaken >= maxOvertakes {
		for _, other := range l.waiting {
			other.overtaken = 0 // or a whole backlog would now go before what is awaited
		}
		return oldest
	}
	held := map[string]int{}
	for _, holder := range l.holders {
		held[holder.Repo]++
	}
	return slices.MinFunc(l.waiting, func(a, b *Claim) int {
		if a.Priority != b.Priority || a.Repo == b.Repo {
			return cmp.Compare(b.Priority, a.Priority)
		}
		return cmp.Or(
			cmp.Compare(held[a.Repo], held[b.Repo]),
			cmp.Compare(slices.Index(l.served, a.Repo), slices.Index(l.served, b.Repo)))
	})
}
