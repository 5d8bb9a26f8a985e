package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/run/plan"
)

// served lets claims such as "a1!" join a full line, and returns the order in which they get its
// places, each freed by its oldest holder. The letter is the repository; "!" is awaited and "?" background.
func served(size int, holding, waiting string) string {
	line, names := &Line{Size: size}, map[*Claim]string{}
	var holders []*Claim
	var order []string
	for _, group := range []string{holding, waiting} {
		for name := range strings.FieldsSeq(group) {
			claim := &Claim{Repo: name[:1], Priority: map[byte]Priority{'!': Awaited, '?': Background}[name[len(name)-1]]}
			names[claim] = name
			line.Join(claim)
		}
		holders = append(holders, line.Admit()...)
	}
	for ; len(holders) > 0; holders = holders[1:] {
		line.Leave(holders[0])
		for _, claim := range line.Admit() {
			holders, order = append(holders, claim), append(order, names[claim])
		}
	}
	return strings.Join(order, " ")
}

func TestTheOrderOfALine(t *testing.T) {
	for name, c := range map[string]struct {
		size                   int
		holding, waiting, want string
	}{
		"one repository's claims keep their order": {1, "a0", "a1 a2 a3", "a1 a2 a3"},
		"the awaited go first":                     {1, "a0", "a1? a2 a3! a4!", "a3! a4! a2 a1?"},
		"repositories take turns":                  {1, "a0", "a1 a2 a3 b1 b2 c1", "b1 c1 a1 b2 a2 a3"},
		"the one with fewer places goes first":     {3, "a0 a1 a2", "a3 a4 b1 b2", "b1 a3 b2 a4"},
		"priority comes before fairness":           {1, "a0", "b1 a1!", "a1! b1"},
	} {
		if got := served(c.size, c.holding, c.waiting); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoPriorityStarvesAndNoBacklogTakesOver(t *testing.T) {
	order := strings.Fields(served(1, "a0", "b1? b2? "+strings.Repeat("a! ", 3*maxOvertakes)))
	if order[maxOvertakes] != "b1?" || order[2*maxOvertakes+1] != "b2?" {
		t.Errorf("got %v", order)
	}
}

func TestALineFollowsItsSizeAndItsClaims(t *testing.T) {
	line := &Line{Size: 2}
	a, b, c, d, e := &Claim{}, &Claim{}, &Claim{}, &Claim{}, &Claim{}
	for _, claim := range []*Claim{a, b, c, d, e} {
		line.Join(claim)
	}
	expect := func(step string, want ...*Claim) {
		t.Helper()
		if got := line.Admit(); !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", step, got, want)
		}
	}
	expect("at first", a, b)
	line.Size = 1
	line.Leave(a)
	expect("after shrinking")
	line.Leave(c)
	e.Priority = Awaited
	line.Leave(b)
	expect("after a raise", e)
	line.Leave(e)
	expect("at last", d)
	if line.Leave(d); !line.IsEmpty() || len(line.served) > 0 {
		t.Errorf("left over: %+v", line)
	}
}

func TestWhatANewerRequestSupersedes(t *testing.T) {
	old := Interest{Checkout: "/a", Tree: "1", At: start}
	newer := Interest{Checkout: "/a", Tree: "2", At: start.Add(time.Second)}
	for name, c := range map[string]struct {
		newer  Interest
		askers []Interest
		checks string
		want   bool
	}{
		"an earlier tree":        {newer, []Interest{old}, "test", true},
		"the same tree":          {Interest{"/a", "1", newer.At}, []Interest{old}, "test", false},
		"a later tree":           {old, []Interest{newer}, "test", false},
		"another checkout":       {Interest{"/b", "2", newer.At}, []Interest{old}, "test", false},
		"shared with a checkout": {newer, []Interest{old, {"/b", "1", start}}, "test", false},
		"shared with a commit":   {newer, []Interest{old, {}}, "test", false},
		"one commit by another":  {Interest{"", "2", newer.At}, []Interest{{"", "1", start}}, "test", false},
		"askers unknown":         {newer, nil, "test", false},
		"more checks":            {newer, []Interest{old}, "test; race", false},
		"effects":                {newer, []Interest{old}, "test effects", false},
	} {
		var run []plan.Check
		for _, job := range runOf(strings.Split(c.checks, ";")...).Jobs {
			run = append(run, job.Check)
		}
		if got := c.newer.Supersedes([]string{"lint", "test"}, c.askers, run); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
