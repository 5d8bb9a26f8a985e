package evidence

import (
	"slices"
	"strconv"
	"testing"
)

// zeros is a world in which every path is missing.
type zeros struct{}

func (zeros) value(string, Aspect) uint64 { return 0 }

func TestTheFirstBrokenFactIsFoundAmongMany(t *testing.T) {
	facts := make([]Fact, 20_000)
	for i := range facts {
		facts[i].Path = strconv.Itoa(i)
	}
	if fact, found := Broken(facts, zeros{}); found {
		t.Errorf("got %v", fact)
	}
	for _, at := range []int{len(facts) - 1, len(facts) / 2, 0} {
		facts[at].Value = 1
		if fact, _ := Broken(facts, zeros{}); fact != facts[at] {
			t.Errorf("got %v, want %v", fact, facts[at])
		}
	}
}

func TestALostFactNeverHolds(t *testing.T) {
	if _, found := Broken([]Fact{Lost}, zeros{}); !found {
		t.Error("it holds")
	}
}

func TestSortingKeepsFactsThatContradictEachOther(t *testing.T) {
	want := []Fact{{"z", Content, 1}, {"z", Content, 2}, {headFact, Content, 1}, {"/a", Presence, 0}}
	if got := Sorted([]Fact{want[3], want[1], want[2], want[0], want[1]}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAPlaceCoversWhatIsBelowItAndNoNamesake(t *testing.T) {
	for path, want := range map[string]bool{"/a": true, "/a/b": true, "/ab": false, "/t-1/b": true, "/t": false} {
		if IsAmong(path, []string{"/a", "/t-*"}) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}
