package engine

// What started a run.
const (
	TriggerManual = "manual"
	TriggerHook   = "pre-push"
	TriggerFix    = "fix"
	TriggerRetry  = "retry"
)

// Request asks for a verdict.
type Request struct {
	Dir     string   `json:"dir"`               // any folder of the repository
	Rev     string   `json:"rev,omitempty"`     // empty means the working tree
	Ref     string   `json:"ref,omitempty"`     // the ref that Rev is pushed to
	Names   []string `json:"names,omitempty"`   // empty means all that apply
	Profile string   `json:"profile,omitempty"` // empty means the default
	// Background has the run yield to all others, and to a check after the next edit, until someone follows it.
	Background bool     `json:"background,omitempty"`
	Force      bool     `json:"force,omitempty"`
	Trigger    string   `json:"trigger,omitempty"` // empty means TriggerManual
	Env        []string `json:"env,omitempty"`     // the caller's; empty means the daemon's

	// Workflow names a GitHub Actions file, one job of which runs in place of the checks.
	Workflow string            `json:"workflow,omitempty"`
	Job      string            `json:"job,omitempty"`    // empty means its only one
	Matrix   map[string]string `json:"matrix,omitempty"` // values that the matrix entry must have
}
