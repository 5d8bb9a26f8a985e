// Package testrun is the model of a test. Every runner's output becomes cases, and counts,
// diagnoses, the guard and flakiness read those.
package testrun

import "time"

// Outcome is how a test ended.
type Outcome string

// The outcomes of a test.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Name tells a test from the others of its check.
type Name struct {
	ID   string `json:"id"`             // as its runner calls it
	Unit string `json:"unit,omitempty"` // the package, file or class that holds it
}

// Case is one test's result.
type Case struct {
	Name
	Outcome  Outcome       `json:"outcome"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	File     string        `json:"file,omitempty"` // where it failed or, short of that, where it stands
	Line     int           `json:"line,omitempty"`
	Message  string        `json:"message,omitempty"` // why it failed
	Detail   string        `json:"detail,omitempty"`  // such as a stack trace
	Tool     string        `json:"tool,omitempty"`    // its runner, if it failed and that is known
	Reused   bool          `json:"reused,omitempty"`  // it did not run: its unit's earlier pass holds
}

// Outcomes is how each test of a job ended. Of several with one name, a failure counts, and then a skip.
type Outcomes map[Name]Outcome

// Add takes in a case.
func (o Outcomes) Add(c Case) {
	if known, seen := o[c.Name]; !seen || known == Passed || c.Outcome == Failed {
		o[c.Name] = c.Outcome
	}
}
