package lgh

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"actiond/internal/sys/git"
)

const (
	// maxLine holds the event of a push that changes about 100,000 files.
	maxLine = 8 << 20
	maxName = 255
)

// Event is one line of the socket or the event log.
type Event struct {
	ID        string
	Type      string
	Repo      string // without ".git"
	Timestamp time.Time
	Changes   []git.RefChange // by ref
	Raw       json.RawMessage
}

// IsPush reports whether refs have moved. LGH also tells of repositories that come and go.
func (e Event) IsPush() bool { return e.Type == EventPush || e.Type == EventTag }

// Parse reads one line.
func Parse(line []byte) (Event, error) {
	var wire struct {
		ID, Type, Repo string
		Timestamp      time.Time
		Payload        struct{ Changes map[string]git.RefChange }
	}
	if err := json.Unmarshal(line, &wire); err != nil {
		return Event{}, err
	}
	if wire.ID == "" || wire.Type == "" || wire.Repo == "" || max(len(wire.ID), len(wire.Repo)) > maxName {
		return Event{}, fmt.Errorf("an event needs an id, a type and a repo, of at most %d bytes", maxName)
	}
	event := Event{ID: wire.ID, Type: wire.Type, Repo: strings.TrimSuffix(wire.Repo, ".git"), Timestamp: wire.Timestamp, Raw: bytes.TrimSpace(line)}
	for _, ref := range slices.Sorted(maps.Keys(wire.Payload.Changes)) {
		change := wire.Payload.Changes[ref]
		change.Ref = ref
		event.Changes = append(event.Changes, change)
	}
	return event, nil
}

// Line is an event, or why a line was none.
type Line struct {
	Event Event
	Err   error
	Size  int64 // with its line end
}

// Reader splits a stream into events, in bounded memory.
type Reader struct{ in *bufio.Reader }

// NewReader returns a Reader of in.
func NewReader(in io.Reader) Reader { return Reader{bufio.NewReader(in)} }

// Next returns the next whole line. One without its end is still being written, and gives io.EOF.
func (r Reader) Next() (line Line, err error) {
	var text []byte
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.in.ReadSlice('\n')
		if line.Size += int64(len(part)); line.Size <= maxLine {
			text = append(text, part...)
		}
	}
	switch {
	case err != nil:
		return Line{}, err
	case line.Size > maxLine:
		line.Err = fmt.Errorf("the line has %d bytes, and the limit is %d", line.Size, maxLine)
	default:
		line.Event, line.Err = Parse(text)
	}
	return line, nil
}

// The types of event, which are also the triggers of their runs.
const (
	EventPush      = "git.push"
	EventTag       = "git.tag"
	EventRepoAdded = "repo.added"
)
