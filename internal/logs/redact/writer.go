// Package redact masks secrets in logs and other text.
package redact

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	mask = "***"
	// A longer line is masked one window at a time. The windows overlap by more
	// than the length of any token, so that none is cut in two.
	window  = 64 << 10
	overlap = 16 << 10
	// So many bytes of whole lines are searched for known values at once.
	batch = 4 << 10
)

// Writer masks secrets in a stream. It passes each line on once it is complete,
// and never adds or removes one. It is not safe for concurrent use.
type Writer struct {
	dst     io.Writer
	scanner scanner
	xml     *xmlText // nil for other text
	pending []byte   // the unfinished line
	plain   []byte   // the current line without its colour codes
	out     []byte
	err     error
}

// NewWriter is [Secrets.Writer] for values that are masked in one stream only.
func NewWriter(dst io.Writer, secrets []string) *Writer { return NewSecrets(secrets).Writer(dst) }

// String masks whatever has the shape of a secret.
func String(text string) string { return Mask(text, nil) }

// Find reports the first text that is almost certainly a secret: a provider's
// token or a private key. Lines count from 1.
func Find(text []byte) (kind string, line int, found bool) {
	s := newScanner(nil)
	for content := range bytes.Lines(text) {
		line++
		for _, hit := range s.scan(content) {
			if hit.kind != "" {
				return hit.kind, line, true
			}
		}
	}
	return "", 0, false
}

// Write masks p and passes on every line that it completes.
func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0 && w.err == nil; {
		piece := rest[:min(len(rest), window-len(w.pending))]
		newline := bytes.IndexByte(piece, '\n')
		switch {
		case newline < 0:
			w.hold(piece, false)
		case len(w.pending) > 0:
			piece = piece[:newline+1]
			w.hold(piece, true)
		default:
			piece = piece[:min(len(piece), max(batch, newline+1))]
			piece = piece[:bytes.LastIndexByte(piece, '\n')+1]
			w.emitLines(piece)
		}
		rest = rest[len(piece):]
		if len(w.out) >= window {
			w.flush()
		}
	}
	if w.flush(); w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// Close passes on the unfinished last line. It does not close the destination.
func (w *Writer) Close() error {
	w.hold(nil, true)
	w.flush()
	return w.err
}

func (w *Writer) hold(piece []byte, complete bool) {
	w.pending = append(w.pending, piece...)
	switch {
	case complete:
		w.emit(w.pending, len(w.pending))
		w.pending = w.pending[:0]
	case len(w.pending) == window:
		cut := window - overlap
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(w.pending[cut]); back++ {
			cut--
		}
		w.pending = slices.Delete(w.pending, 0, w.emit(w.pending, cut))
	}
}

func (w *Writer) emitLines(lines []byte) {
	w.scanner.clean = w.scanner.known.index != nil && w.scanner.known.isClean(w.withoutColour(lines))
	for line := range bytes.Lines(lines) {
		w.emit(line, len(line))
	}
	w.scanner.clean = false
}

// withoutColour's result lasts until the next call.
func (w *Writer) withoutColour(text []byte) []byte {
	if bytes.IndexByte(text, escape) < 0 {
		return text
	}
	w.plain = appendPlain(w.plain[:0], text)
	return w.plain
}

// emit masks text up to cut, or beyond it to finish a secret, and returns how far it got.
func (w *Writer) emit(text []byte, cut int) int {
	hits := w.scanner.scan(w.withoutColour(text))
	if len(hits) == 0 && w.xml == nil {
		w.out = append(w.out, text[:cut]...)
		return cut
	}
	done := 0
	position := rawCursor{raw: text}
	for _, hit := range hits {
		if position.seek(hit.context) >= cut {
			break
		}
		start, end := position.seek(hit.start), position.seek(hit.end-1)+1
		if w.xml != nil {
			start, end = wholeEntities(text, start, end)
		}
		if start = max(start, done); start < end {
			w.keep(text, done, start)
			w.hide(text, start, end)
			done = end
		}
	}
	cut = max(cut, done)
	w.keep(text, done, cut)
	return cut
}

func (w *Writer) keep(text []byte, from, to int) {
	if w.xml != nil {
		w.out = w.xml.keep(w.out, text, from, to)
	} else {
		w.out = append(w.out, text[from:to]...)
	}
}

func (w *Writer) hide(text []byte, from, to int) {
	if w.xml != nil {
		w.out = w.xml.hide(w.out, text, from, to)
	} else {
		w.out = append(w.out, mask...)
	}
}

func (w *Writer) flush() {
	if len(w.out) > 0 && w.err == nil {
		_, w.err = w.dst.Write(w.out)
	}
	w.out = w.out[:0]
}

// HoldsSecret reports whether Find finds anything.
func HoldsSecret(text []byte) bool {
	_, _, found := Find(text)
	return found
}
