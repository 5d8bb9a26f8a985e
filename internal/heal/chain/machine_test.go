package chain

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/core/verdict"
	"actiond/internal/forge/github"
	"actiond/internal/testing/testkit"
)

// world is a GitHub, the people on it and a service that may crash, around one
// branch. Looks and results reach the machine late, twice or never.
type world struct {
	t      *rapid.T
	policy Policy
	now    time.Time
	chain  Chain
	post   []Event // every look and result so far

	head     string
	runs     map[string]CI // by commit
	pulls    map[string]*Pull
	wasGreen bool
	serial   int

	agents, pushes int
	working        *Fixed          // the result of the agent that is running
	published      map[string]bool // by commit
	patches        map[string]bool
	issue          string
}

func (w *world) apply(event Event) {
	w.now = w.now.Add(time.Second)
	before, kept := w.chain, w.chain
	kept.Attempts = slices.Clone(before.Attempts)
	after, err := Apply(before, event, w.policy, w.now)
	switch {
	case !reflect.DeepEqual(before, kept):
		w.t.Fatalf("%#v changed its argument", event)
	case err != nil && !reflect.DeepEqual(before, after):
		w.t.Fatalf("the refused %#v changed the chain", event)
	case before.Ended() && after.Step != before.Step:
		w.t.Fatalf("%#v revived an ended chain", event)
	case len(after.Attempts) < len(before.Attempts) || len(after.Attempts) > len(w.policy.Delays):
		w.t.Fatalf("%#v left %d attempts", event, len(after.Attempts))
	case after.Step == Done && !w.wasGreen:
		w.t.Fatalf("%#v says done, but the branch was never green", event)
	case after.Step == Exhausted && after.IssueURL == "":
		w.t.Fatalf("%#v ended the chain without an issue", event)
	}
	if _, isRetry := event.(Retry); !isRetry {
		if again, _ := Apply(after, event, w.policy, w.now); !reflect.DeepEqual(again, after) {
			w.t.Fatalf("doubling %#v changed the chain:\n%+v\n%+v", event, after, again)
		}
	}
	w.chain = after
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) startRun(commit string) {
	w.runs[commit] = CI{Started: true, Pending: true, Run: github.Run{ID: int64(w.next()), Attempt: 1, SHA: commit}}
}

func (w *world) finish(commit string, result verdict.Verification) {
	if ci := w.runs[commit]; ci.Pending {
		ci.Pending, ci.Verification = false, result
		w.runs[commit] = ci
		w.wasGreen = w.wasGreen || commit == w.head && result == verdict.Pass
	}
}

func (w *world) look() Seen {
	w.now = w.now.Add(time.Second)
	seen := Seen{At: w.now, Head: w.head, CI: w.runs[w.head]}
	if commit := w.chain.Last().Commit; w.chain.Step == Review {
		pull := *w.pulls[commit]
		pull.CI, seen.Pull = w.runs[commit], &pull
	}
	return seen
}

func choose[T any](w *world, options ...T) T { return rapid.SampledFrom(options).Draw(w.t, "choice") }

// carryOut does what the service would. Like it, it looks for a step's effect before having it.
func (w *world) carryOut() Event {
	c := w.chain
	switch c.Step {
	case Triage:
		return Triaged{Turn: c.Turn, Cause: choose(w, InCode, InCode, InCode, InCode, Transient, Beyond, Inherited), Triggers: Triggers{choose(w, true, false), choose(w, true, false)}}
	case Rerun:
		if ci := w.runs[c.Run.SHA]; ci.Run.Is(c.Run) {
			ci.Run.Attempt++
			w.runs[c.Run.SHA] = CI{Started: true, Pending: true, Run: ci.Run}
		}
		return Reran{c.Turn}
	case Fix:
		if w.apply(Began{Turn: c.Turn, AgentRuns: choose(w, 1, 1, 1, 0), CapLifts: w.now.Add(time.Hour)}); w.chain.Step == Fixing {
			attempt := w.chain.Last()
			attempt.Outcome = choose(w, AttemptReady, AttemptReady, AttemptReady, AttemptRejected, AttemptUnfixed)
			attempt.PatchID, attempt.Commit, attempt.Seconds = choose(w, "a", "b", "c"), fmt.Sprint("ours", w.next()), 1
			attempt.Proved, attempt.NeedsReview = choose(w, true, true, false), choose(w, false, false, true)
			w.agents, w.working = w.agents+1, &Fixed{Turn: w.chain.Turn, Attempt: attempt, Flaky: choose(w, false, false, true)}
		}
		return w.look()
	case Fixing:
		if result := w.working; result != nil {
			w.working = nil
			return *result
		}
		return Stumbled{Turn: c.Turn, Reason: "interrupted"}
	case Publish:
		return w.publish(c.Turn, c.Last())
	case Dispatch:
		if !w.runs[c.Last().Commit].Started {
			w.startRun(c.Last().Commit)
		}
		return Dispatched{c.Turn}
	case Done, Exhausted:
		return Told{}
	}
	w.issue = "issue"
	return Reported{c.Turn, w.issue}
}

