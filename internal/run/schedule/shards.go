package schedule

import (
	"cmp"
	"slices"
	"time"
)

const (
	// MostHelpers is how many further slots one suite may take.
	MostHelpers = 31
	// leastGain is what a suite must save to be divided at all.
	leastGain = 3 * time.Second
	// helperCost is what each helper must save on top, to be worth its slot.
	helperCost = 100 * time.Millisecond
)

// Suite is test units that must run, as the worker that has listed them offers them to others.
type Suite struct {
	Units []Unit `json:"units"`
	Width int    `json:"width"` // how many of them its runner takes at once
}

// Unit is one of a Suite.
type Unit struct {
	Name     string        `json:"name"`
	Duration time.Duration `json:"duration"`
}

// Shard returns the shares of at most so many helpers, which start later by a delay. The rest, which is never
// nothing, is for the worker that has offered the suite. A suite that would gain little stays whole.
func (s Suite) Shard(helpers int, delay time.Duration) (shares [][]string) {
	_, whole := s.split(0, delay)
	best := whole - leastGain
	for count := 1; count <= min(helpers, MostHelpers, len(s.Units)-1); count++ {
		split, lasts := s.split(count, delay)
		if lasts += time.Duration(count) * helperCost; lasts < best {
			shares, best = split, lasts
		}
	}
	return shares
}

// Spread is Shard that takes all the helpers that it can, whatever that gains.
func (s Suite) Spread(helpers int) [][]string {
	shares, _ := s.split(min(helpers, MostHelpers), 0)
	return shares
}

// split gives each unit, the longest first, to whoever has least to do. It returns when the last would end.
func (s Suite) split(helpers int, delay time.Duration) (shares [][]string, lasts time.Duration) {
	type load struct {
		names               []string
		start, sum, longest time.Duration
	}
	width := time.Duration(max(1, s.Width))
	loads := []*load{{}}
	for range helpers {
		loads = append(loads, &load{start: delay})
	}
	units := slices.Clone(s.Units)
	slices.SortStableFunc(units, func(a, b Unit) int { return cmp.Compare(b.Duration, a.Duration) })
	for _, unit := range units {
		least := slices.MinFunc(loads, func(a, b *load) int {
			return cmp.Or(cmp.Compare(a.start*width+a.sum, b.start*width+b.sum), len(a.names)-len(b.names))
		})
		least.names, least.sum = append(least.names, unit.Name), least.sum+max(0, unit.Duration)
		least.longest = max(least.longest, unit.Duration)
		lasts = max(lasts, least.start+max(least.longest, least.sum/width))
	}
	for _, helper := range loads[1:] {
		if len(helper.names) > 0 {
			shares = append(shares, helper.names)
		}
	}
	return shares, lasts
}
