package api

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// The range of confidence that ActionD's clients expect.
const minConfidence, maxConfidence = 0.3, 0.95

// ActionAnalysis is a job's diagnosis in the shape that ActionD's clients read.
type ActionAnalysis struct {
	JobID        string         `json:"job_id"`
	Name         string         `json:"plugin"`
	Repo         string         `json:"repo"`
	Status       verdict.Status `json:"status"`
	DurationMS   int64          `json:"duration_ms"`
	ErrorSummary string         `json:"error_summary"`
	Analysis     *Analysis      `json:"analysis"` // nil unless the job failed
	RelatedFiles []string       `json:"related_files"`
}

// Analysis is the likeliest cause of a failure.
type Analysis struct {
	Category         string   `json:"category"`
	Type             string   `json:"type"`
	Summary          string   `json:"summary"`
	Cause            string   `json:"cause"`
	Hints            []string `json:"hints"`
	RelatedFile      string   `json:"related_file,omitempty"`
	Severity         string   `json:"severity"` // "warning" when a retry may pass, else "critical"
	Confidence       float64  `json:"confidence"`
	EvidenceLines    []string `json:"evidence_lines"`
	AlternativeTypes []string `json:"alternative_types,omitempty"`
}

// AnalysisOf explains a job by its diagnosis, which is empty unless the job has failed.
func AnalysisOf(job Action, diagnosis finding.Diagnosis) ActionAnalysis {
	result := ActionAnalysis{
		JobID: job.ID, Name: job.Name, Repo: job.Repo, Status: job.Status, DurationMS: job.DurationMS,
		ErrorSummary: job.ErrorSummary, RelatedFiles: list(diagnosis.SuspectFiles),
	}
	if len(diagnosis.Jobs) > 0 {
		result.Analysis = likeliestCause(diagnosis.Jobs[0], job.Error)
	}
	return result
}

func likeliestCause(diagnosis finding.Explanation, reason string) *Analysis {
	cause := finding.Signature{Category: finding.Unknown, Evidence: reason}
	if len(diagnosis.Signatures) > 0 {
		cause = diagnosis.Signatures[0]
	}
	analysis := &Analysis{
		Category: string(cause.Category), Type: cmp.Or(cause.Type, "unknown_error"), Summary: cause.Text,
		Cause: cause.Evidence, EvidenceLines: strings.Split(cause.Evidence, "\n"), Hints: list(cause.Hints),
		RelatedFile: cause.File, Severity: "critical", Confidence: min(max(cause.Confidence, minConfidence), maxConfidence),
	}
	if analysis.Type == "out_of_memory" {
		analysis.Category = "resource"
	}
	if diagnosis.Transient {
		analysis.Severity = "warning"
	}
	if cause.Rerun != "" {
		analysis.Hints = append(analysis.Hints, "Run it again with: "+cause.Rerun)
	}
	for _, other := range diagnosis.Signatures {
		if other.Type != analysis.Type && !slices.Contains(analysis.AlternativeTypes, other.Type) {
			analysis.AlternativeTypes = append(analysis.AlternativeTypes, other.Type)
		}
	}
	return analysis
}
