// Package journal keeps records of what has happened in repositories, one small file to a record.
// A file's name holds its time and repository, so a list opens only the files that it shows.
package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

const (
	folder       = "journal"
	recordSuffix = ".json"
	timeLayout   = "20060102-150405.000000"
)

// Entry is a record, with when and where it was made.
type Entry[T any] struct {
	ID       string    `json:"-"`
	At       time.Time `json:"-"`
	RepoID   string    `json:"-"`
	IsHeld   bool      `json:"-"` // see Hold
	RepoName string    `json:"repo"`
	Checkout string    `json:"checkout"`
	Record   T         `json:"record"`
}

// NewEntry returns an entry of this moment.
func NewEntry[T any](where git.Location, record T) Entry[T] {
	now := time.Now()
	return Entry[T]{
		ID: now.UTC().Format(timeLayout) + "-" + where.ID(), At: now, RepoID: where.ID(),
		RepoName: where.Name(), Checkout: where.Root, Record: record,
	}
}

func parseID(id string) (at time.Time, repoID string, ok bool) {
	dash := strings.LastIndexByte(id, '-')
	at, err := time.Parse(timeLayout, id[:max(dash, 0)])
	return at, id[dash+1:], err == nil && git.IsRepoID(id[dash+1:])
}

// Journal holds the records of one kind. It is safe for use by several processes.
type Journal[T any] struct{ dir string }

// Of returns the journal with a name.
func Of[T any](state home.Dir, name string) Journal[T] { return Journal[T]{state.Path(folder, name)} }

// Write stores an entry whole or not at all, with the secrets in all its texts masked.
func (j Journal[T]) Write(entry Entry[T], secrets redact.Secrets) error {
	content, err := maskedJSON(entry, secrets)
	if err = errors.Join(err, os.MkdirAll(j.dir, 0o700)); err != nil {
		return err
	}
	return disk.Replace(filepath.Join(j.dir, entry.ID+recordSuffix), content, 0o600)
}

// Read returns one entry.
func (j Journal[T]) Read(id string) (entry Entry[T], _ error) {
	missing := fault.New(fault.NotFound, "there is no record %.60q; retention may have deleted it", id)
	at, repoID, isID := parseID(id)
	if !isID {
		return entry, missing
	}
	// The hold is looked at first: it is released only after the last write.
	entry = Entry[T]{ID: id, At: at, RepoID: repoID, IsHeld: isHeld(j.dir, id)}
	path := filepath.Join(j.dir, id+recordSuffix)
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return entry, missing
	case err != nil:
		return entry, err
	case json.Unmarshal(content, &entry) != nil || entry.Checkout == "":
		return entry, fault.New(fault.NotFound, "the record %s is damaged, and can be deleted", path)
	}
	return entry, nil
}

// Filter chooses a page of entries.
type Filter struct {
	RepoID string // empty means all
	Before string // an entry's id; empty starts with the newest
	Limit  int
}

// Page is a part of a journal, newest first.
type Page[T any] struct {
	Entries []Entry[T]
	Older   string // Filter.Before for the next page; empty on the last
}

// List leaves out the entries that cannot be read.
func (j Journal[T]) List(filter Filter) (page Page[T], _ error) {
	ids, err := j.ids(filter)
	for _, id := range slices.Backward(ids) {
		entry, err := j.Read(id)
		if err != nil {
			continue
		}
		if len(page.Entries) == filter.Limit {
			page.Older = page.Entries[filter.Limit-1].ID
			break
		}
		page.Entries = append(page.Entries, entry)
	}
	return page, err
}

// ids returns the oldest first.
func (j Journal[T]) ids(filter Filter) (ids []string, _ error) {
	files, err := os.ReadDir(j.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		id, isRecord := strings.CutSuffix(file.Name(), recordSuffix)
		if isRecord && strings.HasSuffix(id, filter.RepoID) && (filter.Before == "" || id < filter.Before) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Prune deletes from all journals what was last written before a time, unless it is held.
func Prune(state home.Dir, before time.Time) (err error) {
	for _, path := range disk.Glob(state.Path(folder), "*/*") {
		id := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if time.Unix(0, disk.LinkStampOf(path).Modified).Before(before) && !isHeld(filepath.Dir(path), id) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
