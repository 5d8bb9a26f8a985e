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

// Read hands over each whole line of a stream, in bounded memory. One without its end is still being written.
func Read(stream io.Reader, handle func(Line) error) error {
	var line Line
	var text []byte
	for in := bufio.NewReader(stream); ; {
		part, err := in.ReadSlice('\n')
		line.Size += int64(len(part))
		if line.Size <= maxLine {
			text = append(text, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case line.Size > maxLine:
			line.Err = fmt.Errorf("the line has %d bytes, and the limit is %d", line.Size, maxLine)
		default:
			line.Event, line.Err = Parse(text)
		}
		if err := handle(line); err != nil {
			return err
		}
		line, text = Line{}, nil // the event keeps the text
	}
}

// The types of event, which are also the triggers of their runs.
const (
	EventPush      = "git.push"
	EventTag       = "git.tag"
	EventRepoAdded = "repo.added"
)
