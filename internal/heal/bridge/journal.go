package bridge

import (
	"encoding/json"
	"os"
	"slices"
	"sync"

	"actiond/internal/forge/lgh"
	"actiond/internal/sys/disk"
)

// keptReports is how many reported events still have a retry's result reported too.
const keptReports = 500

// journal is what the bridge must know after a restart. The cursor and the
// reports are saved together, so an event is either still ahead or listed.
type journal struct {
	path string

	mu      sync.Mutex
	changed bool
	state   struct {
		Cursor  lgh.Cursor `json:"cursor"`
		Reports []report   `json:"reports"` // the oldest first
	}
}

// report is an event whose statuses belong in LGH.
type report struct {
	Event string `json:"event"`
	Repo  string `json:"repo"`
	Done  bool   `json:"done,omitempty"`
	// round counts its reopenings, so that closing cannot swallow one.
	round int
}

func openJournal(path string, start lgh.Cursor) *journal {
	j := &journal{path: path}
	if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &j.state) != nil {
		j.state.Cursor, j.state.Reports, j.changed = start, nil, true
	}
	return j
}

func (j *journal) save() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.changed {
		return nil
	}
	j.changed = false // after a failure, the next change tries again
	content, err := json.Marshal(j.state)
	if err != nil {
		return err
	}
	return disk.Replace(j.path, content, 0o600)
}

func (j *journal) cursor() lgh.Cursor {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.Cursor
}

func (j *journal) advance(cursor lgh.Cursor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.changed = j.changed || cursor != j.state.Cursor
	j.state.Cursor = cursor
}

func (j *journal) find(event string) *report {
	if i := slices.IndexFunc(j.state.Reports, func(r report) bool { return r.Event == event }); i >= 0 {
		return &j.state.Reports[i]
	}
	return nil
}

func (j *journal) open(event, repo string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.find(event) != nil {
		return
	}
	excess := len(j.state.Reports) - keptReports
	j.state.Reports = slices.DeleteFunc(j.state.Reports, func(r report) bool {
		excess--
		return excess >= 0 && r.Done
	})
	j.state.Reports, j.changed = append(j.state.Reports, report{Event: event, Repo: repo}), true
}

// reopen reports whether the event is one of LGH's.
func (j *journal) reopen(event string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := j.find(event)
	if r != nil {
		r.Done, r.round, j.changed = false, r.round+1, true
	}
	return r != nil
}

func (j *journal) close(seen report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if r := j.find(seen.Event); r != nil && r.round == seen.round {
		r.Done, j.changed = true, true
	}
}

func (j *journal) due() []report {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.state.Reports), func(r report) bool { return r.Done })
}
