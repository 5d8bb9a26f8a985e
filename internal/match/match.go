// Package match finds many literals in a text at once, so that a regular
// expression need only run on the few lines that hold its literal.
package match

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// MinLength is the length in bytes of the shortest literal that a Set can hold.
const MinLength = 4

const tableBits = 15

// Set is a set of literals, matched without regard to ASCII case. Each is filed
// under the hash of its rarest four bytes. Unlike an automaton, that table costs
// microseconds to build, which matters to a command that reads one small log.
type Set struct {
	first    [1 << tableBits]uint16 // 1 + the index of a literal with this hash
	literals []literal
}

type literal struct {
	text   string
	gram   uint32
	offset int    // of gram in text
	next   uint16 // 1 + the index of another literal with the same hash
}

// Hit is one occurrence of a literal.
type Hit struct {
	Literal int // its index in the list given to New
	Start   int
}

// New builds a Set. It panics on a literal shorter than MinLength.
func New(literals []string) *Set {
	s := &Set{literals: make([]literal, len(literals))}
	for i, text := range literals {
		if len(text) < MinLength {
			panic(fmt.Sprintf("match: literal %q is too short", text))
		}
		folded := []byte(text)
		for j, c := range folded {
			folded[j] = lower(c)
		}
		offset := rarestGram(folded)
		gram := gramAt(folded, offset)
		s.literals[i] = literal{string(folded), gram, offset, s.first[hash(gram)]}
		s.first[hash(gram)] = uint16(i + 1)
	}
	return s
}

// AppendHits appends every occurrence in text, overlapping ones included.
func (s *Set) AppendHits(hits []Hit, text []byte) []Hit {
	for i := s.nextCandidate(text, 0); i >= 0; i = s.nextCandidate(text, i+1) {
		gram := gramAt(text, i)
		for n := s.first[hash(gram)]; n != 0; n = s.literals[n-1].next {
			l := &s.literals[n-1]
			if start := i - l.offset; l.gram == gram && start >= 0 && hasFoldedPrefix(text[start:], l.text) {
				hits = append(hits, Hit{int(n - 1), start})
			}
		}
	}
	return hits
}

// nextCandidate is the hot loop. It tests four positions with one load and one branch.
func (s *Set) nextCandidate(text []byte, i int) int {
	table := &s.first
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

func hasFoldedPrefix(text []byte, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(text[i]) != prefix[i] {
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

// rarestGram returns the offset of the four bytes least likely to occur in a log.
// Bytes that span two words are much rarer than those inside one.
func rarestGram(text []byte) int {
	const commonFirst = " etoarsinlc/-.dpmu0gh1bf2v:k"
	best, bestRarity := 0, -1
	for i := 0; i+MinLength <= len(text); i++ {
		rarity := 0
		for j, c := range text[i : i+MinLength] {
			rank := strings.IndexByte(commonFirst, c)
			if rank < 0 {
				rank = len(commonFirst)
			}
			if c == ' ' && (j == 1 || j == 2) && text[i+j-1] != ' ' && text[i+j+1] != ' ' {
				rank = len(commonFirst)
			}
			rarity += rank
		}
		if rarity > bestRarity {
			best, bestRarity = i, rarity
		}
	}
	return best
}
