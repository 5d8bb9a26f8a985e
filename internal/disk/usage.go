package disk

import (
	"io/fs"
	"path/filepath"
)

// Usage adds up the sizes of the files under path. What cannot be read counts as nothing.
func Usage(path string) (bytes int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
