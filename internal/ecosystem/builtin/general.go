package builtin

import (
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/builtin/reading"
)

// detectReports adds the built-ins that cover the whole repository.
func (d *detector) detectReports() {
	projects := d.projects
	top := d.newProject("all", "")
	if len(projects) > 0 {
		top.addSecurityScan(projects)
		top.addManifest(projects, check.OnPush)
		top.language = check.OnTag
		top.addManifest(projects, check.OnTag).Profiles = []string{"release"} // a wider one would start the release builds
	}
	const notes = outputDir + "/RELEASE_NOTES.md"
	top.add("release-note", helperCommand+"release-note "+notes, "").Artifacts = []string{notes}
}

func (p *project) addSecurityScan(projects []*project) {
	audits := map[string]struct{ mention, run, tool string }{
		"go":     {"govulncheck", "govulncheck ./...", "govulncheck"},
		"python": {"pip-audit", "pip-audit .", "pip-audit"},
		"node":   {"npm audit", "npm audit --audit-level=high", "npm"},
		"rust":   {"cargo audit", "cargo audit", "cargo-audit"},
	}
	p.add("security_scan", helperCommand+"security_scan", reading.Security)
	for _, other := range projects {
		audit, known := audits[other.language]
		if !known || !p.automates(audit.mention) || other.language == "node" && !p.has(other.dir, "package-lock.json") {
			continue
		}
		if other.language == "python" && p.has(other.dir, "requirements.txt") {
			audit.run = "pip-audit -r requirements.txt"
		}
		other.add("security_scan", audit.run, reading.Security, audit.tool).Cache = false // new advisories appear for the same tree
	}
}

// addManifest describes what the builds of one event leave.
func (p *project) addManifest(projects []*project, event string) *check.Check {
	const file = outputDir + "/artifact-manifest.json"
	words, needs := []string{helperCommand + "artifact_manifest", file}, []string(nil)
	for _, other := range projects {
		for _, c := range other.checks {
			if c.Kind == check.Build && slices.Contains(c.On, event) {
				needs = append(needs, c.Name)
				for _, pattern := range slices.Concat(c.Artifacts, other.built) {
					words = append(words, shell.Quote(pattern))
				}
			}
		}
	}
	manifest := p.add("artifact_manifest", strings.Join(words, " "), "")
	manifest.On, manifest.Needs, manifest.Artifacts = []string{event}, needs, []string{file}
	manifest.Cache = false // it names the commit
	return manifest
}
