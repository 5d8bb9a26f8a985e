package runreport

import (
	"cmp"
	"context"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
)

// The number of commits in a report.
const (
	DefaultCommits = 10
	MaxCommits     = 100
)

const uncommittedNote = "the working tree has uncommitted changes, which no verdict here covers"

// Query chooses what a run report is about.
type Query struct {
	Dir       string   `json:"dir"`              // any folder of the repository
	Env       []string `json:"env,omitempty"`    // the caller's; empty means the daemon's
	Commit    string   `json:"commit,omitempty"` // this one alone; empty means HEAD and those before it
	TaskID    string   `json:"task_id,omitempty"`
	ProjectID string   `json:"project_id,omitempty"`
	Limit     int      `json:"limit,omitempty"`
}

// Report is a run report, in the shape that ActionD's clients read.
type Report struct {
	Repo         string       `json:"repo"`
	GeneratedAt  time.Time    `json:"generated_at"`
	CommitFilter string       `json:"commit_filter,omitempty"`
	TaskID       string       `json:"task_id,omitempty"`
	ProjectID    string       `json:"project_id,omitempty"`
	Limitations  []string     `json:"limitations"`
	WhatChanged  []Change     `json:"what_changed"`
	Intent       Intent       `json:"intent"`
	Verification Verification `json:"verification"` // of the first of WhatChanged
	Trust        Trust        `json:"trust"`
	Handoff      TaskState    `json:"handoff"`
	Recovery     Recovery     `json:"recovery"`
	Coverage     Coverage     `json:"coverage"`
}

// Change is one commit.
type Change struct {
	CommitSHA    string               `json:"commit_sha"`
	Author       string               `json:"author"`
	Message      string               `json:"message"`
	Source       string               `json:"source"` // "native" when a job carries its intent, else "reconstructed"
	Intent       string               `json:"intent,omitempty"`
	Verification verdict.Verification `json:"verification"`
}

// Intent says why the work was done.
type Intent struct {
	Status        string `json:"status"`
	TaskID        string `json:"task_id,omitempty"`
	EvidenceLevel int    `json:"evidence_level"`
	Detail        string `json:"detail"`
}

// Trust says how far the verification goes.
type Trust struct {
	MaxTier            Tier   `json:"max_tier"`
	TierImplemented    bool   `json:"tier_implemented"`
	VerifierProvenance bool   `json:"verifier_provenance"` // every verifier names its version
	HasFullPass        bool   `json:"has_full_pass"`
	Confidence         string `json:"confidence"`
	Detail             string `json:"detail"`
}

// TaskState is what a task service knows of the work.
type TaskState struct {
	Status string `json:"status"`
	TaskID string `json:"task_id,omitempty"`
	Detail string `json:"detail"`
}

// Recovery names commits to go back to.
type Recovery struct {
	EvidenceLevel  int      `json:"evidence_level"`
	LevelDetail    string   `json:"level_detail"`
	RecoveryPoints []string `json:"recovery_points"`
}

// Coverage counts the commits that have an intent, and those that have a verdict.
type Coverage struct {
	MutationsTotal         int     `json:"mutations_total"`
	NativeMutations        int     `json:"native_mutations"`
	ReconstructedMutations int     `json:"reconstructed_mutations"`
	NativeCoverage         float64 `json:"native_coverage"`
	VerificationCoverage   float64 `json:"verification_coverage"`
	UnverifiedMutations    int     `json:"unverified_mutations"`
}

// Report reports on the latest commits.
func (r *Reporter) Report(ctx context.Context, query Query) (Report, error) {
	limit := cmp.Or(query.Limit, DefaultCommits)
	if limit < 1 || limit > MaxCommits {
		return Report{}, fault.New(fault.Usage, "the limit must be from 1 to %d commits, not %d", MaxCommits, limit)
	}
	if query.Commit != "" {
		limit = 1
	}
	h, err := r.lineage(ctx, query.Dir, query.Env, query.Commit, limit)
	if err != nil {
		return Report{}, err
	}
	report := Report{
		Repo: h.repo, GeneratedAt: now(), CommitFilter: query.Commit, TaskID: query.TaskID, ProjectID: query.ProjectID,
		Limitations: []string{
			"verification and trust are about the first commit listed, and rest only on stored jobs on its exact tree",
			"runs on other machines, and runs that were cleaned up, are not seen",
		},
		Recovery: Recovery{EvidenceLevel: 1, LevelDetail: "these commits exist; going back to them has not been tried"},
	}
	if h.uncommitted {
		report.Limitations = append(report.Limitations, uncommittedNote)
	}
	for i, commit := range h.commits {
		verification, err := r.verify(ctx, commit)
		if err != nil {
			return Report{}, err
		}
		if i == 0 {
			report.Verification = verification
		}
		if i < 3 {
			report.Recovery.RecoveryPoints = append(report.Recovery.RecoveryPoints, commit.ID)
		}
		change := Change{CommitSHA: commit.ID, Author: commit.Author, Message: commit.Subject, Source: "reconstructed", Verification: verification.Status}
		change.Intent = verification.intent
		if change.Intent != "" {
			change.Source = "native"
		}
		report.WhatChanged = append(report.WhatChanged, change)
	}
	report.Intent, report.Trust, report.Coverage = intentOf(query.TaskID, report.Verification.intent), trustIn(report.Verification), coverageOf(report.WhatChanged)
	report.Handoff = TaskState{Status: "unknown", TaskID: report.Intent.TaskID, Detail: "no task service is consulted"}
	return report, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func intentOf(given, recorded string) Intent {
	switch {
	case given != "" && given != recorded:
		return Intent{Status: "known", TaskID: given, EvidenceLevel: 2, Detail: "given by the caller; the commit's jobs do not carry it"}
	case recorded != "":
		return Intent{Status: "known", TaskID: recorded, EvidenceLevel: 2, Detail: "named in the commit's subject"}
	}
	return Intent{Status: "unknown", Detail: "no task id was given, and no job of the commit carries one; write task:ID in a commit's subject"}
}

func trustIn(v Verification) Trust {
	trust := Trust{MaxTier: v.tier, TierImplemented: true, HasFullPass: v.tier == Full}
	trust.VerifierProvenance = len(v.Checks) > 0 &&
		!slices.ContainsFunc(v.Checks, func(one Standing) bool { return one.VerifierVersion == "" })
	switch v.tier {
	case Full:
		trust.Confidence, trust.Detail = "high", "a full or release profile passed"
	case Fast:
		trust.Confidence, trust.Detail = "medium", "only the fast profile has passed"
	default:
		trust.Confidence, trust.Detail = "low", v.Detail
	}
	return trust
}

func coverageOf(changes []Change) Coverage {
	c := Coverage{MutationsTotal: len(changes)}
	for _, change := range changes {
		if change.Intent != "" {
			c.NativeMutations++
		}
		if change.Verification == verdict.Unknown {
			c.UnverifiedMutations++
		}
	}
	c.ReconstructedMutations = c.MutationsTotal - c.NativeMutations
	c.NativeCoverage = float64(c.NativeMutations) / float64(c.MutationsTotal)
	c.VerificationCoverage = float64(c.MutationsTotal-c.UnverifiedMutations) / float64(c.MutationsTotal)
	return c
}
