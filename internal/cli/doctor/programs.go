package doctor

import (
	"context"
	"fmt"
	"runtime"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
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
