package chain

import (
	"errors"
	"fmt"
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

func (m *machine) refuse(verb string) error {
	switch {
	case m.Ended():
		return fmt.Errorf("the chain is %s, so it cannot be %s; a failure on a new commit starts another", m.State(), verb)
	case m.Paused:
		return errors.New("the chain is paused, and does nothing until it is resumed")
	}
	return fmt.Errorf("the chain is %s, not paused", m.State())
}
