package reading

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// AnySource searches files. It is only asked when no test ran, which keeps that cost out of detection.
func AnySource(dir, suffix, expression string, skip func(folder string) bool) (found bool) {
	pattern := regexp.MustCompile(expression)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != dir && skip(path):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, suffix):
			content, _ := os.ReadFile(path)
			if found = pattern.Match(content); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