func (w *world) publish(turn int, a Attempt) Event {
	if !w.published[a.Commit] {
		if MayPush(a, true) && w.head != a.BaseSHA {
			return Published{Turn: turn, Moved: true}
		}
		if a.Outcome != AttemptReady || w.patches[a.PatchID] {
			w.t.Fatalf("publishing the %s patch %s; so far %v", a.Outcome, a.PatchID, w.patches)
		}
		w.published[a.Commit], w.patches[a.PatchID], w.pushes = true, true, w.pushes+1
		if MayPush(a, true) {
			w.head = a.Commit
		} else {
			w.pulls[a.Commit] = &Pull{Number: w.next()}
		}
		if choose(w, true, true, false) {
			w.startRun(a.Commit)
		}
	}
	if pull := w.pulls[a.Commit]; pull != nil {
		return Published{Turn: turn, PullRequest: pull.Number}
	}
	return Published{Turn: turn}
}

// send delivers an event now, or leaves it to arrive later or never.
func (w *world) send(event Event) {
	if w.post = append(w.post, event); choose(w, true, true, true, false) {
		w.apply(event)
	}
}

func (w *world) work() {
	if w.chain.Acts() {
		if w.chain.Due.After(w.now) {
			w.now = w.chain.Due
		}
		w.send(w.carryOut())
	}
}

func (w *world) personPushes() {
	w.head = fmt.Sprint("theirs", w.next())
	w.startRun(w.head)
}

func (w *world) happen() {
	switch pull := w.pulls[w.chain.Last().Commit]; rapid.IntRange(0, 19).Draw(w.t, "what") {
	case 0, 1, 2, 3, 4, 5, 6:
		w.work()
	case 7, 8, 9:
		w.send(w.look())
	case 10, 11:
		if len(w.post) > 0 {
			w.apply(w.post[rapid.IntRange(0, len(w.post)-1).Draw(w.t, "old event")])
		}
	case 12, 13:
		w.finish(choose(w, w.head, w.chain.Last().Commit), choose(w, verdict.Fail, verdict.Fail, verdict.Fail, verdict.Pass))
	case 14:
		w.personPushes()
	case 15:
		w.working = nil // a crash
	case 16:
		if pull != nil && !pull.Closed {
			if pull.Closed, pull.Merged = true, choose(w, true, false); pull.Merged {
				w.personPushes()
			}
		}
	case 17:
		w.apply(choose[Event](w, Pause{}, Resume{}, Resume{}, Retry{}))
	case 18:
		w.now = w.now.Add(choose(w, time.Minute, 2*time.Hour))
	case 19:
		w.send(Stumbled{Turn: w.chain.Turn, Stumbles: w.chain.Stumbles, Reason: "502"})
	}
}

func TestChainEndsWellWhateverIsLateDoubledOrLost(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		w := &world{t: t, now: time.Unix(1e9, 0), runs: map[string]CI{}, pulls: map[string]*Pull{}, published: map[string]bool{}, patches: map[string]bool{}}
		w.policy = Policy{Auto: choose(w, true, true, true, false), Delays: make([]time.Duration, choose(w, 3, 1, 5)), Grace: time.Minute, Patience: time.Hour}
		w.personPushes()
		w.finish(w.head, verdict.Fail)
		w.chain, _ = Start(Key{}, nil, w.look(), w.now)
		for range rapid.IntRange(20, 150).Draw(t, "length") {
			w.happen()
		}
		// Once people keep still, polling alone must bring it to rest.
		w.apply(Resume{})
		last := choose(w, verdict.Fail, verdict.Pass)
		for range 200 {
			w.finish(w.head, last)
			w.now = w.now.Add(time.Hour)
			w.apply(w.look())
			w.work()
		}
		switch c := w.chain; {
		case w.agents > len(w.policy.Delays) || w.pushes > w.agents || !w.policy.Auto && w.agents > 0:
			t.Fatalf("%d agents and %d pushes under %+v", w.agents, w.pushes, w.policy)
		case !c.Ended() && (c.Step != Review && c.Step != Hold || w.runs[w.head].Verification == verdict.Pass):
			t.Fatalf("stuck: %+v", c)
		case c.Ended() && (&machine{Chain: c}).open():
			t.Fatalf("ended with an open attempt: %+v", c)
		}
	})
}

