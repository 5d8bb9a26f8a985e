package doctor

import (
	"context"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/ecosystem"
	"actiond/internal/run/host"
	"actiond/internal/run/plugin"
)

func (m Machine) plugins(ctx context.Context) (findings []Finding) {
	here, folder := host.New(m.Home), plugin.UserFolder(m.Env["HOME"])
	here.Serve("", m.Env.List())
	settings, _ := here.Settings() // reported under Storage
	set := here.Plugins(settings).For("", "")
	if m.daemonErr == nil { // it knows its other folders too
		if problems, err := route.ListPluginProblems.Call(ctx, client.Existing(m.Home), nil); err == nil {
			set.Problems = problems
		}
	}
	findings = append(findings, ok("%s built in; %s in %s, beside the program or in config.json",
		phrase.Count(len(ecosystem.Builtins().Definitions), "check"), phrase.Count(len(set.Plugins), "plugin"), folder))
	for _, text := range set.Problems {
		findings = append(findings, problem(Warn, "correct or remove it", "%s", text))
	}
	if off := slices.DeleteFunc([]string{"go-lint", "go-test-fast", "go-build"}, set.Enabled); len(off) > 0 {
		findings = append(findings, problem(Warn, "run `actiond plugins restore-go`", "switched off in every repository: %s", strings.Join(off, ", ")))
	}
	return findings
}
