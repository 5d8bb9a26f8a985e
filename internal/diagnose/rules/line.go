package rules

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"

	"actiond/internal/match"
)

// index finds the rules and cues that a line may satisfy.
type index struct {
	set     *match.Set
	entries []entry // by literal
	summary *Rule
	shaped  []int // of rules that have a Shape
}

type entry struct {
	text        string
	rules       []keyed // strongest first
	cue         float64
	strong      bool // it is telling enough to keep a line for
	success     bool
	survived    bool
	boilerplate bool
}

type keyed struct {
	rule  int    // into All
	exact string // if the key's case counts
}

var sharedIndex = sync.OnceValue(func() *index {
	x := &index{}
	const room = 768
	literals := make([]string, 0, room)
	numbers := make(map[string]int, room)
	x.entries = make([]entry, 0, room)
	entryOf := func(text string) *entry {
		text = strings.ToLower(text)
		if _, ok := numbers[text]; !ok {
			numbers[text] = len(literals)
			literals, x.entries = append(literals, text), append(x.entries, entry{text: text})
		}
		return &x.entries[numbers[text]]
	}
	for i, rule := range All() {
		for _, key := range rule.Keys {
			e := entryOf(key)
			k := keyed{rule: i}
			if rule.Head != "" && key != e.text {
				k.exact = key
			}
			e.rules = append(e.rules, k)
			e.strong = e.strong || rule.Strength >= Cause && len(key) > len("error") || strings.HasSuffix(key, ":")
		}
		if rule.Name == summary {
			x.summary = rule
		}
		if rule.Shape != 0 {
			x.shaped = append(x.shaped, i)
		}
	}
	for _, c := range cues {
		entryOf(c.word).cue = c.weight
	}
	for _, key := range successKeys {
		entryOf(key).success = true
	}
	for _, key := range survivalKeys {
		entryOf(key).survived = true
	}
	for _, key := range boilerplateKeys {
		entryOf(key).boilerplate = true
	}
	entryOf("warn")
	x.set = match.New(literals)
	return x
})

// Scanner reads lines against the rules. It is not safe for concurrent use.
type Scanner struct {
	*index
	hits  []match.Hit
	rules []int
	seen  []uint32 // how many lines Interest met each literal on
}

// NewScanner returns a Scanner.
func NewScanner() *Scanner {
	x := sharedIndex()
	return &Scanner{index: x, seen: make([]uint32, len(x.entries))}
}

// Reading is what one line suggests by itself.
type Reading struct {
	Rules       []*Rule // whose Head matches, strongest first
	Alarm       float64 // from 0 to about 6: how much its words sound like a failure
	Success     bool    // it reports that a tool succeeded
	Boilerplate bool    // it follows any failure, and says nothing
	Heading     bool    // it only announces the failures below it
}

// Read judges one line.
func (s *Scanner) Read(line []byte) Reading {
	var r Reading
	s.hits, s.rules = s.set.AppendHits(s.hits[:0], line), s.rules[:0]
	strongest, others := 0.0, 0.0
	warnedAt, alarmAt, survived := -1, len(line), false
	for _, hit := range s.hits {
		e := &s.entries[hit.Literal]
		for _, k := range e.rules {
			if bytes.HasPrefix(line[hit.Start:], []byte(k.exact)) {
				s.rules = append(s.rules, k.rule)
			}
		}
		r.Success = r.Success || e.success
		r.Boilerplate = r.Boilerplate || e.boilerplate
		survived = survived || e.survived
		if e.text == "warn" && warnedAt < 0 && hit.Start < 160 && (hit.Start == 0 || !joins(line[hit.Start-1]) || line[hit.Start] == 'W') {
			warnedAt = hit.Start
		}
		if weight := e.cueWeight(line, hit.Start); weight > 0 {
			alarmAt = min(alarmAt, hit.Start)
			others += min(weight, strongest)
			strongest = max(strongest, weight)
		}
	}
	r.Alarm = strongest + min(1, others/4)
	r.Success = r.Success && Pattern(succeeded).Match(line) && !bytes.Contains(line, []byte(" error"))
	if shape := shapeOf(line); shape != 0 {
		for _, i := range s.shaped {
			if All()[i].Shape&shape != 0 {
				s.rules = append(s.rules, i)
			}
		}
	}
	slices.Sort(s.rules)
	taken := false
	for _, i := range slices.Compact(s.rules) {
		// Once a rule is sure to take the line, weaker ones matter only if they name a cause.
		if rule := All()[i]; (!taken || rule.Strength == Cause) && rule.heads(line) {
			r.Rules = append(r.Rules, rule)
			taken = taken || rule.Strength >= Listed && rule.Head != "" && rule.After+rule.Before+rule.Next+rule.Within == ""
		}
	}
	r.discount(line, warnedAt >= 0 && warnedAt < alarmAt || survived)
	if r.Boilerplate = r.Boilerplate && Pattern(boilerplate).Match(line); r.Boilerplate {
		r.Alarm = 0
	}
	if r.Alarm > 0 && len(r.Rules) == 0 && saysNothing(line) {
		if r.Heading = bytes.HasSuffix(bytes.TrimSpace(line), []byte(":")); !r.Heading {
			r.Rules = []*Rule{s.summary}
		}
	}
	return r
}

