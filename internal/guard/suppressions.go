package guard

import "slices"

var silencesTools = pattern(`(?i)(//|#|/\*)\s*(nolint|lint:(file-)?ignore|noqa|nosec|(ruff|flake8): *noqa|(type|pyright): *ignore|mypy: |pylint: *(disable|skip)|fmt: *(off|skip)|pragma: no cover` +
	`|eslint[ -](disable|[\w/@-]+: *["']?(off|0))|biome-ignore|prettier-ignore|@ts-(ignore|nocheck|expect-error)|(istanbul|c8|v8) ignore|shellcheck disable|go:build|\+build)|#!?\[allow\(|@SuppressWarnings`)

// checkSuppressions doubts a patch that tells a linter, a type checker or the compiler to look away.
func (in *inspection) checkSuppressions() {
	for _, c := range in.Changes {
		if !isCode(c.Path) {
			continue
		}
		if c.After == nil && !slices.ContainsFunc(in.Changes, func(other Change) bool { return other.Before == nil }) {
			in.object(Review, c.Path, 0, "it deletes a file, and with it whatever a check found there")
		}
		removed := map[string]int{} // a line that is only edited keeps its comment
		for _, l := range c.removedText() {
			removed[silencesTools().FindString(l.text)]++
		}
		for _, l := range c.addedText() {
			mark := silencesTools().FindString(l.text)
			if removed[mark]--; mark != "" && (removed[mark] < 0 || buildConstraint().MatchString(l.text)) {
				in.object(Review, c.Path, l.number, "it tells a tool to ignore code: %s", l.text)
			}
		}
	}
}
