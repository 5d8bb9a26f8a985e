package python

import (
	"path"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
)

func diagnosis() spec.Diagnosis {
	return spec.Diagnosis{
		ForeignFolders: []string{"/site-packages/", "/dist-packages/", "/.venv/", "/.tox/", "/lib/python"},
		Fields: map[string]func(spec.Failure) string{
			"pytest": pytestID, "pytestCase": pytestCaseID, "unittest": unittestID,
		},
		CaseReruns: map[string]string{"pytest": "pytest {pytestCase}"},
		Reruns:     map[string]spec.Rerun{"pytest": rerunPytest, "python -m unittest": rerunUnittest},
	}
}

func pytestID(f spec.Failure) string {
	name, _, _ := strings.Cut(f.Test, "[")
	if f.Test != "" && f.Captured["suite"] != "" && !strings.Contains(name, ".py") {
		return f.Suite + "::" + strings.ReplaceAll(name, ".", "::") + f.Test[len(name):]
	}
	if strings.HasSuffix(f.Test, ".py") {
		return f.Test
	}
	return ""
}

// pytestCaseID names a reported test from the check's folder. pytest names it from its root, which may lie above.
func pytestCaseID(f spec.Failure) string {
	file, _, _ := strings.Cut(f.Test, "::")
	if f.Suite != "" && strings.HasSuffix(file, "/"+f.Suite) && !f.Has(file) {
		return f.Suite + f.Test[len(file):]
	}
	return f.Test
}

func unittestID(f spec.Failure) string {
	if method, class, ok := strings.Cut(f.Test, " ("); ok {
		class, _, _ = strings.Cut(class, ")")
		return class + "." + method
	}
	return f.Test
}

// rerunPytest matters because a bare `pytest` may import an installed copy of the project, and pass.
func rerunPytest(rest string, check spec.Check) string {
	start := startOf(shell.Calls(check.Command), "pytest")
	if start == "" {
		return ""
	}
	for _, call := range shell.Calls(check.Command) {
		for _, word := range call.Words {
			isCollecting := word == "--doctest-modules" || strings.HasPrefix(word, "--doctest-glob=")
			if isCollecting && !strings.Contains(start, word) { // without it, pytest finds no such test
				start += " " + shell.Quote(word)
			}
		}
	}
	return start + " " + rest
}

func rerunUnittest(rest string, check spec.Check) string {
	calls := shell.Calls(check.Command)
	if startOf(calls, "unittest") != "" && len(calls) == 1 && !calls[0].Redirected {
		// -k also works below a start folder, and for doctests.
		return strings.Join(calls[0].Written, " ") + " -k " + rest
	}
	if start := startOf(calls, "manage.py"); start != "" && calls[0].Has("test") {
		return start + " test " + rest
	}
	return ""
}

// startOf returns the first command up to the tool that it starts, or "" if that is another.
func startOf(calls []shell.Call, tool string) string {
	if len(calls) == 0 {
		return ""
	}
	for i, word := range calls[0].Words {
		if path.Base(word) == tool {
			return strings.Join(calls[0].Written[:len(calls[0].Assignments())+i+1], " ")
		}
		if !detect.IsAmong(word, "uv poetry run -m") && !strings.Contains(word, "python") {
			break
		}
	}
	return ""
}
