package chain

import (
	"errors"
	"fmt"
	"slices"
)

// Pause keeps the chain from starting any step. One that is under way is finished and recorded.
type Pause struct{}

func (Pause) apply(m *machine) error {
	if m.Ended() || m.Paused {
		return m.refuse("paused")
	}
	m.Paused = true
	return nil
}

// Resume lets a paused chain go on where it stopped.
type Resume struct{}

func (Resume) apply(m *machine) error {
	if !m.Paused {
		return m.refuse("resumed")
	}
	m.Paused = false
	return nil
}

// Retry skips the delay before the next step, or stops waiting and starts the next attempt.
type Retry struct{}

func (Retry) apply(m *machine) error {
	switch {
	case m.Ended() || m.Paused:
		return m.refuse("retried")
	case m.Step == Fixing:
		return errors.New("the chain is running, and its agent is at work already")
	case !m.Waits():
	case m.Head != m.Run.SHA && m.Step == Confirm:
		return errors.New("the chain is waiting for the run on a new commit, which has not failed")
	case !m.policy.Auto:
		return errors.New("the chain is waiting, and " + autoIsOff)
	case len(m.Attempts) >= len(m.policy.Delays):
		return errors.New("the chain is waiting on its last attempt; add a delay to retry_delays_min to allow another")
	default:
		m.fail(AttemptSuperseded, "a person asked for another attempt")
		m.schedule(Fix)
	}
	m.Due = m.now
	return nil
}

// PullLink names a pull request.
type PullLink struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// Replaces returns the open pull request that the chain's coming step leads to closing, if there is one.
func (c Chain) Replaces() *PullLink {
	if c.Step != Fix && c.Step != Publish && c.Step != Report {
		return nil
	}
	for _, a := range slices.Backward(c.Attempts) {
		if a.IsToWithdraw() {
			return &PullLink{a.PullRequest, a.PullRequestURL}
		}
		if a.Published {
			break // that closed the earlier ones
		}
	}
	return nil
}

func (m *machine) refuse(verb string) error {
	switch {
	case m.Ended():
		return fmt.Errorf("the chain is %s, so it cannot be %s; a failure on a new commit starts another", m.State(), verb)
	case m.Paused:
		return errors.New("the chain is paused, and does nothing until it is resumed")
	}
	return fmt.Errorf("the chain is %s, not paused", m.State())
}
