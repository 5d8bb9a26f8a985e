package finding

import "time"

// Record is what the ledger knows about one signature.
type Record struct {
	ID          string     `json:"id"`
	Text        string     `json:"text"`
	Category    Category   `json:"category"`
	Type        string     `json:"type"`
	File        string     `json:"file,omitempty"`
	Test        string     `json:"test,omitempty"`
	Count       int        `json:"count"`
	Flaky       bool       `json:"flaky"`
	FlakyRun    string     `json:"flakyRun,omitempty"` // a run that passed on a tree where it was seen
	FirstSeenAt time.Time  `json:"firstSeenAt"`
	LastSeenAt  time.Time  `json:"lastSeenAt"`
	LastRepo    string     `json:"lastRepo,omitempty"`
	LastCheck   string     `json:"lastCheck,omitempty"`
	LastRunURL  string     `json:"lastRunUrl,omitempty"` // the Place of the last sighting
	Sightings   []Sighting `json:"sightings,omitempty"`  // the latest, when one record is asked for
}

// Sighting is one run or log that showed a signature.
type Sighting struct {
	Source string    `json:"source"` // identifies the run or log; the same one counts once
	Repo   string    `json:"repo,omitempty"`
	RepoID string    `json:"-"` // tells local repositories of one name apart
	Check  string    `json:"check,omitempty"`
	Place  string    `json:"place"` // a job's id, a run's URL or a file's path
	At     time.Time `json:"at"`
}

// LedgerFilter chooses records. Empty fields match all.
type LedgerFilter struct {
	Search   string   `query:"search" doc:"Words that must all occur in the id, text, test, file, type or check"`
	Repo     string   `query:"repo" doc:"A repository's name. Counts and dates are then its own"`
	Category Category `query:"category" doc:"Such as test or lint"`
	Flaky    bool     `query:"flaky" doc:"Only those that also passed on one tree"`
	Sort     string   `query:"sort" doc:"The last seen come first by default" enum:"recent count"`
	Offset   int      `query:"offset" doc:"How many to skip"`
	Limit    int      `query:"limit" doc:"100 by default and at most 1000"`
}

// The orders of the ledger.
const (
	ByRecency = "recent"
	ByCount   = "count"
)

// Sighted hands the ledger the findings of a log that the daemon did not make.
type Sighted struct {
	Sighting Sighting    `json:"sighting"`
	Job      Explanation `json:"job"`
}