// script drives one chain by hand.
type script struct {
	*testing.T
	Chain
	now time.Time
}

func red(sha string, id int64) CI {
	return CI{Verification: verdict.Fail, Started: true, Run: github.Run{ID: id, Attempt: 1, SHA: sha}}
}

func (s *script) then(event Event, want Step) {
	s.Helper()
	var err error
	s.Chain, err = Apply(s.Chain, event, Policy{Auto: true, Delays: []time.Duration{0, time.Minute}, Grace: time.Minute, Patience: time.Hour}, s.now)
	if err != nil || s.Step != want {
		s.Fatalf("after %#v: %s (%s), %v; want %s", event, s.Step, s.Summary, err, want)
	}
}

func (s *script) sees(after time.Duration, head string, ci CI, want Step) {
	s.Helper()
	s.now = s.now.Add(after)
	s.then(Seen{At: s.now, Head: head, CI: ci}, want)
}

func pushed(t *testing.T, triggers Triggers) *script {
	s := &script{T: t, now: time.Unix(1e9, 0)}
	s.Chain, _ = Start(Key{}, nil, Seen{At: s.now, Head: "base", CI: red("base", 1)}, s.now)
	s.then(Triaged{Turn: s.Turn, Cause: InCode, Triggers: triggers}, Fix)
	s.then(Began{Turn: s.Turn, AgentRuns: 1}, Fixing)
	attempt := s.Last()
	attempt.Outcome, attempt.Commit, attempt.PatchID, attempt.Proved = AttemptReady, "fix", "a", true
	s.then(Fixed{Turn: s.Turn, Attempt: attempt}, Publish)
	s.then(Published{Turn: s.Turn}, Confirm)
	return s
}

func TestAfterAPushOnlyTheNewCommitsRunCounts(t *testing.T) {
	s := pushed(t, Triggers{Push: true})
	s.sees(time.Second, "base", CI{Verification: verdict.Pass, Started: true}, Confirm)
	s.sees(time.Second, "base", red("base", 2), Confirm)
	s.sees(time.Second, "fix", CI{}, Confirm)
	s.sees(time.Second, "fix", red("fix", 3), Triage)
	s.then(Triaged{Turn: s.Turn, Cause: InCode}, Fix)
	if s.Attempts[0].Outcome != AttemptCIFailed || s.Due.Sub(s.now) != time.Minute || s.View(s.now).Attempt != 2 {
		t.Errorf("got %+v", s.Chain)
	}
}

func TestRunThatNeverComesIsDispatchedOnceAndThenGivenUpOn(t *testing.T) {
	s := pushed(t, Triggers{Push: true, Dispatch: true})
	s.sees(time.Second, "fix", CI{}, Confirm)
	s.sees(time.Minute, "fix", CI{}, Dispatch)
	s.then(Dispatched{s.Turn}, Confirm)
	s.sees(time.Minute, "fix", CI{}, Confirm)
	s.sees(time.Hour, "fix", CI{}, Report)
	s.then(Reported{s.Turn, "issue"}, Exhausted)
	if s.Last().Outcome != AttemptUnconfirmed {
		t.Errorf("got %+v", s.Chain)
	}
	for head, want := range map[string]bool{"fix": false, "theirs": true} {
		if _, starts := Start(Key{}, []Chain{s.Chain}, Seen{At: s.now.Add(time.Hour), Head: head, CI: red(head, 9)}, s.now); starts != want {
			t.Errorf("a late failure on %s starts a chain: %v", head, starts)
		}
	}
}

func TestDeletedBranchIsNeverCalledDone(t *testing.T) {
	pushed(t, Triggers{}).sees(time.Second, "", CI{}, Exhausted)
}

func TestBranchThatReturnsToTheFailedCommitIsTriagedAgain(t *testing.T) {
	now, policy := time.Now(), Policy{Patience: time.Hour}
	red := CI{Verification: verdict.Fail, Started: true, Run: github.Run{ID: 1, SHA: "broken"}}
	c, _ := Start(Key{}, nil, Seen{At: now, Head: "broken", CI: red}, now)
	c, _ = Apply(c, Seen{At: now.Add(time.Second), Head: "theirs"}, policy, now)
	if c, _ = Apply(c, Seen{At: now.Add(time.Minute), Head: "broken", CI: red}, policy, now); c.Step != Triage {
		t.Errorf("got %s: %s", c.Step, c.Summary)
	}
}
