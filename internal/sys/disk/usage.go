package disk

import (
	"io/fs"
	"path/filepath"
	"slices"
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

// MaxStamped is the most entries that StampAll looks at.
const MaxStamped = 10_000

// StampAll returns the stamps of a file, or of a folder and all in it but .git and the folders named in skip,
// with their total size. It follows no link below path.
// It returns nil if there are too many, or if some cannot be read.
func StampAll(path string, skip []string) (stamps Stamps, size int64) {
	stamps = Stamps{}
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(stamps) == MaxStamped:
			return fs.ErrInvalid
		case entry.IsDir() && (entry.Name() == ".git" || slices.Contains(skip, entry.Name())):
			return fs.SkipDir
		}
		stamp := LinkStampOf(name)
		if !stamp.IsRegular() && !stamp.IsLink() {
			stamp = Stamp{Mode: stamp.Mode} // a folder's times say no more than its entries do, and a device's nothing
		}
		stamps[name], size = stamp, size+stamp.Size
		return nil
	})
	if err != nil {
		return nil, 0
	}
	return stamps, size
}
