package schedule

import (
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/policy"
	"actiond/internal/store"
)

// Moment is a point between two stages of a run, when its gates and approvals can be settled.
type Moment struct {
	Now         time.Time
	Patience    time.Duration // for an approval
	TreeChanged bool          // so the passes so far do not count
}

func (j *Planned) lacksApproval() bool { return j.Check.Approval && j.Approval == nil }

// IsPolicyGate reports whether the job judges the others by the project's rules.
func (j *Planned) IsPolicyGate() bool { return j.Kind == check.Gate && j.Name == check.PolicyGateName }

// Advance settles the gates and approvals whose time has come.
func (r *Run) Advance(at Moment) {
	awaited := r.awaited()
	for moved := len(awaited) > 0; moved; {
		moved = false
		for _, job := range r.Jobs {
			before, isLate := awaited[job]
			state := job.State
			switch {
			case !isLate || !job.Unfinished():
			case at.TreeChanged:
				job.end(verdict.Result{Outcome: verdict.Skipped, Reason: "the checks before it changed the tree"}, at.Now)
			case !slices.ContainsFunc(before, func(other *Planned) bool { return other.State != store.Ended }):
				job.settle(before, at)
			}
			moved = moved || job.State != state
		}
	}
}

// awaited gives each job that is a gate, needs approval or comes after one of those the jobs that must end first.
// A gate waits for all the others, and the approval gate for the policy too.
func (r *Run) awaited() map[*Planned][]*Planned {
	awaited := map[*Planned][]*Planned{}
	var early []*Planned
	for _, job := range r.Jobs {
		needs := r.all(func(other *Planned) bool { return slices.Contains(job.Check.Needs, other.Name) })
		isLate := func(need *Planned) bool { _, late := awaited[need]; return late }
		if job.Check.Approval || job.Kind == check.Gate || slices.ContainsFunc(needs, isLate) {
			awaited[job] = needs
		} else if job.Check.HasCommand() {
			early = append(early, job)
		}
	}
	policyGate := r.find(func(job *Planned) bool { return job.IsPolicyGate() && len(job.Check.Needs) == 0 })
	for _, gate := range r.all(func(job *Planned) bool { return job.Kind == check.Gate }) {
		needs := awaited[gate]
		awaited[gate] = r.all(func(job *Planned) bool {
			return job != gate && (job == policyGate || slices.Contains(early, job) || slices.Contains(needs, job))
		})
	}
	return awaited
}

// settle moves a job on, now that those before it have ended.
func (j *Planned) settle(before []*Planned, at Moment) {
	var evidence []policy.Evidence
	for _, other := range before {
		if j.isStoppedBy(other) || !j.IsPolicyGate() && other.Status() != verdict.StatusDone {
			j.end(verdict.Blocked(other.Name, other.Result), at.Now)
			return
		}
		evidence = append(evidence, policy.Evidence{Result: other.Result, Name: other.Name, Kind: other.Kind})
	}
	switch {
	case j.State == store.Held:
		j.expire(at.Now)
	case j.lacksApproval():
		j.move(store.Held)
		j.ExpiresAt = at.Now.Add(at.Patience)
		deadline := j.ExpiresAt.Format("2006-01-02 15:04 MST")
		j.Progress = fmt.Sprintf("`actiond approve %s` before %s", phrase.ShortID(j.ID), deadline)
	case j.IsPolicyGate():
		j.end(policy.Judge(j.Check.Policy, evidence), at.Now)
	case j.Kind == check.Gate:
		j.end(verdict.Result{Outcome: verdict.Passed, Decision: "pass", Summary: "the release may go on"}, at.Now)
	}
}

// Expire ends the jobs that have waited too long for their approval.
func (r *Run) Expire(now time.Time) {
	for _, job := range r.Jobs {
		job.expire(now)
	}
}

func (j *Planned) expire(now time.Time) {
	if j.IsOverdue(now) {
		j.end(verdict.Errorf("its approval expired; `actiond retry %s` asks again", phrase.ShortID(j.ID)), now)
		j.Decision = "expired"
	}
}

// Approve lets one held job go on or, with an empty id, all of them. It returns those jobs.
func (r *Run) Approve(id string, approval store.Approval) []*Planned {
	approved := r.all(func(job *Planned) bool {
		return job.State == store.Held && !job.IsOverdue(approval.At) && (id == "" || id == job.ID)
	})
	for _, job := range approved {
		job.Approval = &approval
		job.move(store.Pending)
	}
	return approved
}

// Withdraw ends one job that no executor would or, with an empty id, all such jobs.
func (r *Run) Withdraw(id string, result verdict.Result, now time.Time) {
	paused := r.Phase() == Paused
	for _, job := range r.Jobs {
		if (job.State == store.Held || paused && job.Unfinished()) && (id == "" || id == job.ID) {
			job.end(result, now)
		}
	}
}
