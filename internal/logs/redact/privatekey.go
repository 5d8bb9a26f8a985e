package redact

import (
	"bytes"
	"slices"
)

const (
	privateKey = "private key"
	// A key block ends after this many lines in a row that hold no key material.
	// An encrypted key has three after its header.
	keyPatience = 4
	minKeyLine  = 24
)

// keyBlock is the state inside a PEM private key.
type keyBlock struct {
	patience int
	column   int // where key material began on the previous line, or -1
}

func (s *scanner) matchKeyHeader(line []byte, at int) int {
	before, after := line[max(0, at-32):at], line[at:]
	begin := bytes.LastIndex(before, []byte("-----"))
	if begin < 0 || !hasPrefix(before[begin:], "-----BEGIN ") ||
		!hasPrefix(after, "VATE KEY-----") && !hasPrefix(after, "VATE KEY BLOCK-----") {
		return at
	}
	start := at + bytes.Index(after, []byte("-----")) + len("-----")
	s.key = keyBlock{patience: keyPatience}

	// In JSON, or echoed without quotes, the whole key is on this line.
	end := start
	for i := start; i < len(line) && !hasPrefix(line[i:], "-----") && i-end < 128; {
		run := skip(line, i, isBase64)
		if isKeyMaterial(line[i:run]) {
			end = run
		}
		i = max(run, i+1)
	}
	if end > start {
		if tail := skip(line, end, func(c byte) bool { return isBase64(c) || c == '\\' || c == ' ' }); hasPrefix(line[tail:], "-----END") {
			end, s.key = tail, keyBlock{}
		}
		s.found(at-len(before)+begin, start, end, privateKey)
	}
	return end
}

// matchKeyBody masks key material only, wherever a timestamp or a quote has
// pushed it, so that a header with no end hides no ordinary output.
func (s *scanner) matchKeyBody(line []byte) {
	column := s.key.column
	s.key = keyBlock{patience: s.key.patience - 1, column: -1}
	for i := 0; i < len(line); {
		end := skip(line, i, isBase64)
		run := line[i:end]
		endsLine := len(run) > 0 && (hasPrefix(line[end:], "-----END") || len(bytes.TrimLeft(line[end:], "\\nr\"'`,+; \t\r\n")) == 0)
		switch {
		case endsLine && isKeyMaterial(run) && byteAt(line, i-1) != '.':
			s.found(i, i, end, privateKey)
			s.key = keyBlock{patience: keyPatience, column: i}
		case endsLine && i == column && (len(run) >= 8 || run[len(run)-1] == '='): // the short last line
			s.found(i, i, end, "")
		}
		if endsLine {
			break
		}
		i = max(end, i+1)
	}
	if bytes.Contains(line, []byte("-----END")) {
		s.key = keyBlock{}
	}
}

func isKeyMaterial(run []byte) bool {
	return len(run) >= minKeyLine && slices.ContainsFunc(run, isUpper)
}
