package mcp

import (
	"cmp"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/history"
)

type diagnoseInput struct {
	JobID string `json:"job_id,omitempty" jsonschema:"A job's or run's id. Default: the latest failures"`
	Limit int    `json:"limit,omitempty" min:"1" max:"20" jsonschema:"How many failures. Default 5"`
}

// diagnoses is the result in the shape that ActionD's clients read.
type diagnoses struct {
	TotalAnalyzed int         `json:"total_analyzed"`
	Diagnoses     []diagnosis `json:"diagnoses"`
	Causes        []cause     `json:"diagnose_summary"`
	Summary       struct {
		MostCommonCategory string         `json:"most_common_category"`
		Categories         map[string]int `json:"category_breakdown"`
		Severities         map[string]int `json:"severity_breakdown"`
		Checks             []string       `json:"plugins_needing_attention"`
		Recommendations    []string       `json:"recommendations"`
		Urgent             bool           `json:"needs_immediate_attention"`
	} `json:"summary"`
}

type diagnosis struct {
	api.ActionAnalysis
	CreatedAt time.Time `json:"created_at"`
}

type cause struct {
	JobID         string   `json:"job_id"`
	Category      string   `json:"category"`
	ErrorCode     string   `json:"error_code"`
	RootCause     string   `json:"root_cause"`
	Location      string   `json:"location,omitempty"`
	FixSteps      []string `json:"fix_steps"`
	Evidence      string   `json:"evidence,omitempty"`
	Severity      string   `json:"severity"`
	Confidence    float64  `json:"confidence"`
	EvidenceLines []string `json:"evidence_lines"`
}

func (c *call) diagnose(in diagnoseInput) (any, error) {
	ids, err := c.failures(in)
	if err != nil {
		return nil, err
	}
	result := diagnoses{Diagnoses: []diagnosis{}, Causes: []cause{}}
	result.Summary.Categories, result.Summary.Severities = map[string]int{}, map[string]int{}
	result.Summary.Checks, result.Summary.Recommendations = []string{}, []string{}
	for _, id := range ids {
		job, err := route.GetJob.Call(c.ctx, c.Client, id)
		if err != nil {
			return nil, err
		}
		analysis, err := route.AnalyzeJob.Call(c.ctx, c.Client, id)
		if err != nil {
			return nil, err
		}
		result.add(job, analysis)
	}
	return result, nil
}

// failures returns the ids of the jobs that the call asks about.
func (c *call) failures(in diagnoseInput) (ids []string, err error) {
	limit := cmp.Or(in.Limit, 5)
	if in.JobID == "" {
		failed := history.Filter{Status: verdict.StatusFailed, NoTrials: true, Limit: limit}
		jobs, err := route.ListJobs.Call(c.ctx, c.Client, failed)
		for _, job := range jobs {
			ids = append(ids, job.ID)
		}
		return ids, err
	}
	if isEcho(in.JobID) {
		return []string{in.JobID}, nil
	}
	run, err := route.GetRun.Call(c.ctx, c.Client, in.JobID)
	for _, job := range run.Jobs {
		if len(ids) < limit && (job.Status == verdict.StatusFailed || !run.HasID(in.JobID)) {
			ids = append(ids, job.ID)
		}
	}
	return ids, err
}

func (d *diagnoses) add(job api.Action, analysis api.ActionAnalysis) {
	d.TotalAnalyzed++
	d.Diagnoses = append(d.Diagnoses, diagnosis{analysis, job.CreatedAt})
	found := analysis.Analysis
	if found == nil {
		return
	}
	entry := cause{
		JobID: job.ID, Category: found.Category, ErrorCode: found.Type, RootCause: found.Summary, FixSteps: found.Hints,
		Evidence: found.Cause, Severity: found.Severity, Confidence: found.Confidence, EvidenceLines: found.EvidenceLines,
	}
	if job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0 {
		entry.Location = job.Diagnosis.Signatures[0].Location()
	}
	d.Causes = append(d.Causes, entry)

	summary := &d.Summary
	summary.Severities[found.Severity]++
	if summary.Categories[found.Category]++; summary.Categories[found.Category] > summary.Categories[summary.MostCommonCategory] {
		summary.MostCommonCategory = found.Category
	}
	summary.Urgent = summary.Urgent || found.Severity == "critical"
	if !slices.Contains(summary.Checks, job.Name) {
		summary.Checks = append(summary.Checks, job.Name)
	}
	if len(found.Hints) > 0 && !slices.Contains(summary.Recommendations, found.Hints[0]) {
		summary.Recommendations = append(summary.Recommendations, found.Hints[0])
	}
}
