package catalog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/git"
)

// Recommend says which built-ins and plugins suit the project in dir. It asks
// the detection that a check uses, so the two cannot disagree.
func (cat *Catalog) Recommend(ctx context.Context, dir string) (api.Recommendations, error) {
	var r api.Recommendations
	if dir == "" {
		return r, fault.New(fault.Usage, "dir must name a folder of the project")
	}
	v, err := cat.inventory(ctx, dir, func(tree *git.Tree) { analyseProject(ctx, tree, &r) })
	if err != nil {
		return r, err
	}
	summary := &r.Summary
	summary.Suggestions.Enable, summary.Suggestions.Disable, r.Project.Features = []string{}, []string{}, []string{}
	var quick []string
	for _, p := range v.list() {
		advice := v.advise(p)
		r.Recommendations = append(r.Recommendations, advice)
		if summary.Total++; p.Enabled {
			summary.Enabled++
		}
		switch {
		case advice.ShouldUse && !p.Enabled:
			summary.Suggestions.Enable = append(summary.Suggestions.Enable, p.Name)
		case !advice.ShouldUse && p.Enabled && *p.Applies:
			summary.Suggestions.Disable = append(summary.Suggestions.Disable, p.Name)
		}
		if advice.ShouldUse {
			summary.Recommended++
		}
		if advice.Priority == "high" {
			quick = append(quick, p.Name)
		}
		if advice.ShouldUse && check.Kind(p.Kind).Evidence() && !slices.Contains(r.Project.Features, p.Kind) {
			r.Project.Features = append(r.Project.Features, p.Kind)
		}
	}
	rank := func(r api.Recommendation) int { return slices.Index([]string{"high", "medium", "low"}, r.Priority) }
	slices.SortStableFunc(r.Recommendations, func(a, b api.Recommendation) int { return cmp.Compare(rank(a), rank(b)) })
	r.Workflow = "Nothing here would judge the code. Name your checks in .actiond.yml."
	if len(quick) > 0 {
		r.Workflow = fmt.Sprintf("Run `actiond check` as you work (%s), and `actiond check --profile full` before you merge.", strings.Join(quick, ", "))
	}
	return r, nil
}

func (v inventory) advise(p api.Plugin) api.Recommendation {
	advice := api.Recommendation{Name: p.Name, Category: p.Kind, Priority: "low", Enabled: p.Enabled, Confidence: 1}
	installed, isInstalled := v.Set.Find(p.Name)
	switch {
	case !*p.Applies:
		advice.Reason = "nothing in the project calls for it"
		return advice
	case isInstalled && installed.Bundled && p.Source == installed.Path:
		advice.Reason = "it is part of ActionD's bundle and judges nothing"
		return advice
	case isInstalled && p.Source == installed.Path:
		advice.Reason, advice.Confidence = cmp.Or(p.Description, "its manifest admits this project"), 0.5
	default:
		advice.Reason = cmp.Or(p.Description, "the project defines it")
	}
	advice.ShouldUse, advice.Priority = true, "medium"
	if check.Kind(p.Kind).Evidence() && slices.Contains(p.Profiles, check.DefaultProfile) && slices.Contains(p.Triggers, "git.push") {
		advice.Priority = "high"
	}
	return advice
}

func analyseProject(ctx context.Context, tree *git.Tree, r *api.Recommendations) {
	const maxManifestSize = 1 << 20
	project := &r.Project
	project.Frameworks, project.ConfigFiles = []string{}, []string{}
	project.Languages = append([]string{}, ecosystem.Builtins().Languages(tree.Has)...)
	for file, marks := range ecosystem.Known().Frameworks {
		content, err := tree.Read(ctx, file, maxManifestSize)
		if err != nil {
			continue
		}
		project.ConfigFiles, content = append(project.ConfigFiles, file), bytes.ToLower(content)
		for framework, mark := range marks {
			if bytes.Contains(content, []byte(mark)) && !slices.Contains(project.Frameworks, framework) {
				project.Frameworks = append(project.Frameworks, framework)
			}
		}
	}
	slices.Sort(project.Frameworks)
	slices.Sort(project.ConfigFiles)
	stacks := slices.DeleteFunc(slices.Clone(project.Languages), func(tag string) bool {
		return !slices.Contains(ecosystem.Known().Stacks, tag)
	})
	project.Type = cmp.Or(strings.Join(stacks, "+"), "unknown")
}
