package schedule

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/testing/testkit"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const patience = time.Hour

// runOf reads checks such as "deploy approval needs=build,test". A job's id and key are its name.
func runOf(checks ...string) *Run {
	r := &Run{}
	for _, text := range checks {
		words := strings.Fields(text)
		c := check.New(words[0], check.Custom, "true")
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "needs":
				c.Needs = strings.Split(value, ",")
			case "on":
				c.RunsOn = []string{value}
			case "approval":
				c.Approval = true
			case "effects":
				c.On = []string{check.OnTag}
			case "gate":
				c.Kind, c.Policy = check.Gate, []byte(`{"merge": {"test_pass_rate": 1}}`)
			case "idle":
				c.Skip = "it has nothing to do"
			case "uncached":
				c.Cache = false
			}
		}
		job := store.Job{ID: c.Name, Name: c.Name, Key: c.Name, State: store.Pending, CreatedAt: start}
		job.Kind = c.Kind
		r.Jobs = append(r.Jobs, &Planned{Job: job, Check: plan.Check{Check: c, Key: c.Name}})
	}
	return r
}

// player applies events such as "pass a b" to a run, as the engine would.
type player struct {
	*Run
	now   time.Time
	given []*Planned // to an executor, by the last event that gave any
}

func (p *player) play(event string) {
	words := strings.Fields(event)
	verb, names := words[0], words[1:]
	outcomes := map[string]verdict.Outcome{"pass": verdict.Passed, "fail": verdict.Failed, "error": verdict.Error}
	cancelled := verdict.Result{Outcome: verdict.Cancelled}
	switch verb {
	case "open":
		passes := map[string]store.Job{}
		for _, name := range names {
			passes[name] = store.Job{ID: "earlier", JobDetail: store.JobDetail{Result: verdict.Result{Outcome: verdict.Passed}}}
		}
		p.Open(passes)
		p.Advance(Moment{Now: p.now, Patience: patience})
		p.given = p.Stage(p.now)
	case "begin", "pass", "fail", "error":
		for _, name := range names {
			p.Job(name).Begin(p.now)
			if verb != "begin" {
				p.Job(name).Finish(verdict.Result{Outcome: outcomes[verb]}, p.now)
			}
		}
	case "assign":
		p.Job(names[0]).Assign("worker", "other key", p.now)
	case "unchanged", "changed":
		if verb == "unchanged" {
			p.Confirm()
		}
		p.Advance(Moment{Now: p.now, Patience: patience, TreeChanged: verb == "changed"})
		p.given = p.Stage(p.now)
	case "lose":
		p.given = p.Retake(p.Jobs, errors.New("lost"), p.now)
	case "approve":
		p.Approve(strings.Join(names, ""), store.Approval{At: p.now})
		p.given = p.Stage(p.now)
	case "withdraw":
		p.Withdraw(strings.Join(names, ""), cancelled, p.now)
	case "abort":
		p.Abort(verdict.Errorf("aborted"), p.now)
	case "dawdle":
		p.now = p.now.Add(patience)
	case "expire":
		p.Expire(p.now)
	default:
		panic(event)
	}
}

// String shows each job's outcome or, until that is final, its state. A star marks those given to an executor.
func (p *player) String() string {
	var states []string
	for _, job := range p.Jobs {
		state := string(job.State)
		switch {
		case job.SourceID != "":
			state = "cached"
		case job.Blocked:
			state = "blocked"
		case job.State == store.Ended:
			state = string(job.Outcome)
		case job.State == store.Pending && slices.Contains(p.given, job):
			state += "*"
		}
		states = append(states, state)
	}
	return strings.Join(states, " ") + " | " + []string{"working", "paused", "finished"}[p.Phase()]
}

