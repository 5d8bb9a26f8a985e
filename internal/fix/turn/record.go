package turn

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

const (
	folder = "turns"
	// keptFor is how long the record of a silent session stays.
	keptFor = 7 * 24 * time.Hour
	// maxNoted bounds the lists of a record.
	maxNoted = 1000
)

// record is a session's present turn in one working tree. It is a file, so that the count outlives a daemon.
type record struct {
	Base     *git.Snapshot `json:"base,omitempty"`
	IsAtWork bool          `json:"atWork,omitempty"` // it has edited, or was sent back

	AheadRun  string `json:"aheadRun,omitempty"`
	AheadTree string `json:"aheadTree,omitempty"` // the working tree for which that was started

	Told     []string       `json:"told,omitempty"`    // the keys of the failures that it has heard of after an edit
	Failing  []string       `json:"failing,omitempty"` // the files in which it has seen failures; "" for none
	SentBack map[string]int `json:"sentBack,omitempty"`
	Rounds   int            `json:"rounds,omitempty"`
	Warned   bool           `json:"warned,omitempty"` // of weakened tests
}

func (r *record) see(failures []failure) {
	for _, f := range failures {
		r.Failing = note(r.Failing, f.File)
	}
}

func note(list []string, item string) []string {
	if len(list) == maxNoted || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (s *Service) recordPath(event Event, location git.Location) string {
	return s.engine.Host.Home.Path(folder, memo.Key(event.Session, location.Root)[:24]+".json")
}

// update changes a record, and returns it as it is then. A missing or damaged one is empty.
func (s *Service) update(path string, change func(*record)) (r record, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastSeen = time.Now()
	before, _ := os.ReadFile(path)
	if json.Unmarshal(before, &r) != nil {
		r = record{}
	}
	change(&r)
	after, err := json.Marshal(r)
	if err != nil || slices.Equal(before, after) {
		return r, err
	}
	return r, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), disk.Replace(path, after, 0o600))
}

func (s *Service) pruneRecords() {
	for _, path := range disk.Glob(s.engine.Host.Home.Path(folder), "*.json") {
		if time.Since(time.Unix(0, disk.StampOf(path).Modified)) > keptFor {
			_ = os.Remove(path) // or the next prompt does
		}
	}
}
