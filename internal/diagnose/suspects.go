package diagnose

import (
	"cmp"
	"path"
	"slices"

	"actiond/internal/core/finding"
)

const maxSuspects = 10

// suspects ranks the files that the failures name, the changed ones higher. A changed file that no failure names
// leads the unchanged ones if a failing test has reached it, and follows them if it only lies beside the cause.
func (a *analysis) suspects(failures []*failure) []string {
	files, scores := []string{}, map[string]float64{}
	add := func(file string, score float64) {
		if scores[file] == 0 {
			files = append(files, file)
		}
		scores[file] = max(scores[file], score)
	}
	for rank, f := range failures {
		for depth, file := range f.files {
			add(file, 1/float64(1+rank+depth)+when(slices.Contains(a.opts.ChangedFiles, file), 2))
		}
	}
	cause, room := failures[0], maxSuspects/2 // the named files keep theirs
	reached := map[string]bool{}
	for _, file := range a.opts.Reached {
		reached[file] = cause.kind.Category == finding.Test
	}
	for _, file := range a.opts.ChangedFiles {
		isBeside := len(cause.files) > 0 && path.Dir(file) == path.Dir(cause.files[0]) && path.Ext(file) == path.Ext(cause.files[0])
		switch {
		case reached[file] && room > 0:
			room--
			add(file, 1.5+when(isBeside, 0.25))
		case isBeside:
			add(file, 0.75)
		}
	}
	slices.SortStableFunc(files, func(x, y string) int { return cmp.Compare(scores[y], scores[x]) })
	return files[:min(len(files), maxSuspects)]
}
