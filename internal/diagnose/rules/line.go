package rules

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/logs/match"
)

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
	return &Scanner{index: x, seen: make([]uint32, len(x.literals))}
}

// Reading is what one line suggests by itself.
type Reading struct {
	Rules       []*Rule // whose Head matches, strongest first
	Alarm       float64 // from 0 to about 6: how much its words sound like a failure
	Success     bool    // it reports that a tool succeeded
	Boilerplate bool    // it follows any failure, and says nothing
	Vague       bool    // it says that something failed, and at most names it
	Heading     bool    // it only announces the failures below it
}

// Read judges one line.
func (s *Scanner) Read(line []byte) Reading {
	s.hits = s.set.AppendHits(s.hits[:0], line)
	r := Reading{Rules: s.matching(line)}
	survived := false
	for _, hit := range s.hits {
		role := s.meanings[hit.Literal].role
		r.Success, r.Boilerplate, survived = r.Success || role == successRole, r.Boilerplate || role == boilerplateRole, survived || role == survivalRole
	}
	r.Success = r.Success && matchesAny(successes, line) && !bytes.Contains(line, []byte(" error"))
	alarm, warning := s.alarm(line)
	r.Alarm = alarm
	r.discount(line, warning || survived)
	if r.Boilerplate = r.Boilerplate && matchesAny(boilerplate, line); r.Boilerplate {
		r.Alarm = 0
	}
	if r.Alarm > 0 {
		particulars := countParticulars(line)
		r.Vague, r.Heading = particulars <= 1, particulars == 0 && bytes.HasSuffix(bytes.TrimSpace(line), []byte(":"))
		if particulars == 0 && !r.Heading {
			r.Rules = append(slices.DeleteFunc(r.Rules, func(rule *Rule) bool { return rule.Name == failedItem }), s.summary)
		}
	}
	r.Heading = r.Heading || len(r.Rules) == 0 && bytes.HasSuffix(line, []byte("... ERROR")) // a checklist gives the reason below
	return r
}

func matchesAny(patterns []string, line []byte) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match.Lazy(pattern).Match(line) })
}

// matching returns the rules whose key or shape the line has, and whose Head it matches.
func (s *Scanner) matching(line []byte) []*Rule {
	s.rules = s.rules[:0]
	for _, hit := range s.hits {
		if m := s.meanings[hit.Literal]; m.role == keyRole && (!m.exact || bytes.HasPrefix(line[hit.Start:], []byte(s.literals[hit.Literal]))) {
			s.rules = append(s.rules, int(m.rule))
		}
	}
	if shape := shapeOf(line); shape != 0 {
		for _, i := range s.shaped {
			if All()[i].Shape&shape != 0 {
				s.rules = append(s.rules, i)
			}
		}
	}
	slices.Sort(s.rules)
	var matched []*Rule
	taken := false
	for _, i := range slices.Compact(s.rules) {
		// Once a rule is sure to take the line, weaker ones matter only if they name a cause.
		if rule := All()[i]; (!taken || rule.Strength == Cause) && rule.heads(line) {
			matched = append(matched, rule)
			taken = taken || rule.Strength >= Listed && rule.Head != "" && rule.After+rule.Before+rule.Next+rule.Within == ""
		}
	}
	return matched
}

// alarm weighs the line's cues, and reports whether the line calls itself a warning before the first.
func (s *Scanner) alarm(line []byte) (alarm float64, warning bool) {
	const label = 160 // further on, "warn" is more likely part of a command line
	strongest, others := 0.0, 0.0
	for _, hit := range s.hits {
		if s.meanings[hit.Literal].role == warningRole && strongest == 0 && hit.Start < label {
			warning = warning || hit.Start == 0 || !joins(line[hit.Start-1]) || line[hit.Start] == 'W' || bytes.HasSuffix(line[:hit.Start], []byte("level="))
		}
		weight := s.cueWeight(line, hit)
		strongest, others = max(strongest, weight), others+min(weight, strongest)
	}
	return strongest + min(1, others/4), warning
}

// countParticulars counts, up to 2, the words that say more than that something failed.
func countParticulars(line []byte) (count int) {
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !slices.ContainsFunc(emptyWords(), func(empty string) bool { return len(empty) == len(word) && strings.EqualFold(empty, string(word)) }) {
			if count++; count == 2 {
				break
			}
		}
	}
	return count
}

func (r *Rule) heads(line []byte) bool {
	return (r.Head == "" || match.Lazy(r.Head).Match(line)) && (r.Unless == "" || !match.Lazy(r.Unless).Match(line))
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

// cueWeight is the weight of a cue that stands in the line as a word of its
// own: not inside a path, flag or identifier, and not counted as zero.
func (s *Scanner) cueWeight(line []byte, hit match.Hit) float64 {
	weight := float64(s.meanings[hit.Literal].weight)
	if weight == 0 {
		return 0
	}
	end := hit.Start + len(s.literals[hit.Literal])
	before, word, after := line[:hit.Start], line[hit.Start:end], line[end:]
	if word[len(word)-1] == ' ' {
		return weight
	}
	labelled := len(after) > 0 && (after[0] == ':' || after[0] == ']')
	if len(before) > 0 && joins(before[len(before)-1]) {
		if labelled && word[0] == 'E' && !bytes.HasPrefix(after, []byte("::")) { // as in "TypeError:"
			return weight + 1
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
	if weight >= 2.5 && (labelled || len(bytes.TrimSpace(before)) == 0 || word[1]-'A' < 26) {
		return weight + 1.5
	}
	return weight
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
		worth := MaxInterest
		if !s.meanings[hit.Literal].strong {
			if worth -= 2; s.cueWeight(line, hit) < 2.5 {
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
