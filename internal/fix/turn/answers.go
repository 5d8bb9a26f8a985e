package turn

import (
	"strings"

	"actiond/internal/logs/redact"
	"actiond/internal/run/journal"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// Decision is what an answer has meant for the agent.
type Decision string

// The decisions. After all but the first three, the agent's turn is over.
const (
	Warned        Decision = "warned" // after an edit
	SentBack      Decision = "sent_back"
	AskedAbout    Decision = "asked" // sent back for weakened tests
	Passed        Decision = "passed"
	NoWorse       Decision = "no_worse"
	TookBack      Decision = "took_back" // it was sent back, and has undone all its changes
	Unverified    Decision = "unverified"
	OutOfAttempts Decision = "limit"
)

// Answer is a reply to a hook that is worth keeping.
type Answer struct {
	Agent    string   `json:"agent"`
	Decision Decision `json:"decision"`
	RunID    string   `json:"run_id,omitempty"`
	Reply
}

// Answers returns the journal of what agents' hooks were told.
func Answers(state home.Dir) journal.Journal[Answer] { return journal.Of[Answer](state, "answers") }

// keep records an answer. Where work may go on after a reply, the hook does not wait for that.
func (s *Service) keep(event Event, where git.Location, answer Answer) {
	answer.Agent, _, _ = strings.Cut(event.Session, " ")
	entry := journal.NewEntry(where, answer)
	write := func() {
		var secrets redact.Secrets
		if answer.Reply != (Reply{}) {
			secrets = redact.NewSecrets(redact.SecretValues(s.engine.Host.Env(event.Env)))
		}
		if err := Answers(s.engine.Host.Home).Write(entry, secrets); err != nil {
			s.log.Warn("cannot record what an agent was told", "error", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ahead == nil {
		write()
	} else {
		s.working.Go(write)
	}
}
