package explain

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/joblog"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// missedIgnored returns the ignored files and folders of the checkout that a job was seen to miss. For a tool that
// only lists folders, or that nobody has observed, it goes by what the log says is missing.
func (x *Explainer) missedIgnored(ctx context.Context, end Ending) (names []string) {
	hasFailed := end.Outcome == verdict.Failed || end.FailedSetup != ""
	if end.Run.Location.Root == "" || end.Run.Trial != "" || !hasFailed && end.Ignored == nil {
		return nil
	}
	complaints := ""
	if hasFailed {
		for line := range strings.Lines(endsOf(joblog.Path(x.host.Home.Job(end.JobID)))) {
			if speaksOfMissing(line) {
				complaints += line
			}
		}
	}
	if complaints == "" && end.Ignored == nil {
		return nil
	}
	repo, err := x.host.Library.Open(end.Run.Location, x.host.Env(nil))
	if err != nil {
		return nil
	}
	defer repo.Close()
	// A failure only costs the advice.
	listed, _ := repo.Runner(repo.Root).Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
		"--directory")
	for _, entry := range git.Records(listed) {
		name := strings.TrimSuffix(entry, "/")
		isSeen := slices.ContainsFunc(end.Ignored, func(missed string) bool { return disk.Within(missed, name) })
		_, isIncluded := end.Plan.Included[name]
		if !isIncluded && (isSeen || isComplainedOf(name, complaints) &&
			!disk.LinkStampOf(path.Join(end.Workspace, name)).Exists()) {
			names = append(names, name)
		}
	}
	return names
}

func isComplainedOf(name, complaints string) bool {
	const shortest = 4
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	switch {
	case ecosystem.Builtins().IsInstalled(base) || slices.Contains(ecosystem.Known().Files.Litter, base):
		return false
	case path.Ext(base) == ".go":
		return strings.Contains(complaints, "undefined: ")
	case path.Ext(base) == ".py" && len(stem) >= shortest:
		return strings.Contains(complaints, stem+"'")
	}
	return strings.ContainsAny(name, "./") && strings.Contains(complaints, name)
}

// IgnoredAdvice words what a job has missed.
func IgnoredAdvice(job string, names []string) string {
	return fmt.Sprintf("%s looked for %s, which git ignores, and so checks do not get. "+
		"Add `include: [%s]` to .actiond.yml, or a `setup` that makes it.", job, phrase.List(names), strings.Join(names,
		", "))
}
