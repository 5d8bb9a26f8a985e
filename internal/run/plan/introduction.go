package plan

import (
	"cmp"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
)

// Introduction says what the plan runs, and where each check was found.
func (p Plan) Introduction() *verdict.Introduction {
	introduction := &verdict.Introduction{Checks: []verdict.Found{}, Configured: p.Configured}
	for _, c := range p.Checks {
		found := verdict.Found{Name: c.Name, From: cmp.Or(c.Source, "built-in"), Runs: WhatRuns(c.Check)}
		if c.Plugin != nil {
			found.From, found.Runs = "plugin", cmp.Or(found.Runs, strings.Join(c.Plugin.Argv, " "))
		}
		if c.Kind != check.Record {
			introduction.Checks = append(introduction.Checks, found)
		}
	}
	for _, setup := range p.Setups {
		run := setup.Run
		if first, rest, hasMore := strings.Cut(run, "\n"); hasMore && strings.HasPrefix(first, "unset ") {
			run = rest // there is room for one line, and that one says nothing
		}
		found := verdict.Found{Name: setup.Name, Runs: inWords(setup.Name, run)}
		introduction.Setups = append(introduction.Setups, found)
	}
	return introduction
}

// WhatRuns describes a check's command in one line, for people.
func WhatRuns(c check.Check) string {
	if result, foregone := c.Foregone(); foregone {
		return "nothing: " + result.Reason
	}
	return inWords(c.Name, cmp.Or(c.Manual, c.Run))
}

// inWords has a built-in's description for a command that nobody could type.
func inWords(name, command string) string {
	if definition, known := ecosystem.Builtins().Lookup(name); known && strings.Contains(command, check.ProgramVariable) {
		return "(" + definition.Description + ")"
	}
	return strings.ReplaceAll(strings.TrimSpace(command), "\n", "; ")
}
