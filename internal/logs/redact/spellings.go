package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// What makes a run of a secret's bytes long enough to mask.
const (
	minRun       = 8
	minRunRandom = 6 // of its bytes
	minCutRun    = 4 // random bytes, where the secret was visibly cut
)

// A secret with few random bytes is a phrase, of which a run of mere words is masked too.
const (
	maxPhraseRandom = 11
	// The run must be three quarters of the phrase, within these bounds.
	minPhraseRun, surePhraseRun = 16, 24
	// Less will do where the phrase was visibly cut.
	minShortenedPhrase, minWrappedPhrase = 10, 20
)

// A spelling is one way to write a part.
type spelling struct {
	text []byte
	// random counts the random bytes of the part before each offset, and its last entry all of them.
	random  []int32
	encoded bool
	phrase  bool
	word    bool // an inner password that may as well be the project's name
}

func newSpelling(p part) spelling {
	random := make([]int32, len(p.text)+1)
	for i, isRandom := range p.random {
		random[i+1] = random[i]
		if isRandom {
			random[i+1]++
		}
	}
	total := random[len(p.text)]
	return spelling{
		text: []byte(p.text), random: random, phrase: !p.compound && total <= maxPhraseRandom, word: p.inner && total == 0,
	}
}

// spellingsOf gives a part as it is, encoded, and as it reads once unescaped,
// since text that holds it cannot be unescaped without changing it too.
func spellingsOf(p part, u *unescaper) []spelling {
	plain := newSpelling(p)
	all := []spelling{plain}
	add := func(s spelling, text []byte) {
		s.text = text
		isKnown := slices.ContainsFunc(all, func(other spelling) bool { return bytes.Equal(other.text, text) })
		if len(text) >= minSecretLength && !isKnown {
			all = append(all, s)
		}
	}
	text := plain.text
	for range maxEscapeDepth {
		text = u.unescape(nil, text, nil)
		add(plain, text)
	}
	encoded := plain
	encoded.encoded, encoded.word = true, false
	// In base64 it depends on how many bytes come before. The characters that it shares with its neighbours are left out.
	for before := range 3 {
		padded := append(make([]byte, before), p.text...)
		start, end := (before*8+5)/6, len(padded)*8/6
		add(encoded, base64.RawStdEncoding.AppendEncode(nil, padded)[start:end])
		add(encoded, base64.RawURLEncoding.AppendEncode(nil, padded)[start:end])
	}
	add(encoded, fmt.Appendf(nil, "%x", p.text))
	add(encoded, fmt.Appendf(nil, "% x", p.text))
	return all
}

// measure counts the bytes of the part that text[from:to] spells, and the random ones among them.
func (s *spelling) measure(from, to int) (length, random int) {
	size := len(s.random) - 1
	from, to = from*size/len(s.text), to*size/len(s.text)
	return to - from, int(s.random[to] - s.random[from])
}

// givesAway reports whether text[from:to] must be masked wherever it stands.
func (s *spelling) givesAway(from, to int) bool {
	length, random := s.measure(from, to)
	phraseRun := min(max(len(s.random)*3/4, minPhraseRun), surePhraseRun)
	return to-from == len(s.text) || length >= minRun && random >= minRunRandom || s.phrase && length >= phraseRun
}

// givesAwayWhenCut is givesAway for the start or end of a secret, next to an ellipsis or a line's end.
func (s *spelling) givesAwayWhenCut(from, to, phraseRun int) bool {
	length, random := s.measure(from, to)
	return random >= minCutRun || s.phrase && length >= phraseRun
}

// isIndexed leaves out what a log is full of, such as a URL's host, if the secret can be found by its random bytes.
func (s *spelling) isIndexed(offset int) bool {
	if s.phrase || s.random[len(s.random)-1] < minRun {
		return true
	}
	_, random := s.measure(offset, offset+minSecretLength)
	return random > 0
}

// A place is an offset in a spelling.
type place struct {
	spelling, offset int32
	next             int32 // in the same bucket, counted from 1
}

// An index finds the places at which the first minSecretLength bytes of a text stand in any spelling.
type index struct {
	spellings []spelling
	unescaper *unescaper
	// Looking at every stride-th offset of a line finds each run that is long enough.
	stride  int
	filter  []uint64 // a Bloom filter, small enough for the processor's cache
	buckets []int32  // counted from 1
	places  []place
	shift   int // makes a hash the number of a bucket

	unencoded []*spelling
	// cutStarts has the last four bytes of each start that is masked before a cut.
	cutStarts prefilter
}

// So many buckets share a word of the filter.
const bucketsPerWord = 2

func filterBits(hash uint64) uint64 { return 1<<(hash>>32&63) | 1<<(hash>>38&63) }

// newIndex returns nil if there is nothing to look for.
func newIndex(secrets []string) *index {
	var parts []part
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		parts = append(parts, partsOf(secret)...)
	}
	if len(parts) == 0 {
		return nil
	}
	x := &index{unescaper: newUnescaper(parts)}
	shortest, size := minRun, 0
	for _, p := range parts {
		for _, s := range spellingsOf(p, x.unescaper) {
			x.spellings = append(x.spellings, s)
			shortest, size = min(shortest, len(s.text)), size+len(s.text)
		}
	}
	x.stride = shortest - minSecretLength + 1
	buckets := 1 << max(bits.Len(uint(size)), 10)
	x.buckets, x.filter = make([]int32, buckets), make([]uint64, buckets/bucketsPerWord)
	x.shift = 64 - bits.TrailingZeros(uint(buckets))
	x.places = make([]place, 0, size)
	for i := range x.spellings {
		x.add(i)
	}
	return x
}

func (x *index) add(i int) {
	s := &x.spellings[i]
	for offset := 0; offset+minSecretLength <= len(s.text); offset++ {
		if !s.isIndexed(offset) {
			continue
		}
		hash := hashAt(s.text, offset)
		x.filter[hash>>x.shift/bucketsPerWord] |= filterBits(hash)
		bucket := &x.buckets[hash>>x.shift]
		x.places = append(x.places, place{int32(i), int32(offset), *bucket})
		*bucket = int32(len(x.places))
	}
	if s.encoded {
		return
	}
	x.unencoded = append(x.unencoded, s)
	for end := minCutRun; end < min(len(s.text), surePhraseRun); end++ {
		if s.givesAwayWhenCut(0, end, minShortenedPhrase) {
			x.cutStarts.add(gramAt(s.text[end-4:]))
		}
	}
}

// hashAt hashes minSecretLength bytes.
func hashAt(text []byte, at int) uint64 {
	var word [8]byte
	copy(word[:], text[at:])
	return hashOf(binary.LittleEndian.Uint64(word[:]))
}

// hashOf hashes the low minSecretLength bytes.
func hashOf(word uint64) uint64 { return word << 16 * 0x9e3779b97f4a7c15 }

// next returns the first offset, in strides from at, at which a spelling may stand, and its bucket. It is -1 at the end.
func (x *index) next(line []byte, at int) (int, int32) {
	filter, shift, stride := x.filter, x.shift&63, x.stride
	for ; at+8 <= len(line); at += stride { // the same as below, with one load
		hash := hashOf(binary.LittleEndian.Uint64(line[at : at+8]))
		if want := filterBits(hash); filter[hash>>shift/bucketsPerWord]&want == want {
			break
		}
	}
	for ; at+minSecretLength <= len(line); at += stride {
		hash := hashAt(line, at)
		if want := filterBits(hash); filter[hash>>shift/bucketsPerWord]&want == want {
			return at, x.buckets[hash>>shift]
		}
	}
	return -1, 0
}
