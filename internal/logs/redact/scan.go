package redact

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
)

// A span is the part of a line to mask.
type span struct {
	context    int // where the text that gives the secret away begins
	start, end int
	kind       string // set only when it is almost certainly a secret
}

// A matcher examines the text around its anchor, found at line[at:]. It returns
// the offset before which it need not be asked again, which keeps a scan linear.
type matcher func(s *scanner, line []byte, at int) (next int)

// An anchor is where a rule's matcher is asked.
type anchor struct {
	gram, mask gram // of three bytes, the mask leaves out the fourth
	rule       int
}

// A gram is four bytes with letter case folded away.
type gram uint32

func gramAt(text []byte) gram { return gram(binary.LittleEndian.Uint32(text) | 0x20202020) }

func (g gram) slot() uint32 { return uint32(g) * 0x9e3779b1 >> 16 }

// prefilter has a bit for each gram at which a rule may match.
type prefilter [1 << 10]uint64

func (f *prefilter) add(g gram) { f[g.slot()>>6] |= 1 << (g.slot() & 63) }

func (f *prefilter) has(g gram) bool { return f[g.slot()>>6]&(1<<(g.slot()&63)) != 0 }

func (f *prefilter) next(line []byte, from int) int {
	i := from
	for ; i+8 <= len(line); i += 5 { // one load serves five grams
		word := binary.LittleEndian.Uint64(line[i:i+8]) | 0x2020202020202020
		if f.has(gram(word)) || f.has(gram(word>>8)) || f.has(gram(word>>16)) || f.has(gram(word>>24)) || f.has(gram(word>>32)) {
			break
		}
	}
	for ; i+4 <= len(line); i++ {
		if f.has(gramAt(line[i : i+4])) {
			return i
		}
	}
	return -1
}

type ruleSet struct {
	filter   prefilter
	anchors  []anchor
	matchers []matcher // by rule
}

// add asks match at each anchor. An anchor of three bytes may be followed by any character.
func (r *ruleSet) add(match matcher, anchors ...string) {
	for _, text := range anchors {
		a := anchor{gramAt([]byte(text + " ")), 0xffffffff, len(r.matchers)}
		r.filter.add(a.gram)
		for last := byte(' '); len(text) == 3 && last <= '~'; last++ {
			a.mask = 0xffffff
			r.filter.add(gramAt([]byte{text[0], text[1], text[2], last}))
		}
		r.anchors = append(r.anchors, a)
	}
	r.matchers = append(r.matchers, match)
}

var builtinRules = sync.OnceValue(func() *ruleSet {
	rules := &ruleSet{}
	for _, shape := range tokenShapes() {
		rules.add(shape.match, shape.prefixes...)
	}
	rules.add((*scanner).matchJWT, "eyJ")
	rules.add((*scanner).matchURLPassword, "://")
	rules.add((*scanner).matchAuthorization, "authorization")
	rules.add((*scanner).matchKeyHeader, "VATE KEY")
	rules.add((*scanner).matchAssignment, secretNameAnchors()...)
	return rules
})

// A scanner finds secrets in successive lines without colour codes.
type scanner struct {
	rules  *ruleSet
	known  runFinder // without an index if no value is known
	clean  bool      // the current line is known to hold none of them
	key    keyBlock
	resume []int // by rule
	spans  []span
}

func newScanner(known *index) scanner {
	rules := builtinRules()
	return scanner{rules: rules, known: runFinder{index: known}, resume: make([]int, len(rules.matchers))}
}

// scan returns the secrets of one line, in order and apart. They last until the next call.
func (s *scanner) scan(line []byte) []span {
	s.spans = s.spans[:0]
	if s.key.patience > 0 {
		s.matchKeyBody(line)
	}
	at := s.rules.filter.next(line, 0)
	if at >= 0 {
		clear(s.resume)
	}
	for ; at >= 0; at = s.rules.filter.next(line, at+1) {
		g := gramAt(line[at:])
		for _, a := range s.rules.anchors {
			if (g^a.gram)&a.mask == 0 && at >= s.resume[a.rule] {
				s.resume[a.rule] = s.rules.matchers[a.rule](s, line, at)
			}
		}
	}
	if s.known.index != nil && !s.clean {
		s.spans = s.known.find(line, s.spans)
	}
	if len(s.spans) > 1 {
		s.merge()
	}
	return s.spans
}

func (s *scanner) found(context, start, end int, kind string) {
	if start < end {
		s.spans = append(s.spans, span{context, start, end, kind})
	}
}

func (s *scanner) merge() {
	slices.SortFunc(s.spans, func(a, b span) int { return a.start - b.start })
	merged := s.spans[:1]
	for _, next := range s.spans[1:] {
		last := &merged[len(merged)-1]
		if next.start > last.end {
			merged = append(merged, next)
			continue
		}
		last.context = min(last.context, next.context)
		last.end = max(last.end, next.end)
		last.kind = cmp.Or(last.kind, next.kind)
	}
	s.spans = merged
}

func isDigit(c byte) bool     { return '0' <= c && c <= '9' }
func isUpper(c byte) bool     { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool     { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool     { return isLower(c) || isUpper(c) || isDigit(c) }
func isBase64(c byte) bool    { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isBase64URL(c byte) bool { return isAlnum(c) || c == '-' || c == '_' }
func isDotted(c byte) bool    { return isBase64URL(c) || c == '.' }
func isBlank(c byte) bool     { return c == ' ' || c == '\t' }
func isQuote(c byte) bool     { return c == '"' || c == '\'' }

// skip returns the offset of the first byte, from i on, that is not in the class.
func skip(line []byte, i int, class func(byte) bool) int {
	for i < len(line) && class(line[i]) {
		i++
	}
	return i
}

// byteAt is line[i], or 0 outside the line.
func byteAt(line []byte, i int) byte {
	if i < 0 || i >= len(line) {
		return 0
	}
	return line[i]
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
