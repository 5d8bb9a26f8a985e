package finding

import (
	"fmt"
	"slices"
)

// NewDiagnosis gathers jobs and merges their suspect files, each job's best first.
// Set Markdown from [Diagnosis.Card] once the run's details and the sightings are filled in.
func NewDiagnosis(jobs ...Explanation) Diagnosis {
	d := Diagnosis{SuspectFiles: []string{}, Jobs: append([]Explanation{}, jobs...)}
	for rank, more := 0, true; more; rank++ {
		more = false
		for _, job := range jobs {
			if rank >= len(job.SuspectFiles) {
				continue
			}
			more = true
			if file := job.SuspectFiles[rank]; !slices.Contains(d.SuspectFiles, file) {
				d.SuspectFiles = append(d.SuspectFiles, file)
			}
		}
	}
	return d
}

// Location is "file:line", "file" or empty.
func (s Signature) Location() string {
	if s.File == "" || s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d", s.File, s.Line)
}

// facts are the short remarks that every view puts beside a signature.
func (s Signature) facts() []string {
	facts := []string{string(s.Category)}
	if s.Label != "" {
		facts = append(facts, string(s.Label))
	}
	switch {
	case s.SeenCount == 1:
		facts = append(facts, "first time seen")
	case s.SeenCount > 1:
		facts = append(facts, fmt.Sprintf("seen %d×", s.SeenCount))
	}
	if s.LogLine > 0 {
		facts = append(facts, fmt.Sprintf("log line %d", s.LogLine))
	}
	return facts
}

const (
	noFailure     = "no failure found"
	transientNote = "This looks transient: a plain retry may pass."
)
