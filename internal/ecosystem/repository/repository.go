// Package repository describes the checks that cover a whole repository, or serve several ecosystems.
package repository

import (
	"time"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "all", Checks: checks, Find: find,
		},
		Helpers: []helper.Command{
			{Name: "security_scan", Run: scanSecrets},
			{Name: "release-note", MinArgs: 1, Run: writeReleaseNotes},
			{Name: "artifact_manifest", MinArgs: 1, Run: writeManifest},
		},
	}
}

var checks = []detect.Definition{
	{
		Name: "formatter", Kind: check.Lint, Profiles: detect.Full,
		Description: "Checks formatting with gofmt, ruff, Black, Prettier, Spotless or rustfmt",
	},
	{Name: "coverage_report", Kind: check.Report, Profiles: detect.Thorough, Description: "Measures test coverage"},
	{
		Name: "security_scan", Kind: check.Report, Profiles: detect.Thorough,
		Description: "Finds committed secrets, and runs the dependency audits that the project uses",
	},
	{
		Name: "integration-test", Kind: check.Test, Profiles: detect.Thorough, On: detect.OnPushAndTag,
		Description: "The integration or end-to-end tests that the usual suite leaves out",
	},
	{
		Name: "benchmark", Kind: check.Report, Profiles: detect.Full, Timeout: 30 * time.Minute,
		Description: "Runs the benchmarks",
	},
	{
		Name: "artifact_manifest", Kind: check.Report, Profiles: detect.Thorough, On: detect.OnPushAndTag,
		Description: "Records the commit, toolchains, lockfiles and the SHA-256 of build outputs",
	},
	{
		Name: "release-note", Kind: check.Report, Profiles: detect.Release, On: detect.OnTag,
		Description: "Writes RELEASE_NOTES.md from the commits since the previous tag",
	},
}
