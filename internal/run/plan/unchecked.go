package plan

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

func judges(c check.Check) bool { return c.Kind.Evidence() && c.Skip == "" }

// whyUnchecked says why a request has chosen no check that could give a pass, or "" if the tree simply has none.
func whyUnchecked(ctx context.Context, repo *git.Repo, suite check.Suite, filter check.Filter) string {
	if len(filter.Names) > 0 {
		return "the named checks cannot give a pass on their own"
	}
	if name := ignoredManifest(ctx, repo); name != "" {
		return fmt.Sprintf("git ignores %s, so it is not in the tree under test (`git check-ignore -v` names the rule)", name)
	}
	for _, c := range suite.Checks {
		if why := filter.WhyNot(c); judges(c) && why != "" {
			return c.Name + " " + why
		}
	}
	return ""
}

// ignoredManifest returns an ignored file of the checkout that would have led to checks.
func ignoredManifest(ctx context.Context, repo *git.Repo) string {
	if repo.Root == "" {
		return ""
	}
	// Git lists a wholly ignored folder without entering it. A failure only costs the advice.
	listed, _ := repo.Runner(repo.Root).Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, entry := range git.Records(listed) {
		dir, name := path.Split(entry)
		if !ecosystem.Builtins().MayBeProject(strings.TrimSuffix(dir, "/")) {
			continue
		}
		for _, manifest := range ecosystem.Builtins().Manifests {
			if name == manifest || name == "" && disk.StampOf(filepath.Join(repo.Root, dir, manifest)).Exists() {
				return dir + manifest
			}
		}
	}
	return ""
}
