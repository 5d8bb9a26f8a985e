package disk

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Replace writes a file whole or not at all.
func Replace(path string, content []byte, mode fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Chmod(mode), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}

// Create opens a file for writing, in private folders that it makes as needed. flag is os.O_TRUNC or os.O_APPEND.
func Create(path string, flag int, mode fs.FileMode) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|flag, mode)
}

// Fill is Create for content that is at hand.
func Fill(path string, flag int, mode fs.FileMode, content io.Reader) error {
	file, err := Create(path, flag, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// RemoveAll is os.RemoveAll that also removes read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // the second removal reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Stamp changes whenever a file does. It is zero for a missing file.
type Stamp struct {
	Inode             uint64
	Size              int64
	Modified, Changed int64 // Unix nanoseconds; no program can set Changed
	Mode              uint32
}

// StampOf returns the stamp of the file that path leads to.
func StampOf(path string) Stamp { return stamp(unix.Stat, path) }

// LinkStampOf is StampOf that does not follow a final symbolic link.
func LinkStampOf(path string) Stamp { return stamp(unix.Lstat, path) }

// StampOfOpen returns the stamp of the file that a descriptor stands for.
func StampOfOpen(fd int) Stamp { return stamp(unix.Fstat, fd) }

func stamp[File any](stat func(File, *unix.Stat_t) error, file File) Stamp {
	var s unix.Stat_t
	if stat(file, &s) != nil {
		return Stamp{}
	}
	return Stamp{Inode: s.Ino, Size: s.Size, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano(), Mode: uint32(s.Mode)} //nolint:unconvert // 16 bits on macOS
}

// StampFrom returns the stamp of a file that package os has described.
func StampFrom(info fs.FileInfo) Stamp {
	s := info.Sys().(*syscall.Stat_t)
	return Stamp{Inode: s.Ino, Size: s.Size, Modified: info.ModTime().UnixNano(), Changed: changeTime(s), Mode: uint32(s.Mode)} //nolint:unconvert // 16 bits on macOS
}

// Digest is the stamp in less room.
func (s Stamp) Digest() uint64 {
	var fields [5 * 8]byte
	for i, field := range [...]int64{int64(s.Inode), s.Size, s.Modified, s.Changed, int64(s.Mode)} {
		binary.LittleEndian.PutUint64(fields[8*i:], uint64(field))
	}
	hash := fnv.New64a()
	hash.Write(fields[:])
	return hash.Sum64()
}

// Exists reports whether there was a file.
func (s Stamp) Exists() bool { return s.Mode != 0 }

// IsDir reports whether the file is a folder.
func (s Stamp) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsLink reports whether the file is a symbolic link.
func (s Stamp) IsLink() bool { return s.Mode&unix.S_IFMT == unix.S_IFLNK }

// IsRegular reports whether the file is an ordinary one.
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsProgram reports whether the file can be executed.
func (s Stamp) IsProgram() bool { return s.IsRegular() && s.Mode&0o111 != 0 }

// Settled reports whether any further write must change the stamp. File times
// are coarse, so two writes in quick succession can share one.
func (s Stamp) Settled() bool {
	const coarsestClock = 2 * time.Second
	return time.Since(time.Unix(0, s.Changed)) > coarsestClock
}

// Move is os.Rename that also works from one file system to another.
func Move(from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, unix.EXDEV) {
		return exec.Command("/bin/mv", from, to).Run()
	}
	return err
}

// Stamps holds the stamps of files, by their paths, as they were when something was read from them.
type Stamps map[string]Stamp

// Watch adds the files that it does not hold yet.
func (s Stamps) Watch(paths ...string) {
	for _, path := range paths {
		if _, known := s[path]; !known {
			s[path] = StampOf(path)
		}
	}
}

// Unchanged reports whether every file is still as it was.
func (s Stamps) Unchanged() bool {
	for path, stamp := range s {
		if StampOf(path) != stamp {
			return false
		}
	}
	return true
}

// Within reports whether a clean path is dir or lies below it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// LeadsWithin is Within for paths that exist, with their links followed.
func LeadsWithin(path, dir string) bool {
	if path == dir {
		return true
	}
	path, pathErr := filepath.EvalSymlinks(path)
	dir, dirErr := filepath.EvalSymlinks(dir)
	return pathErr == nil && dirErr == nil && Within(path, dir)
}

// Nearest returns path or, while that does not exist, the folder that it would be made in.
func Nearest(path string) string {
	for !StampOf(path).Exists() && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// Resolved returns path with its links followed, or as it is if it leads nowhere.
func Resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// From returns what a path, which may be relative, means in dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Glob returns what matches constant patterns under dir, whose own name may hold any character.
func Glob(dir string, patterns ...string) (paths []string) {
	if !StampOf(dir).Exists() {
		return nil
	}
	escaped := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`).Replace(dir)
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(escaped, pattern)) // the pattern is valid
		paths = append(paths, matches...)
	}
	return paths
}
