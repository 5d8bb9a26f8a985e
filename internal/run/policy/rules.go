// Package policy judges the jobs of a run against a project's rules.
package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/usertext"
)

// The rules' place in a tree, and the limit of their size.
const (
	File        = ".actiond/policy-rules.json"
	MaxFileSize = 64 << 10
)

// decidingSection is the one that decides the job. The others only give signals.
const decidingSection = "merge"

// rules is one section of the file. A rule that is left out asks for nothing.
type rules struct {
	LintPass         bool    `json:"lint_pass"`
	TestPassRate     float64 `json:"test_pass_rate"`
	MinCoverage      float64 `json:"min_coverage"`
	NoCritical       bool    `json:"no_critical_vulnerabilities"`
	ArtifactRequired bool    `json:"artifact_required"`
}

func defaults() map[string]rules {
	return map[string]rules{
		decidingSection: {LintPass: true, TestPassRate: 0.8},
		"release":       {LintPass: true, TestPassRate: 1, MinCoverage: 50, NoCritical: true, ArtifactRequired: true},
		"deploy":        {LintPass: true, TestPassRate: 1, MinCoverage: 60, NoCritical: true, ArtifactRequired: true},
	}
}

// parse lets the file's sections replace the default ones. It refuses unknown
// keys, because a misspelt rule would silently ask for nothing.
func parse(content []byte) (map[string]rules, error) {
	var typed struct{ Merge, Release, Deploy *rules }
	var keys map[string]json.RawMessage
	for _, target := range []any{&keys, &typed} {
		if err := usertext.UnmarshalJSON(File, content, target); err != nil {
			return nil, err
		}
	}
	sections := defaults()
	if err := verifyKeys(keys, slices.Sorted(maps.Keys(sections))); err != nil {
		return nil, err
	}
	for i, section := range []*rules{typed.Merge, typed.Release, typed.Deploy} {
		if section == nil {
			continue
		}
		name := []string{decidingSection, "release", "deploy"}[i]
		var given map[string]json.RawMessage
		_ = json.Unmarshal(keys[name], &given) // it was read as an object above
		if err := verifyKeys(given, []string{"lint_pass", "test_pass_rate", "min_coverage", "no_critical_vulnerabilities", "artifact_required"}); err != nil {
			return nil, err
		}
		if section.TestPassRate < 0 || section.TestPassRate > 1 || section.MinCoverage < 0 || section.MinCoverage > 100 || 0 < section.MinCoverage && section.MinCoverage < 1 {
			return nil, fmt.Errorf("%s: in %q, test_pass_rate is a fraction from 0 to 1 and min_coverage a percentage: 0, or 1 to 100", File, name)
		}
		sections[name] = *section
	}
	return sections, nil
}

func verifyKeys(object map[string]json.RawMessage, known []string) error {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		isRemark := strings.HasPrefix(key, "_") || strings.HasPrefix(key, "$") || key == "version" || key == "description"
		if !isRemark && !slices.Contains(known, key) {
			return fmt.Errorf("%s: unknown key %q; %s", File, key, usertext.Suggest(key, known))
		}
		if !isRemark && string(object[key]) == "null" {
			return fmt.Errorf("%s: %q is null; give it a value, or remove it", File, key)
		}
	}
	return nil
}
