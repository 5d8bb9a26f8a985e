package redact

import (
	"bytes"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// maxEscapeDepth allows for a URL in a quoted string in JSON in XML.
	maxEscapeDepth = 4
	longestEntity  = 12
)

// An unescaper undoes one layer of escaping, in any of the usual syntaxes. Programs
// differ in which characters they escape, so the text is decoded; the secret is not encoded.
type unescaper struct {
	starters []byte // the bytes at which an escape may start
	starts   [256]bool
	wanted   [256]bool // the bytes whose escapes may hide a secret
}

// newUnescaper minds only the escapes of characters that a secret has, as the others are frequent in any log.
func newUnescaper(parts []part) *unescaper {
	u := &unescaper{}
	for _, p := range parts {
		for i, c := range []byte(p.text) {
			if !isDotted(c) && (!p.compound || p.random[i] || i > 0 && p.random[i-1] && c == '/') {
				u.wanted[c] = true
			}
		}
	}
	if !slices.Contains(u.wanted[:], true) {
		return u
	}
	u.starters = []byte(`\%&`)
	for _, escape := range []struct{ of, starter byte }{{' ', '+'}, {'\'', '\''}, {'"', '"'}} {
		if u.wanted[escape.of] {
			u.starters = append(u.starters, escape.starter)
		}
	}
	for _, c := range u.starters {
		u.starts[c], u.wanted[c] = true, true // it may start an escape of the next layer
	}
	return u
}

// applies reports whether text holds an escape that may hide a secret.
func (u *unescaper) applies(text []byte) bool {
	var buffer [2 * utf8.UTFMax]byte
	for _, starter := range u.starters {
		for at := bytes.IndexByte(text, starter); at >= 0; {
			decoded, length := appendEscape(buffer[:0], text[at:])
			if length > 1 && u.wanted[decoded[0]] || starter == '+' {
				return true
			}
			next := bytes.IndexByte(text[at+length:], starter)
			if next < 0 {
				break
			}
			at += length + next
		}
	}
	return false
}

// unescape appends the decoded text to dst. If origins is not nil, it gets the
// offset in text of each decoded byte, and then the length of text.
func (u *unescaper) unescape(dst, text []byte, origins *[]int) []byte {
	for at := 0; at < len(text); {
		start := at
		for at < len(text) && !u.starts[text[at]] {
			at++
		}
		dst = append(dst, text[start:at]...)
		for ; origins != nil && start < at; start++ {
			*origins = append(*origins, start)
		}
		if at == len(text) {
			break
		}
		var length int
		dst, length = appendEscape(dst, text[at:])
		for origins != nil && len(*origins) < len(dst) {
			*origins = append(*origins, at)
		}
		at += length
	}
	if origins != nil {
		*origins = append(*origins, len(text))
	}
	return dst
}

// appendEscape appends what the escape at the start of text stands for, or else its first byte.
func appendEscape(dst, text []byte) (_ []byte, length int) {
	switch text[0] {
	case '\\':
		return appendBackslashed(dst, text)
	case '%':
		if value, ok := number(text[1:], 2, 16); ok {
			return append(dst, byte(value)), len("%XX")
		}
	case '&':
		if length := entityLength(text); length > 0 {
			return append(dst, html.UnescapeString(string(text[:length]))...), length
		}
	case '+':
		return append(dst, ' '), 1
	default: // a quote, as sh, SQL, YAML and CSV write it inside quotes
		for _, quote := range []string{`'\''`, `'"'"'`, `''`, `""`} {
			if hasPrefix(text, quote) {
				return append(dst, text[0]), len(quote)
			}
		}
	}
	return append(dst, text[0]), 1
}

func appendBackslashed(dst, text []byte) (_ []byte, length int) {
	next := byteAt(text, 1)
	if next == 0 || next == '\n' || next >= utf8.RuneSelf {
		return append(dst, '\\'), 1
	}
	if !isAlnum(next) {
		return append(dst, next), 2
	}
	if i := strings.IndexByte("nrtbf", next); i >= 0 {
		return append(dst, "\n\r\t\b\f"[i]), 2
	}
	if value, ok := number(text[1:], 3, 8); ok {
		return append(dst, byte(value)), len(`\ooo`)
	}
	if value, ok := number(text[2:], 2, 16); ok && next == 'x' {
		return append(dst, byte(value)), len(`\xXX`)
	}
	if value, ok := number(text[2:], 8, 16); ok && next == 'U' {
		return utf8.AppendRune(dst, value), len(`\UXXXXXXXX`)
	}
	if value, ok := number(text[2:], 4, 16); ok && next == 'u' {
		const unit = len(`\uXXXX`)
		if utf16.IsSurrogate(value) && hasPrefix(text[unit:], `\u`) {
			if low, ok := number(text[unit+2:], 4, 16); ok {
				return utf8.AppendRune(dst, utf16.DecodeRune(value, low)), 2 * unit
			}
		}
		return utf8.AppendRune(dst, value), unit
	}
	return append(dst, '\\'), 1
}

// number reads exactly so many digits.
func number(text []byte, digits, base int) (rune, bool) {
	isHex := func(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
	if len(text) < digits || skip(text[:digits], 0, isHex) < digits {
		return 0, false
	}
	value, err := strconv.ParseInt(string(text[:digits]), base, 32)
	return rune(value), err == nil
}

// entityLength is the length of the &name; or &#number; that starts text, or 0.
func entityLength(text []byte) int {
	text = text[:min(len(text), longestEntity)]
	end := skip(text, 1, func(c byte) bool { return isAlnum(c) || c == '#' })
	if byteAt(text, 0) != '&' || end == 1 || byteAt(text, end) != ';' {
		return 0
	}
	return end + 1
}
