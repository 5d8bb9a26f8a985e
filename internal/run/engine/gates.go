package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/run/policy"
	"actiond/internal/run/runner"
	"actiond/internal/store"
)

// In this file checks and jobs are those of one run, in the same order.

func awaitsApproval(job store.Job) bool { return job.Status == verdict.StatusNeedsApproval }

// runnable marks the unfinished jobs that an executor could take now: those
// that neither a gate nor a missing approval holds back.
func runnable(checks []plan.Check, jobs []store.Job) []bool {
	ready, held := make([]bool, len(checks)), map[string]bool{}
	for i, c := range checks {
		if jobs[i].Unfinished() {
			held[c.Name] = !c.HasCommand() || c.Approval && jobs[i].Approval == nil || slices.ContainsFunc(c.Needs, func(need string) bool { return held[need] })
			ready[i] = !held[c.Name]
		}
	}
	return ready
}

// awaited returns, for each check that is a gate, needs approval or comes after
// one of those, the positions of the jobs that must end first. A gate waits
// for all the others, and the approval gate for the policy too.
func awaited(checks []plan.Check) map[int][]int {
	waits, position := map[int][]int{}, map[string]int{}
	var early []int
	for i, c := range checks {
		position[c.Name] = i
		var needs []int
		late := c.Approval || c.Kind == check.Gate
		for _, need := range c.Needs {
			_, lateNeed := waits[position[need]]
			needs, late = append(needs, position[need]), late || lateNeed
		}
		if late {
			waits[i] = needs
		} else if c.HasCommand() {
			early = append(early, i)
		}
	}
	policyGate := slices.IndexFunc(checks, func(c plan.Check) bool {
		return c.Kind == check.Gate && c.Name == check.PolicyGateName && len(c.Needs) == 0
	})
	for i, c := range checks {
		if c.Kind != check.Gate {
			continue
		}
		waits[i] = slices.Concat(early, slices.DeleteFunc(waits[i], func(need int) bool { return slices.Contains(early, need) }))
		if policyGate >= 0 && i != policyGate {
			waits[i] = append(waits[i], policyGate)
		}
	}
	return waits
}

// advance settles the gates and approvals whose time has come. It is for the
// moments between stages, when every pass is known to stand unless treeChanged.
func (e *Engine) advance(checks []plan.Check, jobs []store.Job, treeChanged bool, patience time.Duration) {
	waits := awaited(checks)
	for moved := len(waits) > 0; moved; {
		moved = false
		for i, positions := range waits {
			job, status := &jobs[i], jobs[i].Status
			switch {
			case !job.Unfinished():
			case treeChanged:
				job.End(verdict.Result{Outcome: verdict.Skipped, Reason: "the checks before it changed the tree"}, time.Now())
			case !slices.ContainsFunc(positions, func(p int) bool { return jobs[p].Unfinished() }):
				e.step(checks, jobs, i, positions, patience)
			}
			moved = moved || job.Status != status
		}
	}
}

// step moves job i on, now that the jobs at the given positions have ended.
func (e *Engine) step(checks []plan.Check, jobs []store.Job, i int, positions []int, patience time.Duration) {
	c, job, now := checks[i], &jobs[i], time.Now()
	judgesPolicy := c.Kind == check.Gate && c.Name == check.PolicyGateName
	var evidence []policy.Evidence
	for _, p := range positions {
		before := jobs[p]
		needed := slices.Contains(c.Needs, before.Name) && before.Outcome != verdict.Passed && checks[p].Skip == ""
		if needed || !judgesPolicy && before.Status != verdict.StatusDone {
			job.End(verdict.Blocked(before.Name, before.Result), now)
			return
		}
		evidence = append(evidence, policy.Evidence{Result: before.Result, Name: before.Name, Kind: before.Kind})
	}
	switch {
	case awaitsApproval(*job):
		expireIfDue(job)
	case c.Approval && job.Approval == nil:
		job.Status, job.ExpiresAt = verdict.StatusNeedsApproval, now.Add(patience)
		job.Progress = fmt.Sprintf("`actiond approve %s` before %s", phrase.ShortID(job.ID), job.ExpiresAt.Format("2006-01-02 15:04 MST"))
	case judgesPolicy:
		job.End(e.keepDecision(job.ID, policy.Judge(c.Policy, evidence)), now)
	case c.Kind == check.Gate:
		job.End(verdict.Result{Outcome: verdict.Passed, Decision: "pass", Summary: "the release may go on"}, now)
	}
}

// keepDecision gives the policy gate's job its artifact.
func (e *Engine) keepDecision(jobID string, result verdict.Result) verdict.Result {
	if result.Decision == "" {
		return result // the rules could not be read
	}
	dir := runner.ArtifactDir(e.home.Job(jobID))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, policy.DecisionFile), policy.Decision(result), 0o600)
	}
	if err == nil {
		result.Artifacts = []string{policy.DecisionFile}
	} else if result.Outcome == verdict.Passed {
		return verdict.Errorf("cannot store its decision: %v", err)
	}
	return result
}

func expireIfDue(job *store.Job) (expired bool) {
	if expired = awaitsApproval(*job) && !time.Now().Before(job.ExpiresAt); expired {
		job.End(verdict.Errorf("its approval expired; `actiond retry %s` asks again", phrase.ShortID(job.ID)), time.Now())
		job.Decision = "expired"
	}
	return expired
}
