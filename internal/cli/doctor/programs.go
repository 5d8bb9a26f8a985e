package doctor

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/door/route"
	"actiond/internal/ecosystem"
	"actiond/internal/fix/agent"
	"actiond/internal/run/host"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/sandbox"
)

func (m Machine) system(context.Context) []Finding {
	findings := []Finding{ok("actiond %s on %s/%s", build.Current().Version, runtime.GOOS, runtime.GOARCH)}
	if !disk.StampOf(m.Env["HOME"]).IsDir() {
		findings = append(findings, problem(Warn, "set HOME; toolchains keep their caches there", "HOME (%q) is not a folder", m.Env["HOME"]))
	}
	if _, found := m.Env.LookPath("actiond", ""); !found {
		findings = append(findings, problem(Info, "move it to a folder on PATH, where LGH looks for it", "actiond is not on PATH"))
	}
	return findings
}

func (m Machine) git(ctx context.Context) []Finding {
	const remedy, oldestMinor = "install git 2.31 or later", 31
	runner, err := git.NewRunner(m.Env, "/")
	version := ""
	if err == nil {
		version, err = runner.Line(ctx, "version")
	}
	if err != nil {
		return []Finding{problem(Fatal, remedy, "%v", err)}
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < oldestMinor {
		return []Finding{problem(Fatal, remedy, "%s is too old", version)}
	}
	return []Finding{ok("%s", version)}
}

func (m Machine) toolchains(context.Context) (findings []Finding) {
	for _, tool := range ecosystem.Known().Programs {
		if path, found := m.Env.LookPath(tool[0], ""); found {
			findings = append(findings, ok("%s is %s", tool[0], path))
		} else {
			findings = append(findings, problem(Info, "install it "+tool[1], "%s is not on PATH", tool[0]))
		}
	}
	return findings
}

// agent says whether `actiond fix` could run, and how well it would be confined.
func (m Machine) agent(context.Context) (findings []Finding) {
	if found, err := agent.Find(m.config.Agent, m.Env); err != nil {
		cause, remedy, _ := strings.Cut(err.Error(), "; ")
		findings = append(findings, problem(Info, cmp.Or(remedy, "correct it"), "`actiond fix` has no agent: %s", cause))
	} else {
		findings = append(findings, ok("the agent is %s (%s), with %s", found.Name, found.Program, cmp.Or(found.Model, "the model that it chooses")))
	}
	switch box, err := sandbox.Detect(); {
	case err == nil:
		return append(findings, ok("agents are confined by %s, which does not prevent: %s", box.Method, strings.Join(box.Gaps, "; ")))
	case m.config.Agent.AllowUnconfined:
		return append(findings, problem(Warn, err.Error(), "agents run with all your rights"))
	default:
		return append(findings, problem(Info, err.Error(), "no agent will run"))
	}
}

func (m Machine) plugins(ctx context.Context) (findings []Finding) {
	here, folder := host.New(m.Home), plugin.UserFolder(m.Env["HOME"])
	here.Serve("", m.Env.List())
	settings, _ := here.Settings() // reported under Storage
	set := here.Plugins(settings).For("", "")
	if m.daemonErr == nil { // it knows its other folders too
		if problems, err := route.ListPluginProblems.Call(ctx, m.client, nil); err == nil {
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
