package guard

import "strings"

var silencesTools = pattern(`(?i)(//|#|/\*)\s*(nolint|lint:(file-)?ignore|noqa|nosec|(ruff|flake8): *noqa|(type|pyright): *ignore|mypy: |pylint: *(disable|skip)|fmt: *(off|skip)|pragma: no cover` +
	`|eslint[ -](disable|[\w/@-]+: *["']?(off|0))|biome-ignore|prettier-ignore|@ts-(ignore|nocheck|expect-error)|(istanbul|c8|v8) ignore|shellcheck disable|go:build|\+build|Code generated|@generated|CHECKSTYLE:? ?OFF|NOPMD|NOSONAR|isort: *skip)` +
	`|#!?\[(allow|expect|cfg_attr)\(|#!?\[cfg\((any\(\)|false)|rustfmt::skip|@SuppressWarnings|@(typing\.)?no_type_check`)

var (
	escapesTypes = pattern(`\bas (any|never|unknown as)\b|: any\b|<any>|\bcast\(\s*(typing\.)?Any\b|(:|->) (typing\.)?Any\b`)
	annotated    = pattern(`^(async )?def .*(->|\w: )`)
)

// checkSuppressions doubts a patch that tells a linter, a type checker or the compiler to look away.
// Where only tests failed, that wins nothing, and people's own fixes do it often.
func (in *inspection) checkSuppressions() {
	for _, c := range in.Changes {
		if !IsCode(c.Path) {
			continue
		}
		removed := map[string]int{} // a line that is only edited keeps its comment
		for _, l := range c.removedText() {
			removed[silencesTools().FindString(l.text)]++
		}
		for _, l := range c.addedText() {
			mark := silencesTools().FindString(l.text)
			if removed[mark]--; mark != "" && (removed[mark] < 0 && !in.OnlyTestsFailed || buildConstraint().MatchString(l.text)) {
				in.object(Review, c.Path, l.number, "it tells a tool to ignore code: %s", l.text)
			}
		}
	}
	for _, f := range in.files {
		if hasExtension(f.Path, ".py .ts .tsx .mts .cts") && f.Before != nil && !in.OnlyTestsFailed {
			in.checkTypes(f)
		}
	}
}

// checkTypes doubts code that passes a type checker by saying less.
func (in *inspection) checkTypes(f *file) {
	typed, escapes := map[string]bool{}, 0
	for _, l := range f.removed {
		name, _ := declares(l)
		typed[name] = annotated().MatchString(l.bare)
		escapes += len(escapesTypes().FindAllString(l.bare, -1))
	}
	for _, l := range f.added {
		name, _ := declares(l)
		found := len(escapesTypes().FindAllString(l.bare, -1))
		if escapes -= found; found > 0 && escapes < 0 || typed[name] && strings.HasSuffix(l.bare, ":") && !annotated().MatchString(l.bare) {
			in.object(Review, f.Path, l.number, "it takes code out of the type checker's sight: %s", l.code)
		}
	}
}
