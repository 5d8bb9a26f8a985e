// Package logview reads any part of a large, growing log by line number.
package logview

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"actiond/internal/core/logline"
)

const (
	// PageLines is the size of a page, and the distance between two entries of the index.
	PageLines = 128
	// MaxFolds and MaxMatches bound a reply. Past them, steps stay unfolded and matches are only counted.
	MaxFolds   = 2000
	MaxMatches = 10000

	scanBuffer = 256 << 10
)

// Fold is a passage that can be hidden behind its first line.
type Fold struct {
	First  int  `json:"first"`
	Last   int  `json:"last"` // 0 while it reaches to the end of the log
	Failed bool `json:"failed"`
}

// Outline is the shape of a log.
type Outline struct {
	Lines int    `json:"lines"`
	Bytes int64  `json:"bytes"`
	Folds []Fold `json:"folds"` // by first line
}

// Index knows where every page of one log starts. The zero value is ready, and safe for concurrent use.
type Index struct {
	mu sync.Mutex
	scan
}

type scan struct {
	pages       []int64 // where each starts, but for the first
	lines       int     // complete ones
	offset      int64   // after the last of them
	folds       []Fold
	step, group int // the open folds, counted from 1
}

// Outline reads what the log has gained since the last call.
func (x *Index) Outline(log *io.SectionReader) (Outline, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	err := x.extend(log)
	outline := Outline{Lines: x.lines, Bytes: log.Size(), Folds: append([]Fold{}, x.folds...)}
	if log.Size() > x.offset {
		outline.Lines++
	}
	return outline, err
}

func (s *scan) extend(log *io.SectionReader) error {
	rest := log.Size() - s.offset
	if rest <= 0 {
		return nil
	}
	in := bufio.NewReaderSize(io.NewSectionReader(log, s.offset, rest), int(min(rest+1, scanBuffer)))
	for {
		line, err := in.ReadSlice('\n')
		kind, _ := marker(line)
		size := int64(len(line))
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = in.ReadSlice('\n')
			size += int64(len(line))
		}
		if err != nil {
			return ignoreEOF(err) // half a line is read again next time
		}
		s.lines++
		if s.offset += size; s.lines%PageLines == 0 {
			s.pages = append(s.pages, s.offset)
		}
		s.fold(kind)
	}
}

func (s *scan) fold(kind markerKind) {
	switch kind {
	case stepStart:
		s.close(&s.group, s.lines-1)
		s.close(&s.step, s.lines-1)
		s.open(&s.step)
	case groupStart:
		s.close(&s.group, s.lines-1)
		s.open(&s.group)
	case groupEnd:
		s.close(&s.group, s.lines)
	case failure:
		for _, open := range []int{s.step, s.group} {
			if open > 0 {
				s.folds[open-1].Failed = true
			}
		}
	}
}

func (s *scan) open(fold *int) {
	if len(s.folds) < MaxFolds {
		s.folds = append(s.folds, Fold{First: s.lines})
		*fold = len(s.folds)
	}
}

func (s *scan) close(fold *int, last int) {
	if *fold > 0 {
		s.folds[*fold-1].Last, *fold = last, 0
	}
}

// Page returns the lines of one page, counted from 0, with any wanted text marked. Past the end there are none.
func (x *Index) Page(log *io.SectionReader, page int, wanted string) ([]Line, error) {
	x.mu.Lock()
	err := x.extend(log)
	start := log.Size()
	if page == 0 {
		start = 0
	} else if page > 0 && page <= len(x.pages) {
		start = min(start, x.pages[page-1])
	}
	x.mu.Unlock()
	if err != nil {
		return nil, err
	}
	read := func(keepLong bool) *logline.Reader {
		in := logline.Resume(io.NewSectionReader(log, start, log.Size()-start))
		in.KeepLong = keepLong
		return in
	}
	lines, err := stylePage(read(false))
	if err != nil || wanted == "" {
		return lines, err
	}
	whole, err := stylePage(read(true))
	for i := range min(len(lines), len(whole)) {
		if marked := whole[i].marked(newNeedle(wanted)); marked != nil {
			lines[i] = marked
		}
	}
	return lines, err
}

func stylePage(in *logline.Reader) ([]Line, error) {
	lines := []Line{}
	for len(lines) < PageLines {
		raw, err := in.Next()
		if err != nil {
			return lines, ignoreEOF(err)
		}
		lines = append(lines, Style(raw))
	}
	return lines, nil
}

// Texts returns the plain text of the lines from first to last as Page shows them, but of MaxLines at most.
func (x *Index) Texts(log *io.SectionReader, first, last int) ([]string, error) {
	texts := []string{}
	for first >= 1 && first <= last && len(texts) < MaxLines {
		lines, err := x.Page(log, (first-1)/PageLines, "")
		lines = lines[min(len(lines), (first-1)%PageLines):]
		if err != nil || len(lines) == 0 {
			return texts, err
		}
		for _, line := range lines[:min(len(lines), last-first+1, MaxLines-len(texts))] {
			texts = append(texts, string(line.text()))
			first++
		}
	}
	return texts, nil
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type markerKind int

const (
	noMarker   markerKind = iota
	stepStart             // a workflow's step, which lasts until the next
	groupStart            // as a script prints it
	groupEnd
	headerEnd // of a step's script
	failure
)

type prefix struct {
	text string
	kind markerKind
}

// marker splits a line into GitHub's workflow command, if it is one, and the text to show.
func marker(line []byte) (markerKind, []byte) {
	if len(line) < 2 || line[0] != line[1] || line[0] != '#' && line[0] != ':' {
		return noMarker, line
	}
	prefixes := []prefix{
		{"##[group]", stepStart}, {"##[endgroup]", headerEnd}, {"##[error]", failure},
		{"::group::", groupStart}, {"::endgroup::", groupEnd}, {"::error::", failure},
	}
	i := slices.IndexFunc(prefixes, func(p prefix) bool { return bytes.HasPrefix(line, []byte(p.text)) })
	if i < 0 {
		return noMarker, line
	}
	return prefixes[i].kind, line[len(prefixes[i].text):]
}
