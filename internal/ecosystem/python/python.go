// Package python describes Python.
package python

import (
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/git"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "python", Manifests: []string{"pyproject.toml", "setup.py", "requirements.txt"},
			Tags:      map[string]string{"requirements.txt setup.py pyproject.toml": "python"},
			Installed: []string{"site-packages", "venv"}, Keep: []string{".venv/"}, Programs: ".venv/bin",
			Checks: checks, Conventions: conventions, Find: find, Complete: complete,
			Shares: map[string][]string{"coverage_report": {"python"}, "security_scan": {"python"}},
			Audits: []detect.Audit{
				{Mention: "pip-audit", Needs: "requirements.txt", Run: "pip-audit -r requirements.txt", Tool: "pip-audit"},
				{Mention: "pip-audit", Run: "pip-audit .", Tool: "pip-audit"},
			},
			Tools: map[string]string{
				"python3":   "install Python 3 from https://www.python.org/downloads",
				"uv":        "the project has uv.lock: pipx install uv",
				"poetry":    "the project uses it: pipx install poetry",
				"ruff":      "the project has its configuration: pipx install ruff, or add it to the project's development dependencies",
				"mypy":      "the project has its configuration: pipx install mypy, or add it to the project's development dependencies",
				"black":     "the project has its configuration: pipx install black, or add it to the project's development dependencies",
				"pip-audit": "the project uses it: pipx install pip-audit",
			},
		},
		Readers: readers(),
	}
}

var checks = []detect.Definition{
	{Name: "python-pytest", Kind: check.Test, Description: "pytest, with coverage where the project has pytest-cov"},
	{
		Name: "python-unittest", Kind: check.Test,
		Description: "unittest or Django's runner, where the project runs it or has load_tests",
	},
	{Name: "python-doctest", Kind: check.Test, Description: "The doctests that the project's tox, Makefile or CI runs"},
	{
		Name: "python-ruff", Kind: check.Lint, Profiles: detect.Everyday,
		Description: "ruff check, where ruff is configured",
	},
	{Name: "python-mypy", Kind: check.Typecheck, Description: "mypy, where it is configured"},
	{
		Name: "python-build", Kind: check.Build, Profiles: detect.Release, On: detect.OnTag,
		Description: "Builds the source archive and the wheel",
	},
}

var conventions = []detect.Convention{{
	Name: "python-tests", What: "Python", Extensions: []string{".py"}, Anywhere: []string{"test_*", "*_test"},
	Holds: []string{"def test", "TestCase"}, Run: "python3 -m pytest {folder}",
	Runners:      []string{"pytest", "unittest", "tox", "nox", "manage.py test"},
	Interpreters: []string{"python", "python3"}, Example: "tests/test_cart.py",
}}

func complete(tree *git.Tree, suite *check.Suite) {
	found := slices.ContainsFunc(tree.Files, func(file git.File) bool { return strings.HasSuffix(file.Path, ".py") })
	for i, c := range suite.Checks {
		suite.Checks[i].GuardPython = found && c.HasCommand()
	}
}
