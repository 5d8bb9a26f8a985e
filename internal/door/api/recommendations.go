package api

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/run/catalog"
)

// Recommendations says which plugins suit a project.
type Recommendations struct {
	Project struct {
		Languages   []string `json:"detected_languages"`
		Frameworks  []string `json:"detected_frameworks"`
		Type        string   `json:"project_type"`
		Features    []string `json:"features"`
		ConfigFiles []string `json:"config_files_scanned"`
	} `json:"project_analysis"`
	Summary struct {
		Total       int `json:"total_plugins"`
		Recommended int `json:"recommended_plugins"`
		Enabled     int `json:"currently_enabled"`
		Suggestions struct {
			Enable  []string `json:"enable"`
			Disable []string `json:"disable"`
		} `json:"suggestions"`
	} `json:"summary"`
	Recommendations []Recommendation `json:"recommendations"`
	Workflow        string           `json:"workflow_suggestion"`
}

// Recommendation is the advice on one plugin.
type Recommendation struct {
	Name       string  `json:"name"`
	Category   string  `json:"category"`
	Reason     string  `json:"reason"`
	Priority   string  `json:"priority"` // high, medium or low
	Enabled    bool    `json:"enabled"`
	ShouldUse  bool    `json:"should_use"`
	Confidence float64 `json:"confidence"` // 1 where the project's files decide, 0.5 where only a manifest says so
}

// RecommendationsOf returns advice in ActionD's shape.
func RecommendationsOf(advice catalog.Advice) Recommendations {
	var r Recommendations
	r.Project.Languages, r.Project.Frameworks = list(advice.Languages), list(advice.Frameworks)
	r.Project.ConfigFiles, r.Project.Features = list(advice.Manifests), []string{}
	r.Project.Type = cmp.Or(strings.Join(advice.Stacks, "+"), "unknown")
	summary := &r.Summary
	summary.Total, summary.Suggestions.Enable, summary.Suggestions.Disable = len(advice.Checks), []string{}, []string{}
	var quick []string
	for _, c := range advice.Checks {
		r.Recommendations = append(r.Recommendations, recommendationOf(c))
		if c.Enabled {
			summary.Enabled++
		}
		if !c.Suits {
			if c.Enabled && *c.Applies {
				summary.Suggestions.Disable = append(summary.Suggestions.Disable, c.Name)
			}
			continue
		}
		summary.Recommended++
		if !c.Enabled {
			summary.Suggestions.Enable = append(summary.Suggestions.Enable, c.Name)
		}
		if c.Everyday {
			quick = append(quick, c.Name)
		}
		if c.Kind.Evidence() && !slices.Contains(r.Project.Features, string(c.Kind)) {
			r.Project.Features = append(r.Project.Features, string(c.Kind))
		}
	}
	rank := func(r Recommendation) int { return slices.Index([]string{"high", "medium", "low"}, r.Priority) }
	slices.SortStableFunc(r.Recommendations, func(a, b Recommendation) int { return cmp.Compare(rank(a), rank(b)) })
	r.Workflow = "Nothing here would judge the code. Name your checks in .actiond.yml."
	if len(quick) > 0 {
		r.Workflow = "Run `actiond check` as you work (" + strings.Join(quick, ", ") +
			"), and `actiond check --profile full` before you merge."
	}
	return r
}

func recommendationOf(c catalog.Advised) Recommendation {
	r := Recommendation{
		Name: c.Name, Category: string(c.Kind), Reason: c.Reason, Enabled: c.Enabled, ShouldUse: c.Suits,
		Priority: "low", Confidence: 1,
	}
	if c.Everyday {
		r.Priority = "high"
	} else if c.Suits {
		r.Priority = "medium"
	}
	if c.Unverified {
		r.Confidence = 0.5
	}
	return r
}

// list keeps an empty list from being written as null.
func list(items []string) []string { return append([]string{}, items...) }