func TestEachEventMovesTheJobsAsTheTableSays(t *testing.T) {
	const (
		chain   = "build; test needs=build"
		release = "test; deploy approval needs=test; notify needs=deploy"
		gated   = "test; policy_gate gate; approval-gate gate approval"
	)
	for name, c := range map[string]struct{ checks, events, want string }{
		"needs share a stage":               {chain, "open", "pending* pending* | working"},
		"a pass waits for the tree":         {"a", "open; pass a", "unconfirmed | finished"},
		"an unchanged tree confirms it":     {"a", "open; pass a; unchanged", "passed | finished"},
		"a changed tree does not":           {"a", "open; pass a; changed", "unconfirmed | finished"},
		"passes are reused":                 {chain, "open build test", "cached cached | finished"},
		"a pass falls with that of a need":  {chain, "open test", "pending* pending* | working"},
		"a need runs again for its outputs": {chain, "open build", "pending* pending* | working"},
		"a gate needs no outputs":           {"test; g gate needs=test", "open test", "cached passed | finished"},
		"cache: false is not reused":        {"a uncached", "open a", "pending* | working"},
		"effects are not reused":            {"a effects", "open a", "pending* | working"},
		"an idle need stops nothing":        {"a idle; b needs=a", "open", "skipped pending* | working"},

		"a lost executor's pass runs again":    {chain, "open; pass build; begin test; lose", "pending* pending* | working"},
		"its failure stands":                   {chain, "open; fail build; lose", "failed blocked | finished"},
		"a confirmed pass stands":              {release, "open; pass test; unchanged; approve; lose", "passed pending* pending* | working"},
		"effects are never repeated":           {"a effects; b needs=a", "open; begin a; lose", "error blocked | finished"},
		"nor believed unconfirmed":             {"a effects", "open; pass a; lose", "error | finished"},
		"they begin when a worker takes them":  {"a effects; b", "open; assign a; assign b; lose", "error pending* | working"},
		"held jobs are not retaken":            {release, "open; begin test; lose", "pending* pending pending | working"},
		"an abort takes unconfirmed passes":    {"a; b; c", "open; pass a; fail b; abort", "error failed error | finished"},
		"but leaves the confirmed":             {release, "open; pass test; unchanged; abort", "passed error error | finished"},
		"approval is asked after the needs":    {release, "open; pass test; unchanged", "passed needs_approval pending | paused"},
		"not for a changed tree":               {release, "open; pass test; changed", "unconfirmed skipped skipped | finished"},
		"not behind a failure":                 {release, "open; fail test; unchanged", "failed blocked blocked | finished"},
		"and cannot be given early":            {release, "open; approve deploy", "pending* pending pending | working"},
		"an approval frees the next stage":     {release, "open; pass test; unchanged; approve deploy", "passed pending* pending* | working"},
		"a late approval does not":             {"a approval", "open; dawdle; approve; expire", "error | finished"},
		"what waits in time does not expire":   {"a approval", "open; expire", "needs_approval | paused"},
		"one approval is for one job":          {"a approval; b approval", "open; approve b", "needs_approval pending* | working"},
		"withdrawing leaves executors' jobs":   {"a; b approval", "open; withdraw", "pending* cancelled | working"},
		"but takes all of a paused run":        {release, "open; pass test; unchanged; withdraw", "passed cancelled cancelled | finished"},
		"gates wait for all":                   {gated, "open", "pending* pending pending | working"},
		"the policy comes before the approval": {gated, "open; pass test; unchanged", "passed passed needs_approval | paused"},
		"an approved gate passes":              {gated, "open; pass test; unchanged; approve; unchanged", "passed passed passed | finished"},
		"the policy judges a failure":          {gated, "open; fail test; unchanged", "failed failed blocked | finished"},
		"and cannot judge an error":            {gated, "open; error test; unchanged", "error error blocked | finished"},
	} {
		p := &player{Run: runOf(strings.Split(c.checks, ";")...), now: start}
		for event := range strings.SplitSeq(c.events, ";") {
			p.play(event)
		}
		if got := p.String(); got != c.want {
			t.Errorf("%s: after %q\n got %s\nwant %s", name, c.events, got, c.want)
		}
	}
}

func TestAPassThatNeverBeganIsAnError(t *testing.T) {
	job := runOf("a").Jobs[0]
	if job.Finish(verdict.Result{Outcome: verdict.Passed}, start); job.Outcome != verdict.Error {
		t.Errorf("got %+v", job.Result)
	}
}

// Whatever fails or is lost, a run ends, every change is reported for storing, no
// effect happens twice or unapproved, and a job passes only after those that it needs.
func TestAnyRunEndsSafely(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var checks []string
		for i := range rapid.IntRange(1, 6).Draw(t, "size") {
			text := fmt.Sprint("j", i, " ", rapid.SampledFrom([]string{"", "", "approval", "effects", "gate"}).Draw(t, "kind"))
			if i > 0 && rapid.Bool().Draw(t, "needs") {
				text += fmt.Sprint(" needs=j", rapid.IntRange(0, i-1).Draw(t, "need"))
			}
			checks = append(checks, text)
		}
		p, begun := &player{Run: runOf(checks...), now: start}, map[string]int{}
		stored := p.Records()
		play := func(event string) {
			p.play(event)
			for _, job := range p.Changes() {
				stored[slices.Index(p.Jobs, job)] = job.Job
			}
			if !reflect.DeepEqual(stored, p.Records()) {
				t.Fatalf("%s made a change that would not be stored: %s", event, p)
			}
		}
		play("open")
		for round := 0; p.Phase() != Finished; round++ {
			if round > 20 {
				t.Fatalf("it does not end: %s", p)
			}
			if p.Phase() == Paused {
				play("approve")
			}
			for _, job := range p.given {
				if need := p.find(job.isStoppedBy); need != nil {
					job.Finish(verdict.Blocked(need.Name, need.Result), start)
					continue
				}
				if begun[job.Name]++; job.lacksApproval() || job.Check.HasEffects() && begun[job.Name] > 1 {
					t.Fatalf("%s must not run: %s", job.Name, p)
				}
				play(rapid.SampledFrom([]string{"pass ", "pass ", "fail "}).Draw(t, "outcome") + job.Name)
			}
			if round < 3 && rapid.Bool().Draw(t, "lost") {
				play("lose")
			} else {
				play("unchanged")
			}
		}
		for _, job := range p.Jobs {
			if job.Outcome == verdict.Passed && p.find(job.isStoppedBy) != nil {
				t.Fatalf("%s passed without its need: %s", job.Name, p)
			}
		}
	})
}

func TestAStageIsDividedWhereNoNeedJoinsIt(t *testing.T) {
	r := runOf("a", "b on=gpu", "c", "d needs=a,b", "e approval on=arm")
	var got []string
	for _, part := range append(Divide(r.Stage(start)), r.Whole(r.Stage(start))) {
		text := ""
		for _, job := range part.Jobs {
			text += job.Name
		}
		got = append(got, fmt.Sprint(text, part.Labels))
	}
	if want := []string{"c[]", "abd[gpu]", "abcd[gpu arm]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
