package repository

import (
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
)

// find adds the built-ins that cover the whole repository.
func find(d *detect.Detector) {
	projects := d.Projects
	top := d.NewProject("")
	if len(projects) > 0 {
		top.Add("security_scan", detect.HelperCommand+"security_scan", reading.Security)
		for _, p := range projects {
			addAudit(p)
		}
		addManifest(top, projects, check.OnPush)
		top.Language = check.OnTag
		// a wider one would start the release builds
		addManifest(top, projects, check.OnTag).Profiles = []string{"release"}
	}
	const notes = detect.OutputDir + "/RELEASE_NOTES.md"
	top.Add("release-note", detect.HelperCommand+"release-note "+notes, "").Artifacts = []string{notes}
}

func addAudit(p *detect.Project) {
	for _, audit := range p.Audits {
		if p.Automates(audit.Mention) && (audit.Needs == "" || p.Has(p.Dir, audit.Needs)) {
			// New advisories appear for the same tree.
			p.Add("security_scan", audit.Run, reading.Security, audit.Tool).Cache = false
			return
		}
	}
}

// addManifest describes what the builds of one event leave.
func addManifest(p *detect.Project, projects []*detect.Project, event string) *check.Check {
	const file = detect.OutputDir + "/artifact-manifest.json"
	words, needs := []string{detect.HelperCommand + "artifact_manifest", file}, []string(nil)
	for _, other := range projects {
		for _, c := range other.Checks {
			if c.Kind == check.Build && slices.Contains(c.On, event) {
				needs = append(needs, c.Name)
				for _, pattern := range slices.Concat(c.Artifacts, other.Built) {
					words = append(words, shell.Quote(pattern))
				}
			}
		}
	}
	manifest := p.Add("artifact_manifest", strings.Join(words, " "), "")
	manifest.On, manifest.Needs, manifest.Artifacts = []string{event}, needs, []string{file}
	manifest.Cache = false // it names the commit
	return manifest
}
