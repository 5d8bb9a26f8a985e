// Package match keeps regular expressions off the lines that cannot match them:
// it finds many literals at once, and compiles a pattern only when it must.
package match

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// MinLength is the length in bytes of the shortest literal that a Set can hold.
const MinLength = 4

const tableBits, chainBits = 15, 11

// Set is a set of literals, matched without regard to ASCII case. Each is filed
// under the hash of its rarest four bytes. Unlike an automaton, that table costs
// microseconds to build, which matters to a command that reads one small log.
type Set struct {
	filed    [1 << tableBits]uint8  // 1 if a literal has this hash
	first    [1 << chainBits]uint16 // 1 + the index of a literal whose hash starts so
	texts    []string
	literals []literal
}

type literal struct {
	gram   uint32
	offset uint16 // of gram in the text
	next   uint16 // 1 + the index of the next in its chain
}

// Hit is one occurrence of a literal.
type Hit struct {
	Literal int // its index in the list given to New
	Start   int
}

// New builds a Set. It panics on a literal shorter than MinLength.
func New(literals []string) *Set {
	s := &Set{texts: literals, literals: make([]literal, len(literals))}
	ranks := rankBytes()
	for i, text := range literals {
		if len(text) < MinLength {
			panic(fmt.Sprintf("match: literal %q is too short", text))
		}
		offset := rarestGram(text, &ranks)
		gram := gramAt([]byte(text[offset:offset+MinLength]), 0)
		s.literals[i] = literal{gram, uint16(offset), s.first[chain(gram)]}
		s.filed[hash(gram)], s.first[chain(gram)] = 1, uint16(i+1)
	}
	return s
}

// AppendHits appends every occurrence in text, overlapping ones included.
func (s *Set) AppendHits(hits []Hit, text []byte) []Hit {
	for i := s.nextCandidate(text, 0); i >= 0; i = s.nextCandidate(text, i+1) {
		gram := gramAt(text, i)
		for n := s.first[chain(gram)]; n != 0; n = s.literals[n-1].next {
			l := &s.literals[n-1]
			if start := i - int(l.offset); l.gram == gram && start >= 0 && hasFoldedPrefix(text[start:], s.texts[n-1]) {
				hits = append(hits, Hit{int(n - 1), start})
			}
		}
	}
	return hits
}

// nextCandidate is the hot loop. It tests four positions with one load and one branch.
func (s *Set) nextCandidate(text []byte, i int) int {
	table := &s.filed
	for ; i+8 <= len(text); i += 4 {
		w := binary.LittleEndian.Uint64(text[i:i+8]) | 0x2020202020202020
		if table[hash(uint32(w))]|table[hash(uint32(w>>8))]|table[hash(uint32(w>>16))]|table[hash(uint32(w>>24))] != 0 {
			break
		}
	}
	for ; i+MinLength <= len(text); i++ {
		if table[hash(gramAt(text, i))] != 0 {
			return i
		}
	}
	return -1
}

func gramAt(text []byte, i int) uint32 { return binary.LittleEndian.Uint32(text[i:]) | 0x20202020 }

func hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - tableBits) }

func chain(gram uint32) uint32 { return hash(gram) >> (tableBits - chainBits) }

func hasFoldedPrefix(text []byte, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(text[i]) != lower(prefix[i]) {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

const commonFirst = " etoarsinlc/-.dpmu0gh1bf2v:k"

// rankBytes says of each byte how common it is in logs, from 0 up.
func rankBytes() (ranks [256]uint8) {
	for c := range ranks {
		if rank := strings.IndexByte(commonFirst, lower(byte(c))); rank >= 0 {
			ranks[c] = uint8(len(commonFirst) - rank)
		}
	}
	return ranks
}

// rarestGram returns the offset of the four bytes least likely to occur in a log.
// Bytes that span two words are much rarer than those inside one.
func rarestGram(text string, ranks *[256]uint8) int {
	best, least := 0, math.MaxInt
	for i := 0; i+MinLength <= len(text); i++ {
		a, b, c, d := text[i], text[i+1], text[i+2], text[i+3]
		common := int(ranks[a] + ranks[b] + ranks[c] + ranks[d])
		if b == ' ' && a != ' ' && c != ' ' || c == ' ' && b != ' ' && d != ' ' {
			common -= int(ranks[' '])
		}
		if common < least {
			best, least = i, common
		}
	}
	return best
}