func saysNothing(line []byte) bool {
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !strings.Contains(emptyWords, " "+strings.ToLower(string(word))+" ") {
			return false
		}
	}
	return true
}

func (r *Rule) heads(line []byte) bool {
	return (r.Head == "" || Pattern(r.Head).Match(line)) && (r.Unless == "" || !Pattern(r.Unless).Match(line))
}

// discount takes back what a line's mere words suggest, if its form says that nothing failed.
func (r *Reading) discount(line []byte, warned bool) {
	byWords := func(rule *Rule) bool { return rule.Head == "" || rule.Strength == Cause }
	if r.Alarm == 0 && !slices.ContainsFunc(r.Rules, byWords) {
		return
	}
	switch {
	case harmless(line):
		r.Alarm = 0
	case warned:
		r.Alarm /= 4
	default:
		return
	}
	r.Rules = slices.DeleteFunc(r.Rules, byWords)
}

// cueWeight is the weight of a cue that stands at line[start:] as a word of its
// own: not inside a path, flag or identifier, and not counted as zero.
func (e *entry) cueWeight(line []byte, start int) float64 {
	if e.cue == 0 {
		return 0
	}
	before, word, after := line[:start], line[start:start+len(e.text)], line[start+len(e.text):]
	if word[len(word)-1] == ' ' {
		return e.cue
	}
	labelled := len(after) > 0 && (after[0] == ':' || after[0] == ']')
	if len(before) > 0 && joins(before[len(before)-1]) {
		if labelled && word[0] == 'E' && !bytes.HasPrefix(after, []byte("::")) { // as in "TypeError:"
			return e.cue + 1
		}
		if !bytes.HasSuffix(before, []byte("..")) {
			return 0
		}
	}
	if len(after) > 0 && joins(after[0]) && (after[0] != '.' || len(after) > 1 && isWordByte(after[1])) || bytes.HasPrefix(after, []byte("::")) {
		return 0
	}
	if countedZero(before, after) {
		return 0
	}
	if e.cue >= 2.5 && (labelled || len(bytes.TrimSpace(before)) == 0 || word[1]-'A' < 26) {
		return e.cue + 1.5
	}
	return e.cue
}

func countedZero(before, after []byte) bool {
	last := before[bytes.LastIndexAny(bytes.TrimRight(before, " "), " ,(")+1:]
	if word := string(last); word == "0 " || word == "no " || word == "No " || word == "without " {
		return true
	}
	count := bytes.TrimLeft(after, ":= ")
	return len(count) > 0 && count[0] == '0' && (len(count) == 1 || count[1] == ',' || count[1] == ' ')
}

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' <= 9 || c == '_' }

func joins(c byte) bool { return isWordByte(c) || strings.IndexByte(`-/\.=$`, c) >= 0 }

func shapeOf(line []byte) Shape {
	var shape Shape
	text := bytes.TrimLeft(line, " ")
	digits := leading(text, '0', '9')
	if digits > 0 && digits < len(text) && (text[digits] == ')' || text[digits] == ':') {
		shape |= Numbered
	}
	if letters := leading(line, 'A', 'Z'); letters > 0 && leading(line[letters:], '0', '9') > 2 {
		shape |= Coded
	}
	if name, rest, ok := bytes.Cut(line, []byte(":")); ok && bytes.LastIndexByte(name, '.') > 0 && leading(bytes.TrimLeft(rest, " "), '0', '9') > 0 {
		shape |= Located
	}
	return shape
}

func leading(text []byte, low, high byte) int {
	n := 0
	for n < len(text) && text[n] >= low && text[n] <= high {
		n++
	}
	return n
}

// MaxInterest is the highest result of Interest.
const MaxInterest = 15

// Interest guesses from literals alone, at a small part of the cost of Read, how
// much a line is worth keeping. A repeated line is worth nothing, and a literal
// less the more often it was met, so that floods cannot crowd out a rare message.
func (s *Scanner) Interest(line []byte, repeated func() bool) int {
	interest := 0
	s.hits = s.set.AppendHits(s.hits[:0], line)
	for _, hit := range s.hits {
		e := &s.entries[hit.Literal]
		worth := MaxInterest
		if !e.strong {
			if worth -= 2; e.cueWeight(line, hit.Start) < 2.5 {
				continue
			}
		}
		if interest == 0 && repeated() {
			return 0
		}
		interest = max(interest, 1, worth-bits.Len32(s.seen[hit.Literal]/4))
		s.seen[hit.Literal]++
	}
	return interest
}
