package rules

import (
	"strings"
	"sync"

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
	warning     bool
	boilerplate bool
}

type keyed struct {
	rule  int    // into All
	exact string // if the key's case counts
}

var sharedIndex = sync.OnceValue(func() *index {
	x := &index{}
	const room = 1024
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
	entryOf("warn").warning = true
	x.set = match.New(literals)
	return x
})
