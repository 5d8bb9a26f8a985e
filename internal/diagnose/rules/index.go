package rules

import (
	"slices"
	"strings"
	"sync"

	"actiond/internal/logs/match"
)

// index finds the rules and cues that a line may satisfy.
type index struct {
	set      *match.Set
	literals []string
	meanings []meaning // by literal
	summary  *Rule
	shaped   []int // of rules that have a Shape
}

// meaning is what one literal stands for.
type meaning struct {
	role   role
	exact  bool    // the case of a key counts
	strong bool    // a key is telling enough to keep a line for
	rule   int16   // of a key, into All
	weight float32 // of a cue
}

type role uint8

const (
	keyRole role = iota
	cueRole
	successRole
	survivalRole
	boilerplateRole
	warningRole
)

var sharedIndex = sync.OnceValue(func() *index {
	const room = 1024
	x := &index{literals: make([]string, 0, room), meanings: make([]meaning, 0, room)}
	add := func(m meaning, literals ...string) {
		for _, literal := range literals {
			x.literals, x.meanings = append(x.literals, literal), append(x.meanings, m)
		}
	}
	for i, rule := range All() {
		for _, key := range rule.Keys {
			exact := rule.Head != "" && slices.ContainsFunc([]byte(key), func(c byte) bool { return c-'A' < 26 })
			strong := rule.Strength >= Cause && len(key) > len("error") || strings.HasSuffix(key, ":")
			add(meaning{role: keyRole, rule: int16(i), exact: exact, strong: strong}, key)
		}
		if rule.Name == summary {
			x.summary = rule
		}
		if rule.Shape != 0 {
			x.shaped = append(x.shaped, i)
		}
	}
	for _, c := range cues {
		add(meaning{role: cueRole, weight: c.weight}, c.word)
	}
	add(meaning{role: successRole}, successKeys...)
	add(meaning{role: survivalRole}, survivalKeys...)
	add(meaning{role: boilerplateRole}, boilerplateKeys...)
	add(meaning{role: warningRole}, "warn")
	x.set = match.New(x.literals)
	return x
})
