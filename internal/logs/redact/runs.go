package redact

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// maxGap is how far from one piece of a secret the next may start: past a line's end, a timestamp and an indent.
const maxGap = 128

// A runFinder finds runs of the known secrets' bytes in successive lines.
type runFinder struct {
	*index
	// broken holds what is left of the secrets that the previous line broke off, and breaking the same for this line.
	broken, breaking [][]byte
	layers           [maxEscapeDepth][]byte // the line, unescaped once, twice and so on
	origins          []int
	spans            []span
}

// find appends the runs in line, and in what it reads as once unescaped, to spans.
func (f *runFinder) find(line []byte, spans []span) []span {
	f.spans = spans
	f.findAtDepth(line, 0)
	if len(f.broken)+len(f.breaking) > 0 {
		f.broken, f.breaking = f.breaking, f.broken[:0]
	}
	return f.spans
}

// isClean reports whether find would have nothing to do in any of these lines. One look at many lines is much faster.
func (f *runFinder) isClean(lines []byte) bool {
	if len(f.broken) > 0 {
		return false
	}
	f.spans = nil
	f.findAtDepth(lines, 0)
	f.breaking = f.breaking[:0]
	return len(f.spans) == 0
}

func (f *runFinder) findAtDepth(line []byte, depth int) {
	first := len(f.spans)
	if depth < maxEscapeDepth && f.unescaper.applies(line) {
		f.layers[depth] = f.unescaper.unescape(f.layers[depth][:0], line, nil)
		if !bytes.Equal(f.layers[depth], line) {
			f.findAtDepth(f.layers[depth], depth+1)
		}
	}
	if len(f.spans) > first {
		f.origins = f.origins[:0]
		f.unescaper.unescape(f.layers[depth][:0], line, &f.origins)
		for i, s := range f.spans[first:] {
			for f.origins[s.end] == f.origins[s.end-1] { // it ends inside one escape
				s.end++
			}
			f.spans[first+i] = span{context: f.origins[s.context], start: f.origins[s.start], end: f.origins[s.end]}
		}
	}
	for _, rest := range f.broken {
		f.follow(line, 0, 0, rest)
	}
	f.findRuns(line)
	f.findCutRuns(line)
}

func (f *runFinder) findRuns(line []byte) {
	for at, next := f.next(line, 0); at >= 0; at, next = f.next(line, at+f.stride) {
		for next != 0 {
			p := f.places[next-1]
			next = p.next
			s, offset := &f.spellings[p.spelling], int(p.offset)
			if commonSuffix(line[max(0, at-f.stride):at], s.text[:offset]) == f.stride && s.isIndexed(offset-f.stride) {
				continue // the previous look has seen this run
			}
			back := commonSuffix(line[:at], s.text[:offset])
			from, to := offset-back, offset+commonPrefix(line[at:], s.text[offset:])
			start, end := at-back, at-offset+to
			if to-from >= minSecretLength && s.givesAway(from, to) && (!s.word || standsAlone(line, start, end)) {
				f.found(line, start, s.text, from, to)
			}
		}
	}
}

// standsAlone tells a word from a piece of a name or a path.
func standsAlone(line []byte, start, end int) bool {
	joins := func(c byte) bool { return isBase64URL(c) || c == '/' }
	after := byteAt(line, end)
	return !joins(byteAt(line, start-1)) && !joins(after) && (after != '.' || !isAlnum(byteAt(line, end+1)))
}

// findCutRuns finds the short ends that are left of a secret that was shortened or wrapped.
func (f *runFinder) findCutRuns(line []byte) {
	for at := 0; at < len(line); { // an unescaped line may be several
		start, end := at, len(line)
		if i := bytes.IndexByte(line[at:], '\n'); i >= 0 {
			end = at + i
		}
		at = end + 1
		for end > start && (line[end-1] <= ' ' || line[end-1] == '\\') {
			end--
		}
		f.findStartBefore(line, end, minWrappedPhrase)
	}
	for _, ellipsis := range [...]string{"...", "…"} {
		for at := 0; ; {
			i := bytes.Index(line[at:], []byte(ellipsis))
			if i < 0 {
				break
			}
			f.findStartBefore(line, at+i, minShortenedPhrase)
			at = skip(line, at+i+len(ellipsis), func(c byte) bool { return c == '.' })
			f.findEndAfter(line, at)
		}
	}
}

