package node

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

func diagnosis() spec.Diagnosis {
	return spec.Diagnosis{
		ForeignFolders: []string{"/node_modules/"}, ForeignRoots: []string{"node:"},
		Fields: map[string]func(spec.Failure) string{"script": scriptFile, "jsTest": lastTitle},
		CaseReruns: map[string]string{
			"jest": "npx jest {suite} -t {jsTest}", "vitest": "npx vitest run {suite} -t {jsTest}",
			"mocha":     "npx mocha -g {jsTest}",
			"node:test": "node --test {suite}", // a pattern would skip a subtest with its parent, and pass
		},
		Reruns: map[string]spec.Rerun{
			"npx tsc":     rerunTypeScript,
			"npx mocha":   withVariables("npx mocha", rerunMocha),
			"npx jest":    withVariables("npx jest", spec.AsCalled("jest", "--config")),
			"npx vitest":  withVariables("npx vitest", spec.AsCalled("vitest", "--config")),
			"node --test": withVariables("node --test", func(string, spec.Check) string { return "" }),
		},
	}
}

// scriptFile leaves out the files of stylelint and yamllint, which print what ESLint does.
func scriptFile(f spec.Failure) string {
	if match.Groups(`\.(?:[cm]?[jt]sx?|vue|svelte|astro)$`, f.File) == nil {
		return ""
	}
	return f.File
}

// lastTitle is enough, and runners differ in how they join the names of suites.
func lastTitle(f spec.Failure) string {
	named := strings.TrimRight(f.Test, " >›") // a test without a name goes by its suite's
	titles := strings.Split(strings.ReplaceAll(named, " > ", " › "), " › ")
	// Mocha reports a hook as a test, but no pattern selects one.
	titles = slices.DeleteFunc(titles, func(title string) bool {
		return match.Groups(`^"(?:before|after) (?:all|each)" hook|^Uncaught error outside`, title) != nil
	})
	if len(titles) == 0 {
		return ""
	}
	return regexp.QuoteMeta(titles[len(titles)-1])
}

// withVariables gives a rerun the variables that the project's scripts set for the runner, such as TZ or NODE_OPTIONS.
// Where it is not plain which of them the failed run had, only the whole check is sure to fail again.
func withVariables(start string, rerun spec.Rerun) spec.Rerun {
	runner, _, _ := strings.Cut(strings.TrimPrefix(start, "npx "), " ")
	return func(rest string, check spec.Check) string {
		again := rerun(rest, check)
		if again != "" && !strings.HasPrefix(again, start) { // the check names the runner itself
			return again
		}
		var settings []string // one for each start of the runner
		var calls []shell.Call
		for _, text := range append(check.Echoes(), check.Command) {
			calls = append(calls, shell.Calls(text)...)
		}
		for _, call := range calls {
			variables, words := splitVariables(call.Written)
			switch {
			case slices.ContainsFunc(words, func(word string) bool { return path.Base(word) == runner }) &&
				(runner != "node" || slices.Contains(words, "--test")):
				settings = append(settings, variables)
			case variables != "" && len(words) > 0 && detect.IsAmong(words[0], "npm pnpm yarn bun run-s run-p"):
				return check.Command
			}
		}
		switch settings = slices.Compact(settings); {
		case len(settings) == 0:
			return again
		case len(settings) > 1, strings.ContainsAny(settings[0], "$`"):
			return check.Command
		}
		return settings[0] + " " + cmp.Or(again, start+" "+rest)
	}
}

// splitVariables takes the assignments off the front of a command, with the program that sets them.
func splitVariables(written []string) (variables string, rest []string) {
	var assignments []string
	for i, word := range written {
		if match.Groups(`^\w+=`, word) != nil {
			assignments = append(assignments, word)
		} else if !detect.IsAmong(word, "env cross-env") {
			return strings.Join(assignments, " "), written[i:]
		}
	}
	return "", nil
}

// rerunMocha keeps the arguments of the project's script, which say where the tests are.
func rerunMocha(rest string, check spec.Check) string {
	const plain = `^(?:(?:[\w./*=,@:-]+|'[\w./*{},]+'|"[\w./*{},]+") ?)+$`
	for _, echo := range check.Echoes() {
		for _, call := range shell.Calls(echo) {
			at := slices.IndexFunc(call.Written, func(word string) bool { return word == "mocha" || word == "_mocha" })
			arguments := strings.Join(call.Written[at+1:], " ")
			selects := match.Groups(`(?:^| )(?:-[gfi]|--f?grep|--invert)\b`, arguments) != nil
			if at >= 0 && !selects && match.Groups(plain, arguments) != nil {
				return "npx mocha " + arguments + " " + rest
			}
		}
	}
	return spec.AsCalled("mocha", "--config")(rest, check)
}

func rerunTypeScript(flags string, check spec.Check) string {
	program := "tsc"
	for _, text := range append(check.Echoes(), check.Command) {
		for _, call := range shell.Reachable(text) {
			at := slices.IndexFunc(call.Words, detect.EndsIn("tsc"))
			if at >= 0 && path.Base(call.Words[at]) == "vue-tsc" {
				program = "vue-tsc"
			}
			if at >= 0 && (call.Has("-b") || call.Has("--build")) {
				flags = "--build" // without it, the projects that tsconfig.json refers to are not checked
			}
		}
	}
	return "npx " + program + " " + flags
}
