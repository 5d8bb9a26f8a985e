package fixer

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// keptLogs is how many fixes keep their logs.
const keptLogs = 50

func (f *fix) openLogs() error {
	all := f.host.Home.Path("fixes")
	if err := os.MkdirAll(all, 0o700); err != nil {
		return err
	}
	names, _ := fs.Glob(os.DirFS(all), "2???????-??????-*") // the pattern is valid
	for _, old := range names[:max(0, len(names)-keptLogs)] {
		_ = disk.RemoveAll(filepath.Join(all, old)) // the next fix tries again
	}
	dir, err := os.MkdirTemp(all, time.Now().UTC().Format("20060102-150405-"))
	f.logs = home.Dir(dir)
	return err
}

// keepOutput links a job's files into the fix's logs, where they outlast the history. A failure costs only that.
func (f *fix) keepOutput(jobDir, name string) {
	_ = fs.WalkDir(os.DirFS(jobDir), ".", func(path string, entry fs.DirEntry, err error) error {
		kept := filepath.Join(f.logs.Job(name), path)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(kept, 0o700)
		case entry.Type().IsRegular():
			return os.Link(filepath.Join(jobDir, path), kept)
		}
		return nil
	})
}
