package logview

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
)

const (
	// MaxLines is the most that a Query may ask for.
	MaxLines = 10_000

	maxContext   = 50
	maxLineBytes = 500
)

// Query chooses lines. With neither From nor Search it is the end of the log.
type Query struct {
	From     int    // the first line to look at; lines count from 1
	Lines    int    // the most to show
	Search   string // plain text, in any case
	Context  int    // lines around each match
	MaxBytes int    // of the view's text once it is quoted; 0 for no limit
}

// View is a part of a log.
type View struct {
	TotalLines int    `json:"total_lines"`
	Matches    *int   `json:"matches,omitempty"`   // from From to the end of the log
	NextFrom   int    `json:"next_from,omitempty"` // where to go on, if more was asked for than fits
	Log        string `json:"log"`                 // each line is "NUMBER: text" or, beside a match, "NUMBER- text"
}

// Read returns the part of the log that the query asks for, in one pass and bounded memory.
func Read(log io.Reader, query Query) (View, error) {
	if query.From < 0 || query.Lines < 1 || query.Lines > MaxLines || query.Context < 0 || query.Context > maxContext {
		return View{}, fault.New(fault.Usage, "a part of a log starts at line 1 or later, and has 1 to %d lines with at most %d around a match", MaxLines, maxContext)
	}
	v, lines := viewer{Query: query}, logline.NewReader(log)
	var err error
	switch {
	case query.Search != "":
		v.view.Matches, v.recent = new(0), make([][]byte, query.Context+1)
		v.view.TotalLines, err = search(lines, query.Search, query.From, v.showIfNearMatch)
	case query.From > 0:
		v.view.TotalLines, err = eachLine(lines, query.From, v.showRaw)
	default:
		v.recent = make([][]byte, query.Lines+1)
		v.view.TotalLines, err = eachLine(lines, 1, v.remember) // most lines pass by, so only those shown are cleaned
		v.showEnd()
	}
	v.view.Log = strings.Join(v.shown, "")
	return v.view, err
}

type viewer struct {
	Query
	recent [][]byte // by line number, round and round

	view        View
	shown       []string
	size        int
	last, until int // the last line shown, and the last of the latest match's context
}

func (v *viewer) showRaw(number int, raw []byte) {
	if v.view.NextFrom == 0 {
		v.show(number, ':', logline.AppendClean(nil, raw))
	}
}

func (v *viewer) remember(number int, text []byte) {
	slot := &v.recent[number%len(v.recent)]
	*slot = append((*slot)[:0], text...)
}

func (v *viewer) showIfNearMatch(number int, text []byte, at int) {
	if at < 0 {
		if v.remember(number, text); number <= v.until {
			v.show(number, '-', text)
		}
		return
	}
	*v.view.Matches++
	for before := max(number-v.Context, v.last+1, v.From); before < number && v.view.NextFrom == 0; before++ {
		v.show(before, '-', v.recent[before%len(v.recent)])
	}
	if start := at - maxLineBytes/2; len(text) > maxLineBytes && start > 0 {
		text = append([]byte("…"), text[start:]...)
	}
	v.show(number, ':', text)
	v.until = number + v.Context
}

// show adds a line, unless the view is full.
func (v *viewer) show(number int, mark byte, text []byte) {
	if v.view.NextFrom != 0 {
		return
	}
	if len(text) > maxLineBytes {
		text = append(text[:maxLineBytes:maxLineBytes], "…"...)
	}
	line := fmt.Sprintf("%d%c %s\n", number, mark, bytes.ToValidUTF8(text, nil))
	if v.size += len(strconv.Quote(line)); len(v.shown) == v.Lines || v.MaxBytes > 0 && v.size > v.MaxBytes {
		v.view.NextFrom = number
		return
	}
	v.shown, v.last = append(v.shown, line), number
}

// showEnd works backwards, so that it is the earliest lines that give way.
func (v *viewer) showEnd() {
	for number := v.view.TotalLines; number > 0 && v.view.NextFrom == 0; number-- {
		v.showRaw(number, v.recent[number%len(v.recent)])
	}
	slices.Reverse(v.shown)
	v.view.NextFrom = 0
}
