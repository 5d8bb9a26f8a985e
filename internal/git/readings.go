package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/fault"
)

// maxUncommitted bounds the edited and untracked bytes that a snapshot stores.
const maxUncommitted = 2 << 30

// version identifies what a working file holds.
type version struct {
	mode    uint32
	size    int64
	changed int64 // shows an edit that was undone while git read the file
	digest  string
}

func (r *Repo) versions(names []string) (map[string]version, error) {
	files, total := make(map[string]version, len(names)), int64(0)
	for _, name := range names {
		path := filepath.Join(r.Root, name)
		stamp := disk.LinkStampOf(path)
		if total += stamp.Size; total > maxUncommitted {
			return nil, fault.New(fault.Usage, "uncommitted files pass the limit of %d GB at %s; add what is not source to .gitignore", maxUncommitted>>30, name)
		}
		digest, err := r.library.digest(path, stamp)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files[name] = version{mode: stamp.Mode, size: stamp.Size, changed: stamp.Changed, digest: digest}
	}
	return files, nil
}

func (l *Library) digest(path string, stamp disk.Stamp) (string, error) {
	if stamp.IsLink() {
		return os.Readlink(path)
	}
	if digest, ok := l.contents.Get(stamp); ok || !stamp.IsRegular() {
		return digest, nil
	}
	settled := stamp.Settled()
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	digest := string(hash.Sum(nil))
	if settled {
		l.contents.Add(stamp, digest)
	}
	return digest, nil
}

// reading is the uncommitted files that went into a snapshot.
type reading struct {
	rules string
	files map[string]version
	tree  string
}

// rules identifies what, beside its content, decides how git stores a file.
func (r *Repo) rules(state status, index disk.Stamp, files map[string]version) string {
	rules := fmt.Sprint(index, disk.StampOf(filepath.Join(r.CommonDir, "config")), disk.StampOf(filepath.Join(r.CommonDir, "info", "attributes")))
	for _, name := range slices.Concat(state.edited, state.deleted) {
		if strings.HasSuffix(name, ".gitattributes") {
			rules += fmt.Sprintf(" %q %q", name, files[name].digest)
		}
	}
	return rules
}

// reuse keeps git from reading a large untracked file again after every small
// edit. It returns the files that git must read, and index entries for the rest.
func (r *Repo) reuse(ctx context.Context, edited []string, now reading) (unread []string, entries string) {
	// The entries cost a further git process, which is as much as reading so many bytes.
	const worthwhile, costOfOpening = 2 << 20, 8 << 10
	last, _ := r.library.readings.Get(r.Root)
	unchanged := func(name string) bool { return last.rules == now.rules && last.files[name] == now.files[name] }
	var saving int64
	for _, name := range edited {
		if unchanged(name) {
			saving += now.files[name].size + costOfOpening
		}
	}
	if saving < worthwhile {
		return edited, ""
	}
	tree, err := r.Tree(ctx, last.tree)
	if err != nil {
		return edited, "" // its objects are gone, and are written again
	}
	var known strings.Builder
	for _, name := range edited {
		if file, stored := tree.Find(name); stored && unchanged(name) {
			fmt.Fprintf(&known, "%o %s\t%s\x00", file.Mode, file.ID, name)
		} else {
			unread = append(unread, name)
		}
	}
	return unread, known.String()
}
