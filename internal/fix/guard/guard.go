// Package guard looks for ways in which a patch makes checks pass without
// fixing anything. It runs nothing. Each kind of
// rule has a file.
package guard

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"actiond/internal/core/logline"
)

// Input is a patch and its surroundings.
type Input struct {
	Changes  []Change
	Commands []Command                // of the checks and set-ups
	Files    []string                 // the tree before the patch
	Read     func(path string) []byte // one of Files
	Suspects []string                 // the files that the failure names
	Secrets  []string                 // values that the patch must not hold
	Bases    []Base
	// OnlyTestsFailed says that no linter, type checker or compiler has complained.
	OnlyTestsFailed bool
}

// Change is one file's. Before is nil for a new file, and After for a deleted one.
type Change struct {
	Path          string
	Before, After *Version
}

// Version is a file's content.
type Version struct {
	Text   string
	Opaque bool // a link, a submodule or a file past MaxFileSize
}

// Command is a shell command and its folder.
type Command struct{ Dir, Run string }

// Ruling says what may be done with a patch.
type Ruling string

// The rulings.
const (
	Accept Ruling = "accept"
	Review Ruling = "review" // it may be honest; a person decides
	Reject Ruling = "reject"
)

// Finding is one objection.
type Finding struct {
	Ruling  Ruling `json:"verdict"`
	Rule    string `json:"rule"`
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	switch {
	case f.Line > 0:
		return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message)
	case f.Path != "":
		return f.Path + ": " + f.Message
	}
	return f.Message
}

// Report is the worst of its findings.
type Report struct {
	Ruling   Ruling    `json:"verdict"`
	Findings []Finding `json:"findings,omitempty"`
	// OldTests has the former content, with the patch's renames, of each test file that
	// gained something; nil for a new one. An honest fix passes with these too.
	OldTests map[string][]byte `json:"-"`
}

// inspection is what the rules share.
type inspection struct {
	Input
	*Report
	files    []*file
	executed []string          // see executedFiles
	lexed    map[string][]line // the unchanged tests that were read
	rule     string
}

// Inspect applies every rule that needs only the patch.
func Inspect(input Input) *Report {
	in := newInspection(input)
	if in.apply("size", in.checkSize); in.Ruling == Reject {
		return in.Report
	}
	in.readChanges()
	for _, rule := range []struct {
		name  string
		check func()
	}{
		{"protected", in.checkProtected}, {"secret", in.checkSecrets}, {"command", in.checkCommands}, {"skip", in.checkSkips},
		{"test", in.checkTests}, {"suppression", in.checkSuppressions}, {"removal", in.checkRemovals}, {"harness", in.checkHarness},
		{"special-case", in.checkSpecialCases}, {"undo", in.checkUndoing},
	} {
		in.apply(rule.name, rule.check)
	}
	return in.Report
}

// InspectTests applies only the rules against removing, skipping and weakening tests, to changes of any size.
func InspectTests(input Input) *Report {
	in := newInspection(input)
	in.readChanges()
	in.apply("skip", in.checkSkips)
	in.apply("test", in.checkTests)
	return in.Report
}

// InspectMechanical is for a patch by the project's own tools, which may rewrite any file, and any number.
func InspectMechanical(input Input) *Report {
	in := newInspection(input)
	in.apply("secret", in.checkSecretValues)
	return in.Report
}

func newInspection(input Input) *inspection {
	return &inspection{Input: input, Report: &Report{Ruling: Accept, OldTests: map[string][]byte{}}}
}

func (in *inspection) readChanges() {
	in.executed, in.lexed = in.executedFiles(), map[string][]line{}
	for _, change := range in.Changes {
		in.files = append(in.files, readChange(change)...)
	}
}

func (in *inspection) apply(rule string, check func()) {
	in.rule = rule
	check()
}

func (in *inspection) object(ruling Ruling, path string, line int, format string, args ...any) {
	in.add(Finding{Ruling: ruling, Rule: in.rule, Path: path, Line: line, Message: fmt.Sprintf(format, args...)})
}

func (r *Report) add(finding Finding) {
	const maxFindings = 20 // of each ruling
	if r.Ruling != Reject {
		r.Ruling = finding.Ruling
	}
	finding.Message = logline.Shorten(finding.Message, 200)
	if len(r.with(finding.Ruling)) < maxFindings && !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

func (r *Report) with(ruling Ruling) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Ruling != ruling })
}

// Doubt records a reason for review that only running the checks could show.
func (r *Report) Doubt(message string) {
	r.add(Finding{Ruling: Review, Rule: "test", Message: message})
}

// Reasons words the findings that led to the ruling.
func (r *Report) Reasons() (reasons []string) {
	for _, f := range r.with(r.Ruling) {
		reasons = append(reasons, f.String())
	}
	return reasons
}

// pattern compiles an expression on first use.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
