// Package logline splits a log into lines and turns each into plain text.
package logline

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// Clean returns what a terminal would finally show of text, as valid UTF-8
// without colours, control codes or bidirectional marks. Tabs and line feeds stay.
func Clean(text string) string {
	var out []byte
	for line := range strings.Lines(text) {
		body, ended := strings.CutSuffix(line, "\n")
		out = AppendClean(out, []byte(body))
		if ended {
			out = append(out, '\n')
		}
	}
	return string(out)
}

// AppendClean appends the plain text of one line, which holds no line feed.
// Of a line that was redrawn with carriage returns, the last drawing is kept.
func AppendClean(dst, line []byte) []byte {
	if plainPrefix(line) == len(line) {
		return append(dst, line...)
	}
	start := len(dst)
	if bytes.IndexByte(line, '\r') < 0 {
		return appendPrintable(dst, line)
	}
	for {
		cut := bytes.LastIndexByte(line, '\r')
		dst = appendPrintable(dst[:start], line[cut+1:])
		if cut < 0 || len(bytes.TrimSpace(dst[start:])) > 0 {
			return dst
		}
		line = line[:cut]
	}
}

func appendPrintable(dst, src []byte) []byte {
	start := len(dst)
	for len(src) > 0 {
		plain := plainPrefix(src)
		dst, src = append(dst, src[:plain]...), src[plain:]
		if len(src) == 0 {
			break
		}
		if n := escapeLength(src); n > 0 {
			src = src[n:]
			continue
		}
		r, size := utf8.DecodeRune(src)
		src = src[size:]
		switch {
		case r == '\b':
			_, last := utf8.DecodeLastRune(dst[start:])
			dst = dst[:len(dst)-last]
		case r == '\u00a0': // as in text copied from a web page
			dst = append(dst, ' ')
		case !invisible(r):
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// plainPrefix returns the number of leading bytes that are printable ASCII other than '^'.
// It tests eight at a time: each term sets the top bit of the first byte that it objects to.
func plainPrefix(src []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(src); n += 8 {
		w := binary.LittleEndian.Uint64(src[n : n+8])
		if odd := (w | (w + ones) | (w - ' '*ones) | ((w ^ '^'*ones) - ones)) & tops; odd != 0 {
			return n + bits.TrailingZeros64(odd)/8
		}
	}
	for n < len(src) && src[n]-' ' < 0x7f-' ' && src[n] != '^' {
		n++
	}
	return n
}

func invisible(r rune) bool {
	switch {
	case r < ' ':
		return r != '\t'
	case r >= 0x7f && r <= 0x9f:
		return true
	case r >= 0x2028 && r <= 0x202e, r >= 0x2066 && r <= 0x2069:
		return true
	}
	return r == 0x061c || r == 0x200b || r == 0x200e || r == 0x200f || r == 0xfeff
}

// escapeLength returns the length of the terminal escape that starts src, or 0.
// Pagers and some CI systems write the escape character as "^[".
func escapeLength(src []byte) int {
	if src[0] == '^' && bytes.HasPrefix(src, []byte("^[[")) {
		n := 3
		for n < len(src) && (src[n] == ';' || src[n] == '?' || src[n]-'0' <= 9) {
			n++
		}
		if n < len(src) && strings.IndexByte("mKJGAhl", src[n]) >= 0 {
			return n + 1
		}
	}
	if src[0] != 0x1b || len(src) == 1 {
		return 0
	}
	n := 2
	switch src[1] {
	case '[':
		for n < len(src) && src[n] >= ' ' && src[n] <= '?' {
			n++
		}
	case ']':
		for n < len(src) && src[n] != '\a' && src[n] != 0x1b {
			n++
		}
		if n < len(src) && src[n] == '\a' {
			n++
		}
		return n
	default:
		for n = 1; n < len(src) && src[n] >= ' ' && src[n] <= '/'; {
			n++
		}
	}
	if n < len(src) && src[n] >= '0' && src[n] <= '~' {
		n++
	}
	return n
}

// Shorten cuts text to at most limit characters, the last of which is then "…".
func Shorten(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	if limit <= 0 {
		return ""
	}
	end := 0
	for range limit - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	return text[:end] + "…"
}

// Red reports whether a raw line switches to red text or a red background.
func Red(raw []byte) bool {
	for {
		at := bytes.IndexByte(raw, 0x1b)
		if at < 0 || at+1 == len(raw) {
			return false
		}
		parameter, red, extended := 0, false, false
		for at += 2; at < len(raw); at++ {
			if digit := raw[at] - '0'; digit <= 9 {
				parameter = 10*parameter + int(digit)
				continue
			}
			extended = extended || parameter == 38 || parameter == 48 // the numbers after these are not codes
			if red, parameter = red || !extended && (parameter == 31 || parameter == 41 || parameter == 91), 0; raw[at] != ';' {
				break
			}
		}
		if red && at < len(raw) && raw[at] == 'm' {
			return true
		}
		raw = raw[at:]
	}
}
