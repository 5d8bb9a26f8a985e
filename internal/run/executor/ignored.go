package executor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/match"
	"actiond/internal/logs/redact"
	"actiond/internal/run/plan"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// bringIncluded copies the plan's ignored files into the workspace, unless an agent's work runs there.
func (x *execution) bringIncluded() error {
	if len(x.Plan.Included) == 0 || x.Repo.Root == "" || x.Confine != nil {
		return nil
	}
	root, err := os.OpenRoot(x.workspace.Root) // a link of the tree must not lead us out of it
	if err != nil {
		return err
	}
	defer root.Close()
	for name, planned := range x.Plan.Included {
		content, digest, _ := plan.ReadIncluded(x.Repo.Root, name)
		if digest != planned {
			return fmt.Errorf("%s has changed since the run was asked for; check again", name)
		}
		if disk.LinkStampOf(filepath.Join(x.workspace.Root, name)).Exists() {
			continue
		}
		mode := os.FileMode(0o600 | disk.StampOf(filepath.Join(x.Repo.Root, name)).Mode&0o100)
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, mode)); err != nil {
			return fmt.Errorf("cannot include %s: %w", name, err)
		}
	}
	return nil
}

// includedSecrets returns the values to mask: all but the shortest of an environment file, and of others those that
// look secret.
func includedSecrets(order Order) (values []string) {
	const shortest, largestFile = 8, 256 << 10
	for name := range order.Plan.Included {
		if order.Repo.Root == "" || disk.StampOf(filepath.Join(order.Repo.Root, name)).Size > largestFile {
			continue
		}
		content, _, _ := plan.ReadIncluded(order.Repo.Root, name) // bringIncluded refuses one that is gone
		text, _ := usertext.Decode(content)
		isEnv := slices.Contains(strings.Split(path.Base(name), "."), "env")
		for _, set := range match.AllGroups(`(?m)([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^"'\s]+)["']?,?[ \t\r]*(?:#.*)?$`,
			string(text)) {
			if redact.IsSecret(set[1], set[2]) || strings.Contains(strings.ToLower(set[1]), "_auth") ||
				isEnv && len(set[2]) >= shortest {
				values = append(values, set[2])
			}
		}
		if env, _ := usertext.ParseEnv(name, content, map[string]string{}); isEnv {
			isShort := func(value string) bool { return len(value) < shortest }
			values = append(values, slices.DeleteFunc(slices.Collect(maps.Values(env)), isShort)...)
		}
	}
	return values
}

// missedIgnored returns the paths that a check has looked for in vain, and that the user's checkout has.
func (x *execution) missedIgnored(w *watch) (names []string) {
	const most = 5
	if w.observer == nil || x.Repo.Root == "" {
		return nil
	}
	for missed, touch := range w.observer.Whole().Touches {
		name, isInside := strings.CutPrefix(missed, w.site.Root+"/")
		if isInside && touch.Kind == observe.Absent && touch.Access&(observe.Made|observe.Written) == 0 &&
			!x.isToolsOwn(name) &&
			disk.StampOf(filepath.Join(x.Repo.Root, name)).Exists() && !disk.LinkStampOf(missed).Exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names[:min(most, len(names))]
}

// isToolsOwn reports whether a path is an install, a cache or litter, which tools look for and can do without.
func (x *execution) isToolsOwn(name string) bool {
	patterns := slices.Concat(ecosystem.Known().Files.Litter,
		[]string{".git", "target", "*cache*", "*.tsbuildinfo", "coverage", "*.log"})
	for _, kept := range (check.Retained{Keep: x.Plan.Keep}).Patterns() {
		patterns = append(patterns, path.Base(kept))
	}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, part)
			return matches
		})
	})
}
