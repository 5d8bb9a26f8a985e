package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
)

// The range of confidence that ActionD's clients expect.
const minConfidence, maxConfidence = 0.3, 0.95

// Analyze explains a job in ActionD's terms. One that has not failed has no analysis.
func (r *Reader) Analyze(ctx context.Context, id string) (api.JobAnalysis, error) {
	job, err := r.Job(ctx, id)
	result := api.JobAnalysis{
		JobID: job.ID, Plugin: job.PluginName, Repo: job.Repo, Status: job.Status, DurationMS: job.DurationMS,
		ErrorSummary: job.ErrorSummary, RelatedFiles: []string{},
	}
	if err != nil || job.Status != verdict.StatusFailed {
		return result, err
	}
	diagnosis, err := r.engine.Explainer.Diagnose(ctx, job.ID, 0, 0)
	if err != nil {
		return result, err
	}
	result.Analysis, result.RelatedFiles = analysisOf(diagnosis.Jobs[0], job.Error), diagnosis.SuspectFiles
	return result, nil
}

func analysisOf(diagnosis finding.Explanation, reason string) *api.Analysis {
	cause := finding.Signature{Category: finding.Unknown, Evidence: reason}
	if len(diagnosis.Signatures) > 0 {
		cause = diagnosis.Signatures[0]
	}
	analysis := &api.Analysis{
		Category: string(cause.Category), Type: cmp.Or(cause.Type, "unknown_error"), Summary: cause.Headline(), Cause: cause.Evidence,
		Hints: append([]string{}, cause.Hints...), RelatedFile: cause.File, Severity: "critical",
		Confidence: min(max(cause.Confidence, minConfidence), maxConfidence), EvidenceLines: strings.Split(cause.Evidence, "\n"),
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

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
