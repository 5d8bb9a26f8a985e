package node

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
)

// fixer is a tool that rewrites files when told to, and fails on those files when told otherwise.
type fixer struct {
	writes string // the flags, or the subcommand, that make it rewrite
	checks string // what takes their place; nothing for a tool that fails without them
	unless string // words beside which that would not work
}

// fixerNamed knows only tools that can still fail once changed. Any other, such as oxlint with its
// mere warnings, runs as the project wrote it; if it then rewrites a file, the verdict is unknown.
func fixerNamed(program string) fixer {
	switch program {
	case "prettier":
		return fixer{writes: "--write -w", checks: "--check", unless: "--list-different -l"}
	case "dprint":
		return fixer{writes: "fmt", checks: "check", unless: "--stdin --diff"}
	case "biome":
		return fixer{writes: "--write --fix --unsafe --apply --apply-unsafe", unless: "migrate --suppress"}
	case "ruff":
		return fixer{writes: "--fix", checks: "--no-fix", unless: "--fix-only"}
	case "eslint", "eslint_d", "next", "ng", "tslint", "stylelint", "standard", "semistandard", "ts-standard", "xo",
		"markdownlint", "markdownlint-cli2":
		return fixer{writes: "--fix", unless: "--fix-type"}
	}
	return fixer{}
}

// onlyChecking changes one command of a script so that it neither watches nor rewrites files.
func onlyChecking(words []string) []string {
	i := slices.IndexFunc(words, func(word string) bool { return !launches(word) })
	if i < 0 {
		return words
	}
	program, _, _ := strings.Cut(path.Base(words[i]), "@")
	return slices.Concat(words[:i+1], withoutWriting(program, withoutWatching(program, words[i+1:])))
}

// launches reports whether a word can stand before the program that a command is about.
func launches(word string) bool {
	launchers := "npx bunx pnpm yarn npm bun exec dlx x run uv uvx poetry env cross-env"
	return detect.IsAmong(word, launchers) || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
}

// isFlag reports whether the word is one of the listed flags, bare or set to true.
func isFlag(word, list string) bool { return detect.IsAmong(strings.TrimSuffix(word, "=true"), list) }

func withoutWatching(program string, arguments []string) []string {
	switch {
	case program == "ng" && slices.Equal(arguments, []string{"test"}):
		return []string{"test", "--watch=false"}
	case program == "vitest" && len(arguments) > 0 && arguments[0] == "watch":
		arguments = append([]string{"run"}, arguments[1:]...)
	case detect.IsAmong(program, "nodemon watchexec"): // there the flag names a path
		return arguments
	}
	flags := "--watch --watchAll"
	if detect.IsAmong(program, "tsc vue-tsc mocha ava vitest") {
		flags += " -w"
	}
	return slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return isFlag(word, flags) })
}

func withoutWriting(program string, arguments []string) []string {
	tool := fixerNamed(program)
	writes := func(word string) bool { return isFlag(word, tool.writes) }
	hinders := func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return detect.IsAmong(flag, tool.unless)
	}
	first := slices.IndexFunc(arguments, writes)
	if first < 0 || slices.ContainsFunc(arguments, hinders) {
		return arguments
	}
	kept := slices.DeleteFunc(slices.Clone(arguments), writes)
	if tool.checks == "" || slices.Contains(kept, tool.checks) {
		return kept
	}
	return slices.Insert(kept, first, tool.checks)
}
