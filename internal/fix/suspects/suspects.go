// Package suspects guesses which source files a fix must change. It only orders an agent's reading.
package suspects

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/ecosystem"
	"actiond/internal/fix/guard"
	"actiond/internal/sys/git"
)

const (
	maxSuspects = 8
	maxRead     = 3000 // files, those nearest to the failure
	maxFileSize = 1 << 20
)

// The weight of each clue. Likeness of words counts as 1 for the file that has the most.
const (
	inTrace     = 1.0 // for the innermost file, and less for each further one
	wasChanged  = 0.8
	sharesName  = 0.5
	sharesDir   = 0.2
	wasReached  = 0.3
	definesName = 0.7
)

// Clues is what is known of a failure.
type Clues struct {
	Tree    *git.Tree
	Base    *git.Tree // that the branch began with, or nil
	Failure finding.Diagnosis
	Reached []string // the files that the failing tests were seen to read or execute
}

// Rank returns the likeliest source files, and then the tests that the failure names.
func Rank(ctx context.Context, clues Clues) []string {
	var tests, traced, changed []string
	for _, name := range clues.Failure.SuspectFiles {
		if guard.IsTest(name) {
			tests = append(tests, name)
		} else if clues.Tree.Has(name) {
			traced = append(traced, name)
		}
	}
	if clues.Base != nil {
		written, _ := clues.Tree.Since(clues.Base)
		changed = git.Paths(written)
	}
	sources := sourcesNear(clues.Tree, slices.Concat(tests, traced, changed))
	scores := likeness(ctx, clues.Tree, sources, clues.questionOf(ctx, changed))
	for i, name := range traced {
		scores[name] += inTrace / float64(1+i)
	}
	for _, name := range sources {
		for weight, holds := range map[float64]bool{
			wasChanged: slices.Contains(changed, name),
			wasReached: slices.Contains(clues.Reached, name),
			sharesName: slices.ContainsFunc(tests, func(test string) bool { return stem(test) == stem(name) }),
			sharesDir:  slices.ContainsFunc(tests, func(test string) bool { return path.Dir(test) == path.Dir(name) }),
		} {
			if holds {
				scores[name] += weight
			}
		}
	}
	maps.DeleteFunc(scores, func(_ string, score float64) bool { return score == 0 })
	ranked := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), strings.Compare(a, b))
	})
	return append(ranked[:min(len(ranked), maxSuspects)], tests...)
}

// sourcesNear lists the project's own source files, or in a very large one those that share most of a path with the places.
func sourcesNear(tree *git.Tree, places []string) (sources []string) {
	for _, file := range tree.Files {
		isAside := slices.ContainsFunc(strings.Split(path.Dir(file.Path), "/"), func(folder string) bool {
			return folder != "." && !strings.HasPrefix(folder, "_") && ecosystem.Builtins().IsSideFolder(folder)
		})
		if guard.IsCode(file.Path) && !guard.IsTest(file.Path) && !isAside {
			sources = append(sources, file.Path)
		}
	}
	if len(sources) > maxRead && len(places) > 0 {
		shared := func(name string) (n int) {
			for n < len(name) && n < len(places[0]) && name[n] == places[0][n] {
				n++
			}
			return n
		}
		slices.SortStableFunc(sources, func(a, b string) int { return shared(b) - shared(a) })
	}
	return sources[:min(len(sources), maxRead)]
}

// stem is what a test's file and its source are both called.
func stem(name string) string {
	base, _, _ := strings.Cut(strings.ToLower(path.Base(name)), ".")
	if slices.Contains([]string{"index", "__init__", "mod"}, base) {
		base = strings.ToLower(path.Base(path.Dir(name)))
	}
	for _, mark := range []string{"tests", "test", "spec"} {
		base = strings.TrimSuffix(strings.TrimPrefix(base, mark), mark)
	}
	return strings.TrimSuffix(strings.Trim(base, "_-"), "s")
}
