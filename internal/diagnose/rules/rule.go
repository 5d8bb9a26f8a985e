// Package rules is what the diagnoser knows about tools, as data: how each
// reports a failure, what kind of failure that is, and what to run next.
package rules

import (
	"slices"
	"sync"
)

// Rule recognises one way in which a tool reports a failure.
//
// Its patterns see a line without the prefixes of CI systems and task runners.
// Their named groups become fields: msg, file, line and test describe the
// failure, and any field can stand as {name} in Rerun and in hints.
type Rule struct {
	Name     string
	Kind     *Kind
	Strength Strength

	// Head is tried only on lines that hold one of Keys or have Shape.
	// A key matches in any case, unless it has capitals and the rule has a Head.
	Keys   []string
	Shape  Shape
	Head   string // the passage's first line; empty if a key is proof enough
	Unless string // if set, the head must not match
	After  string // if set, an earlier line must match
	Before string // if set, a later line must match
	Next   string // if set, one of the next three lines must match
	Within string // if set, a line of the passage must match

	// Without Until or Through, the passage is the head and the lines that hang from it.
	Until   string // the passage ends before this line
	Through string // the passage ends with this line

	Above         string   // the nearest earlier line that matches adds fields
	Details       []string // the first line of the passage that matches each adds fields
	InnermostLast bool     // the passage's stack runs from the caller down

	Wrapped   bool   // the message goes on to the end of the passage
	Nested    bool   // each cause stands after a ">" under its effect
	Shared    bool   // heads that follow each other share the last one's passage
	Redundant string // a message that matches only repeats other failures
	WrapsUp   bool   // it mostly follows the real error, and then belongs to that
	Generic   bool   // linters and type checkers use this form too, so the command tells the kind

	Message string // for a tool that prints none
	Rerun   string
	Hint    string // replaces the hint of Kind
	Example string // a log in which this rule finds the first failure
}

// Strength is how surely a match is why the job failed.
type Strength float64

// The strengths. From Listed up, a match proves a failure.
const (
	Aftermath  Strength = 1    // reports that something before it failed
	Suspicious Strength = 5.5  // as likely to be logged and survived
	Cause      Strength = 6.5  // a known cause, which also classifies the failure around it
	Thrown     Strength = 7    // an exception or a tool's fatal message
	Listed     Strength = 9    // names a failure that another passage may describe
	Crashed    Strength = 9.5  // the process died
	Diagnostic Strength = 10   // a compiler or linter rejects a file
	FailedTest Strength = 10.5 // above Diagnostic, because passing tests may print those
)

// Shape is a form of line that no literal gives away.
type Shape uint8

// The shapes.
const (
	Located  Shape = 1 << iota // holds "name.ext:12" or "name.ext(12"
	Numbered                   // starts with "12) " or "12:34 "
	Coded                      // starts with a code such as "E501 "
)

// All returns every rule, strongest first. Of equals, the more specific comes first.
var All = sync.OnceValue(func() []*Rule {
	var all []*Rule
	for _, table := range [][]Rule{goRules, pythonRules, nodeRules, jvmRules, nativeRules, otherRules, environmentRules, causeRules, generalRules} {
		for i := range table {
			all = append(all, &table[i])
		}
	}
	slices.SortStableFunc(all, func(a, b *Rule) int { return int(10 * (b.Strength - a.Strength)) })
	return all
})

// Parts of patterns.
const (
	file     = `(?P<file>(?:[A-Za-z]:)?(?:[^\s:()"'<>]+/\([\w.-]+\))*[^\s:()"'<>]+\.[A-Za-z]\w*)`
	fileLine = file + `:(?P<line>\d+)`
	position = fileLine + `(?::\d+)?`
	msg      = `(?P<msg>\S.*)`
	blank    = `^\s*$`
	thrown   = `(?:[\w$]+[.:\\]+)*(?:[A-Z][\w$]*)?(?:Error|Exception|Failure|Throwable)`
)
