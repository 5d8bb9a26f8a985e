package golang

import (
	"path"
	"slices"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/helper"
)

// sharedHeaders digests the tree's C files if one of these folders, whose packages have C or assembly, may include
// one from another folder. Go would not compile that package again after a change to it.
func sharedHeaders(s helper.Session, folders []string) (digest string, err error) {
	if len(folders) == 0 {
		return "", nil
	}
	included := []string{".h", ".hh", ".hpp", ".hxx", ".inc", ".c", ".cc", ".cpp", ".cxx"}
	files, err := s.Index()
	headers := slices.DeleteFunc(files, func(file helper.IndexEntry) bool {
		return !slices.Contains(included, path.Ext(file.Name))
	})
	for _, folder := range folders {
		isElsewhere := func(header helper.IndexEntry) bool { return path.Dir(header.Name) != folder }
		if slices.ContainsFunc(headers, isElsewhere) {
			return memo.Key(headers)[:16], err
		}
	}
	return "", err
}