func (f *runFinder) findStartBefore(line []byte, cut, phraseRun int) {
	if cut < minCutRun || !f.cutStarts.has(gramAt(line[cut-4:])) {
		return
	}
	for _, s := range f.unencoded {
		for n := min(cut, len(s.text)-1, surePhraseRun); n >= minCutRun; n-- {
			if bytes.HasSuffix(line[:cut], s.text[:n]) && startsWord(line, cut-n) && s.givesAwayWhenCut(0, n, phraseRun) {
				f.found(line, cut-n, s.text, 0, n)
				break
			}
		}
	}
}

func (f *runFinder) findEndAfter(line []byte, cut int) {
	for n := minCutRun; n < surePhraseRun && cut+n <= len(line); n++ {
		if isAlnum(byteAt(line, cut+n)) {
			continue
		}
		for _, s := range f.unencoded {
			from := len(s.text) - n
			if from > 0 && s.text[from] == line[cut] && bytes.HasPrefix(line[cut:], s.text[from:]) &&
				s.givesAwayWhenCut(from, len(s.text), minShortenedPhrase) {
				f.found(line, cut, s.text, from, len(s.text))
			}
		}
	}
}

// found records secret[from:to], which stands at line[start:].
func (f *runFinder) found(line []byte, start int, secret []byte, from, to int) {
	end := start + to - from
	f.follow(line, start, end, secret[to:])
	// Where a piece ends, a quote or a bracket may be the text's own, and the secret's only by chance.
	for from > 0 && start < end-1 && isDelimiter(line[start]) {
		start++
	}
	for to < len(secret) && start < end-1 && isDelimiter(line[end-1]) {
		end--
	}
	// Half a character, or half an escape, would spoil the text around it.
	for back := 1; back < utf8.UTFMax && start > 0 && !utf8.RuneStart(line[start]); back++ {
		start--
	}
	for ahead := 1; ahead < utf8.UTFMax && !utf8.RuneStart(byteAt(line, end)); ahead++ {
		end++
	}
	if byteAt(line, start-1) == '\\' && byteAt(line, start-2) != '\\' {
		start--
	}
	f.spans = append(f.spans, span{context: start, start: start, end: end})
}

func isDelimiter(c byte) bool { return c <= ' ' || bytes.IndexByte([]byte(`"'\,:/<>[]{}()`), c) >= 0 }

// follow finds the rest of a secret that broke off at line[at], in pieces that would be too short by themselves.
func (f *runFinder) follow(line []byte, context, at int, rest []byte) {
	for rest = bytes.TrimLeft(rest, " "); len(rest) > 0 && (at == 0 || !isAlnum(byteAt(line, at))); {
		start, length := findPiece(line, at, rest)
		if length == 0 {
			isLast := at > 0 && byteAt(line, len(line)-1) == '\n' && len(line)-at <= maxGap
			if isLast && !slices.ContainsFunc(f.breaking, func(other []byte) bool { return bytes.Equal(other, rest) }) {
				f.breaking = append(f.breaking, rest)
			}
			return
		}
		at, rest = start+length, bytes.TrimLeft(rest[length:], " ")
		f.spans = append(f.spans, span{context: context, start: start, end: at})
	}
}

// findPiece finds the start of rest as a word of its own, soon after line[at].
func findPiece(line []byte, at int, rest []byte) (start, length int) {
	for start = at; start < min(len(line), at+maxGap); start++ {
		length = commonPrefix(line[start:], rest)
		for length > 0 && length < len(rest) && isDelimiter(rest[length-1]) {
			length--
		}
		isWord := startsWord(line, start) && !isAlnum(byteAt(line, start+length))
		if length >= min(len(rest), minCutRun) && isWord && slices.ContainsFunc(rest[:length], isAlnum) {
			return start, length
		}
	}
	return 0, 0
}

func commonPrefix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
