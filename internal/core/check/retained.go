package check

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CacheFolder lies beside a workspace's tree, and holds the folders that CacheVariable names.
const CacheFolder = ".actiond-cache"

// Retained says, in gitignore patterns, what survives in a workspace between runs.
type Retained struct {
	// Keep is what set-ups make. It survives as they left it, and nothing that a check adds does.
	Keep []string `json:"keep,omitempty"`
	// Caches are written by checks, through a tool that verifies them against the sources.
	Caches []string `json:"caches,omitempty"`
}

// Patterns covers all that is no source: the kept paths, and the folders that hold the caches.
func (r Retained) Patterns() []string {
	patterns := slices.Clone(r.Keep)
	for _, cache := range r.Caches {
		if folder, _, found := strings.Cut(cache, "/*"); found && !strings.HasPrefix(folder, "!") {
			patterns = append(patterns, folder+"/")
		}
	}
	return slices.Compact(patterns)
}

// IsCached reports whether a path of the tree is one of Caches, or lies in one.
func (r Retained) IsCached(name string) bool {
	return slices.ContainsFunc(r.Caches, func(pattern string) bool {
		return doublestar.MatchUnvalidated(strings.Trim(pattern, "/")+"/**", name)
	})
}

// Reserves reports whether a path of the tree is a place for something retained, or leads to one.
func (r Retained) Reserves(name string) bool {
	return slices.ContainsFunc(r.Patterns(), func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		for pattern = strings.TrimPrefix(pattern, "/"); pattern != "." && path.Base(pattern) != "**"; pattern = path.Dir(pattern) {
			if doublestar.MatchUnvalidated(pattern, name) {
				return true
			}
		}
		return false
	})
}
