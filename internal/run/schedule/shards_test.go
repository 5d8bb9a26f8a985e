package schedule

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func suiteOf(width int, seconds ...float64) Suite {
	suite := Suite{Width: width}
	for i, duration := range seconds {
		suite.Units = append(suite.Units, Unit{fmt.Sprint(i), time.Duration(duration * float64(time.Second))})
	}
	return suite
}

func TestASuiteIsDividedOnlyWhereThatGains(t *testing.T) {
	for name, c := range map[string]struct {
		suite Suite
		delay time.Duration
		want  string
	}{
		"by durations":                 {suiteOf(1, 30, 10, 10, 10), 0, "[[1 2 3]]"},
		"over all helpers":             {suiteOf(1, 10, 10, 10, 10), 0, "[[1] [2] [3]]"},
		"a small one":                  {suiteOf(1, 1, 1, 1), 0, "[]"},
		"one that its runner spreads":  {suiteOf(8, 10, 10, 10, 10), 0, "[]"},
		"one unit takes all the time":  {suiteOf(2, 60, 5, 5, 5), 0, "[]"},
		"helpers that would come late": {suiteOf(1, 10, 10, 10), time.Minute, "[]"},
		"one that has never run":       {suiteOf(1, 0, 0, 0), 0, "[]"},
	} {
		if got := fmt.Sprint(c.suite.Shard(3, c.delay)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoUnitIsInTwoSharesAndOneIsAlwaysLeft(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		suite := suiteOf(rapid.IntRange(0, 8).Draw(t, "width"), rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 60).Draw(t, "seconds")...)
		helpers, delay := rapid.IntRange(0, 40).Draw(t, "helpers"), time.Duration(rapid.IntRange(0, 20).Draw(t, "delay"))*time.Second
		for _, shares := range [][][]string{suite.Shard(helpers, delay), suite.Spread(helpers)} {
			handed := slices.Sorted(slices.Values(slices.Concat(shares...)))
			count := len(handed)
			if count >= len(suite.Units) || len(slices.Compact(handed)) != count || len(shares) > min(helpers, MostHelpers) {
				t.Fatalf("%d units for %d helpers gave %v", len(suite.Units), helpers, shares)
			}
		}
	})
}
