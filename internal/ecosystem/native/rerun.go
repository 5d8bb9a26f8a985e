package native

import (
	"regexp"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/spec"
)

func diagnosis() spec.Diagnosis {
	return spec.Diagnosis{
		Fields: map[string]func(spec.Failure) string{
			"ctestTest": func(f spec.Failure) string { return "^" + regexp.QuoteMeta(f.Test) + "$" },
		},
		Reruns: map[string]spec.Rerun{"ctest": rerunCTest},
	}
}

// rerunCTest keeps the steps before it, since CTest builds nothing and the user's checkout may have no build.
func rerunCTest(rest string, check spec.Check) string {
	command := strings.TrimSpace(check.Command)
	calls := shell.Calls(command)
	if len(calls) == 0 || strings.Contains(command, "\n") {
		return ""
	}
	last := calls[len(calls)-1]
	_, selection, _ := strings.Cut(rest, "--output-on-failure")
	isLast := len(last.Words) > 0 && last.Words[0] == "ctest" && strings.HasSuffix(command, last.Written[len(last.Written)-1])
	if !isLast || last.Redirected || last.Has("-R") {
		return command
	}
	return command + selection
}
