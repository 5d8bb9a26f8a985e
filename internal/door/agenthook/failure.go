package agenthook

import (
	"actiond/internal/fix/turn"
	"actiond/internal/logs/redact"
	"actiond/internal/run/journal"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// KeepFailure records a reply that the hook has made up itself, as the daemon gave none.
func (m Message) KeepFailure(state home.Dir, dir string, reply turn.Reply, env environ.Env) {
	if m.Moment() != Stop {
		return
	}
	where := git.Location{Root: dir, CommonDir: ConsentFor(state, m.Client, dir).commonDir}
	entry := journal.NewEntry(where, turn.Answer{Agent: m.Client, Decision: turn.Unverified, Reply: reply})
	_ = turn.Answers(state).Write(entry, redact.NewSecrets(redact.SecretValues(env))) // the user is told all the same
}
