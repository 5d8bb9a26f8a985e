package lgh

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/sys/disk"
)

// clockSlack covers an event that is stamped a little before it is written.
const clockSlack = 30 * time.Second

// Cursor is a place in the event log. LGH rotates it by renaming, which keeps the inode.
type Cursor struct {
	Inode  uint64    `json:"inode"`
	Offset int64     `json:"offset"`
	At     time.Time `json:"at"` // when the place was reached
}

// End returns the place after all that the log now holds.
func End(path string) Cursor {
	stamp := disk.StampOf(path)
	return Cursor{Inode: stamp.Inode, Offset: stamp.Size, At: time.Now()}
}

// ReadLog hands over the lines after the cursor, and returns the place after the last that handle took.
func ReadLog(path string, cursor Cursor, handle func(Line) error) (Cursor, error) {
	if stamp := disk.StampOf(path); stamp.Exists() && stamp.Inode == cursor.Inode && stamp.Size == cursor.Offset {
		return cursor, nil
	}
	paths := logFiles(path)
	first := slices.IndexFunc(paths, func(path string) bool {
		stamp := disk.StampOf(path)
		return stamp.Inode == cursor.Inode && stamp.Size >= cursor.Offset
	})
	if first < 0 {
		// The log is new, or was replaced. Only time can tell what in it is history.
		since, take := cursor.At.Add(-clockSlack), handle
		paths = slices.DeleteFunc(paths, func(path string) bool { return disk.StampOf(path).Modified < since.UnixNano() })
		handle = func(line Line) error {
			if cursor.Inode != 0 && line.Err == nil && line.Event.Timestamp.Before(since) {
				return nil
			}
			return take(line)
		}
	}
	reached := cursor
	for i, path := range paths[max(first, 0):] {
		offset := int64(0)
		if i == 0 && first >= 0 {
			offset = cursor.Offset
		}
		if err := readFile(path, offset, &reached, handle); err != nil {
			return reached, err
		}
	}
	return reached, nil
}

// logFiles lists the rotated files, whose names hold their times, and then the current one.
func logFiles(path string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // LGH may never have run
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+".") {
			paths = append(paths, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	if disk.StampOf(path).Exists() {
		paths = append(paths, path)
	}
	return paths
}

func readFile(path string, offset int64, reached *Cursor, handle func(Line) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return Read(io.NewSectionReader(file, offset, info.Size()-offset), func(line Line) error {
		if err := handle(line); err != nil {
			return err
		}
		offset += line.Size
		*reached = Cursor{Inode: disk.StampFrom(info).Inode, Offset: offset, At: time.Now()}
		return nil
	})
}
