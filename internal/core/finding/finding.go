// Package finding is the model of a diagnosis. The terminal view, the Markdown
// card and the JSON are all rendered from it.
package finding

import "time"

// Category is the broad kind of a failure.
type Category string

// The categories of a failure.
const (
	Test       Category = "test"
	Build      Category = "build"
	Lint       Category = "lint"
	Typecheck  Category = "typecheck"
	Dependency Category = "dependency"
	Network    Category = "network"
	Permission Category = "permission"
	Timeout    Category = "timeout"
	Infra      Category = "infra"
	Unknown    Category = "unknown"
)

// Categories lists them all.
func Categories() []Category {
	return []Category{Test, Build, Lint, Typecheck, Dependency, Network, Permission, Timeout, Infra, Unknown}
}

// Label says how a failure relates to earlier runs. It is empty without evidence.
type Label string

// The labels of a failure.
const (
	New       Label = "new"       // the base commit does not have it
	Inherited Label = "inherited" // the base commit has it too
	Flaky     Label = "flaky"     // the check failed and passed on one tree
)

// Range is the first and last line of a passage. Lines count from 1, by "\n".
type Range [2]int

// Diagnosis explains one log, one local run or one GitHub Actions run.
type Diagnosis struct {
	Markdown         string        `json:"markdown"`
	Repo             string        `json:"repo,omitempty"`
	RunID            int64         `json:"runId,omitempty"`
	RunAttempt       int           `json:"runAttempt,omitempty"`
	Conclusion       string        `json:"conclusion,omitempty"`
	RunURL           string        `json:"runUrl,omitempty"`
	Notes            []string      `json:"notes,omitempty"` // facts about the run that belong to no job
	SuspectFiles     []string      `json:"suspectFiles"`
	RepositoryWrites bool          `json:"repositoryWrites"`
	Jobs             []Explanation `json:"jobs"`
}

// Explanation explains one job's log.
type Explanation struct {
	ID           string      `json:"id,omitempty"`
	Name         string      `json:"name"`
	SameCause    []string    `json:"sameCause,omitempty"` // the other jobs that failed alike
	FailedSteps  []string    `json:"failedSteps"`
	Transient    bool        `json:"transient"`
	SuspectFiles []string    `json:"suspectFiles"`
	LogExcerpt   string      `json:"logExcerpt"`
	ExcerptLines []Range     `json:"excerptLines"`
	LogError     string      `json:"logError,omitempty"`
	Signatures   []Signature `json:"signatures"` // the cause comes first
}

// Signature is one failure. Its ID is the same wherever that failure recurs.
type Signature struct {
	ID          string    `json:"id"`
	Text        string    `json:"text"`
	Category    Category  `json:"category"`
	Type        string    `json:"type"`
	Evidence    string    `json:"evidence"`
	LogLine     int       `json:"logLine"`
	Lines       []Range   `json:"lines"`
	File        string    `json:"file,omitempty"`
	Line        int       `json:"line,omitempty"`
	Test        string    `json:"test,omitempty"`
	Hints       []string  `json:"hints"`
	Rerun       string    `json:"rerun,omitempty"`
	Confidence  float64   `json:"confidence"`
	SeenCount   int       `json:"seenCount"`
	FirstSeenAt time.Time `json:"firstSeenAt"`
	Label       Label     `json:"label,omitempty"`
	LabelRun    string    `json:"labelRun,omitempty"` // the run that is the evidence for Label

	Alike []string `json:"alike,omitempty"` // see Explanation.Folded

	LacksSecret bool `json:"-"` // a permission failure is about a credential, not a file's mode
}
