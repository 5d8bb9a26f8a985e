package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
)

// version identifies what a working file holds.
type version struct {
	Stamp disk.Stamp // shows an edit that was undone while git read the file
	ID    string     // that a blob of its very bytes has; empty if it is no file or link
}

func (v version) mode() Mode {
	const ownerMayRun = 0o100
	switch {
	case v.ID == "":
		return 0
	case v.Stamp.IsLink():
		return ModeSymlink
	case v.Stamp.Mode&ownerMayRun != 0:
		return ModeExecutable
	}
	return ModeFile
}

func (v version) as(name string) File { return File{Path: name, Mode: v.mode(), ID: v.ID} }

// version reads a working file, unless it is still the one that was seen.
func (r *Repo) version(name string, seen version) (version, error) {
	path := filepath.Join(r.Root, name)
	stamp := disk.LinkStampOf(path)
	if stamp == seen.Stamp {
		return seen, nil
	}
	if id, known := r.library.contents.Get(stamp); known {
		return version{stamp, id}, nil
	}
	settled := stamp.Settled()
	id, err := r.readID(path, stamp)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	if err == nil && settled {
		r.library.contents.Add(stamp, id)
	}
	return version{stamp, id}, err
}

// readID hashes as much of a file as its stamp says there is.
func (r *Repo) readID(path string, stamp disk.Stamp) (string, error) {
	if stamp.IsLink() {
		target, err := os.Readlink(path)
		return r.idOf("blob", []byte(target)), err
	}
	if !stamp.IsRegular() {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := r.newHash("blob", stamp.Size)
	_, err = io.Copy(digest, io.LimitReader(file, stamp.Size))
	return hex.EncodeToString(digest.Sum(nil)), err
}

// HoldsBlob reports whether the regular file at path is, byte for byte, the blob.
func (r *Repo) HoldsBlob(path, id string) bool {
	stamp := disk.LinkStampOf(path)
	found, err := r.readID(path, stamp)
	return err == nil && stamp.IsRegular() && found == id
}

func (r *Repo) idOf(kind string, content []byte) string {
	digest := r.newHash(kind, int64(len(content)))
	digest.Write(content)
	return hex.EncodeToString(digest.Sum(nil))
}

func (r *Repo) newHash(kind string, size int64) hash.Hash {
	digest := sha1.New()
	if r.ObjectFormat == "sha256" {
		digest = sha256.New()
	}
	fmt.Fprintf(digest, "%s %d\x00", kind, size)
	return digest
}

// storeBeginning stores a version of a working file that may have grown since. how is a flag of `git hash-object`.
func (r *Repo) storeBeginning(ctx context.Context, folder, name string, wanted version, how string) (string, error) {
	file, err := os.Open(filepath.Join(r.Root, name))
	if err != nil {
		return "", unsettledError{name} // it could be read a moment ago
	}
	defer file.Close()
	var id strings.Builder
	digest := r.newHash("blob", wanted.Stamp.Size)
	beginning := io.TeeReader(io.LimitReader(file, wanted.Stamp.Size), digest)
	err = r.writesTo(folder).Stream(ctx, beginning, &id, "hash-object", "-w", "--stdin", how)
	if err == nil && hex.EncodeToString(digest.Sum(nil)) != wanted.ID {
		err = unsettledError{name}
	}
	return strings.TrimSpace(id.String()), err
}

// reading is the uncommitted files that went into a snapshot.
type reading struct {
	rules string
	files map[string]version
	tree  string
}

// reuse keeps git from reading a large untracked file again after every small
// edit. It returns the files that git must read, and entries for the rest.
func (r *Repo) reuse(ctx context.Context, edited []string, now reading) (unread []string, known []File) {
	// The entries cost a further git process, which is as much as reading so many bytes.
	const worthwhile, costOfOpening = 2 << 20, 8 << 10
	last, _ := r.library.readings.Get(r.Root)
	unchanged := func(name string) bool { return last.rules == now.rules && last.files[name] == now.files[name] }
	var saving int64
	for _, name := range edited {
		if unchanged(name) {
			saving += now.files[name].Stamp.Size + costOfOpening
		}
	}
	if saving < worthwhile {
		return edited, nil
	}
	tree, err := r.Tree(ctx, last.tree)
	if err != nil {
		return edited, nil // its objects are gone, and are written again
	}
	for _, name := range edited {
		if file, stored := tree.Find(name); stored && unchanged(name) {
			known = append(known, file)
		} else {
			unread = append(unread, name)
		}
	}
	return unread, known
}
