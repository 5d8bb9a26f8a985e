package runreport

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/redact"
)

// How long a handoff holds, in hours.
const (
	DefaultTTLHours = 24
	MaxTTLHours     = 24 * 365
)

const handoffCommits = 5

// Note is what only the one who hands over can say.
type Note struct {
	Dir         string   `json:"dir"`           // any folder of the repository
	Env         []string `json:"env,omitempty"` // the caller's; empty means the daemon's
	TaskID      string   `json:"task_id,omitempty"`
	FromAgent   string   `json:"from_agent,omitempty"`
	ToAgent     string   `json:"to_agent,omitempty"`
	Goal        string   `json:"goal,omitempty"`
	NextAction  string   `json:"suggested_next_action,omitempty"`
	PendingWork string   `json:"pending_work,omitempty"` // separated by commas
	TTLHours    float64  `json:"ttl_hours,omitempty"`
}

// Handoff is a handoff pack, in the shape that ActionD's clients read.
type Handoff struct {
	SchemaVersion string   `json:"schema_version"`
	Markdown      string   `json:"markdown"`
	Validation    []string `json:"validation,omitempty"` // warnings
	Envelope      Envelope `json:"envelope"`
	Payload       Payload  `json:"payload"`
}

// Envelope says who hands what to whom.
type Envelope struct {
	FromAgent string    `json:"from_agent"`
	ToAgent   string    `json:"to_agent"`
	Project   string    `json:"project"`
	TaskID    string    `json:"task_id,omitempty"`
	Revision  string    `json:"revision"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Payload is the state of the work.
type Payload struct {
	Task                string       `json:"task"`
	Goal                string       `json:"goal,omitempty"`
	CurrentState        State        `json:"current_state"`
	CompletedWork       []string     `json:"completed_work"`
	PendingWork         []string     `json:"pending_work,omitempty"`
	KnownFailures       []string     `json:"known_failures,omitempty"`
	VerificationState   Verification `json:"verification_state"`
	ExpectedRevision    string       `json:"expected_revision"`
	SuggestedNextAction string       `json:"suggested_next_action"`
}

// State says how well the working tree is known.
type State struct {
	Status        string `json:"status"`
	EvidenceLevel int    `json:"evidence_level"`
	Detail        string `json:"detail"`
}

// Handoff packs what the next person or agent needs to go on from HEAD.
func (r *Reporter) Handoff(ctx context.Context, note Note) (Handoff, error) {
	hours := cmp.Or(note.TTLHours, DefaultTTLHours)
	if !(hours > 0 && hours <= MaxTTLHours) {
		return Handoff{}, fault.New(fault.Usage, "a handoff holds for more than 0 and at most %d hours, not %v", MaxTTLHours, hours)
	}
	h, err := r.lineage(ctx, note.Dir, note.Env, "", handoffCommits)
	if err != nil {
		return Handoff{}, err
	}
	head := h.commits[0]
	verification, err := r.verify(ctx, head)
	if err != nil {
		return Handoff{}, err
	}
	task, created := cmp.Or(note.TaskID, verification.intent), now()
	pack := Handoff{
		SchemaVersion: "assurance-handoff/v1",
		Envelope: Envelope{
			FromAgent: note.FromAgent, ToAgent: note.ToAgent, Project: h.repo, TaskID: task, Revision: head.ID,
			CreatedAt: created, ExpiresAt: created.Add(time.Duration(hours * float64(time.Hour))),
		},
		Payload: Payload{
			Task: cmp.Or(task, "unknown"), Goal: redact.String(note.Goal), CurrentState: stateOf(verification, h.uncommitted),
			VerificationState: verification, ExpectedRevision: head.ID, SuggestedNextAction: redact.String(note.NextAction),
		},
	}
	for _, commit := range h.commits {
		pack.Payload.CompletedWork = append(pack.Payload.CompletedWork, phrase.ShortID(commit.ID)+": "+commit.Subject)
	}
	for item := range strings.SplitSeq(redact.String(note.PendingWork), ",") {
		if item = strings.TrimSpace(item); item != "" {
			pack.Payload.PendingWork = append(pack.Payload.PendingWork, item)
		}
	}
	for _, failure := range verification.Checks[:verification.JobsFailed] {
		pack.Payload.KnownFailures = append(pack.Payload.KnownFailures, fmt.Sprintf("%s (job %s)", failure.Name, failure.JobID))
	}
	warn := func(applies bool, warning string) {
		if applies {
			pack.Validation = append(pack.Validation, warning)
		}
	}
	warn(note.FromAgent == "", "from_agent is empty")
	warn(note.ToAgent == "", "to_agent is empty")
	warn(note.NextAction == "", "suggested_next_action is empty")
	warn(verification.Status == verdict.Unknown, "the verdict on this revision is unknown")
	warn(h.uncommitted, uncommittedNote)
	pack.Markdown = pack.markdown()
	return pack, nil
}

func stateOf(v Verification, uncommitted bool) State {
	switch {
	case uncommitted:
		return State{Status: "partial", EvidenceLevel: 1, Detail: uncommittedNote}
	case v.Status == verdict.Unknown:
		return State{Status: "partial", EvidenceLevel: 1, Detail: v.Detail}
	}
	return State{Status: "known", EvidenceLevel: 3, Detail: v.Detail}
}

// markdown puts all text from outside in code spans, where it stays text.
func (h Handoff) markdown() string {
	var b strings.Builder
	e, p := h.Envelope, h.Payload
	known := func(text string) string { return cmp.Or(finding.Code(text), "unknown") }
	section := func(title, text string) { fmt.Fprintf(&b, "\n## %s\n\n%s\n", title, text) }
	list := func(title, none string, items []string) {
		lines := make([]string, len(items))
		for i, item := range items {
			lines[i] = "- " + finding.Code(item)
		}
		section(title, cmp.Or(strings.Join(lines, "\n"), none))
	}
	var failures []string
	for i, failure := range p.KnownFailures {
		failures = append(failures, failure+": "+p.VerificationState.Checks[i].Cause)
	}
	fmt.Fprintf(&b, "# Handoff: %s\n\nFrom %s to %s, for task %s. It holds for revision `%s` until %s.\n",
		known(e.Project), known(e.FromAgent), known(e.ToAgent), known(e.TaskID), e.Revision, e.ExpiresAt.Format(time.RFC3339))
	section("Goal", known(p.Goal))
	section("Current state", p.CurrentState.Status+": "+p.CurrentState.Detail)
	list("Completed work", "", p.CompletedWork)
	list("Pending work", "None was given.", p.PendingWork)
	list("Known failures", "None is known.", failures)
	section("Decisions", "unknown: actiond does not record them")
	section("Verification", string(p.VerificationState.Status)+": "+p.VerificationState.Detail)
	section("Next action", known(p.SuggestedNextAction))
	list("Warnings", "None.", h.Validation)
	return b.String()
}
