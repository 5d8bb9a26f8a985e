package python

import (
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
)

const launchers = `python -m, python -Im, python -I -m, python -X dev -m, python -W error -m, python -u -m,
	python -bb -m, uv run, uvx, uv tool run, poetry run, pipenv run, pdm run, pipx run, coverage run`

func commands() detect.Commands {
	return detect.Commands{
		"python-pytest":   "pytest, py.test",
		"python-unittest": "unittest, python manage.py test",
		"python-doctest":  "doctest",
		"python-ruff":     "ruff check",
		"python-mypy":     "mypy",
		"formatter":       "black --check, ruff format --check, ruff format --diff",
		detect.Lints: `flake8, pylint, pyflakes, pycodestyle, pydocstyle, pyright, basedpyright, ty check,
			pyrefly check, bandit,
			vulture, deptry, isort --check*, isort -c, check-jsonschema, validate-pyproject, twine check, sphinx-build,
			mkdocs build, uv lock --check, uv lock --locked, poetry check, mypy.stubtest`,
		detect.Builds:   "uv build, poetry build, hatch build",
		detect.Rewrites: "black, isort, ruff format, autopep8, pyupgrade",
		detect.Idles: `coverage report, coverage xml, coverage html, coverage json, coverage lcov, coverage combine,
			coverage erase, pip list, pip freeze, pip show, pip check, pip cache, uv pip list, uv cache, poetry env`,
		detect.Installs: `pip install, pip3 install, pip uninstall, uv sync, uv pip install, uv venv, uv python,
			uv tool install,
			pipx install, poetry install, poetry sync, poetry config, pdm install, pdm sync, pipenv install, venv,
			virtualenv,
			conda, mamba, micromamba, source .venv*, source venv*, . .venv*, . venv*, python setup.py install,
			python setup.py develop, python setup.py sdist, python setup.py bdist*`,
		detect.Publishes: `twine upload, uv publish, poetry publish, hatch publish, flit publish, pdm publish,
			mkdocs gh-deploy, mike`,
		detect.Measures: "pytest --codspeed, pytest --benchmark-only, asv",
		detect.Asks:     "pip-audit, safety",
	}
}

var menders = []detect.Mender{
	{Fits: "ruff format, black, isort", Drops: "--check --check-only --diff"},
	{
		Fits: "ruff check", Drops: "--no-fix --diff", Adds: "--fix --no-unsafe-fixes",
		Signs: []string{"fixable with the `--fix`", "Would fix"},
	},
}

// adapt runs a command of CI in the project's own environment, without a launcher that would change that.
func adapt(a detect.Adopted) {
	if a.Declares == nil { // it stands for a suite outside any project
		return
	}
	words := a.Words
	isTool := func(word string) bool { return detect.IsAmong(word, "python python3 pytest coverage "+linters) }
	isLaunched := len(words) > 2 && words[1] == "run" && detect.IsAmong(words[0], "uv poetry pipenv pdm") &&
		a.Declares("python3")
	if isLaunched && len(a.Launched(words)) > 0 {
		words = a.Launched(words)
	}
	switch {
	case words[0] == "pytest" && a.Declares("python3"), words[0] == "python" || words[0] == "python3":
		words = slices.Clone(words)
		words[0] = strings.Replace(strings.TrimSuffix(words[0], "3"), "python", "python3", 1)
	case !isTool(words[0]) && !isLaunched:
		return
	}
	if len(words) > 2 && words[1] == "-m" && detect.IsAmong(words[2], linters) && !a.Declares(words[2]) {
		words = words[2:] // it may be installed apart from any interpreter
	}
	if words[0] == "pytest" && a.Setups == nil && a.Prepend["PYTHONPATH"] == nil && a.Check.Dir == a.Dir &&
		a.Has(a.Dir, "pyproject.toml", "setup.py") { // CI has installed the project, and nothing here does
		a.Check.Prepend = map[string][]string{"PYTHONPATH": a.Paths(".")}
		a.Check.Run = "PYTHONPATH=. " + a.Check.Run
	}
	if slices.Contains(words[:min(3, len(words))], "pytest") && !a.Declares("pytest-cov") {
		words = withoutCoverage(words)
	}
	a.Check.Run, a.Check.Manual = strings.Join(words, " "), a.Check.Run
	a.Check.Tools = a.Tools(words[0])
	if a.Check.Reader == pytestReader && len(a.Check.Artifacts) > 0 && !strings.Contains(a.Check.Run, "--junit") {
		a.Check.Run += " --junitxml=" + detect.Relative(a.Check.Artifacts[0], a.Dir)
	}
}

const linters = "ruff mypy black flake8 pylint isort pyright"

// withoutCoverageRun has Python itself start the module that `coverage run` measures.
func withoutCoverageRun(words []string) []string {
	at := slices.Index(words, "coverage")
	if at < 0 || at+1 == len(words) || words[at+1] != "run" {
		return nil
	}
	module := at + slices.Index(words[at:], "-m")
	isScript := func(word string) bool { return strings.HasSuffix(word, ".py") }
	switch {
	case module < at || slices.ContainsFunc(words[at:module], isScript):
		return nil
	case at > 0 && words[at-1] == "-m":
		return slices.Concat(words[:at-1], words[module:])
	}
	return slices.Concat(words[:at], []string{"python3"}, words[module:])
}

func withoutCoverage(words []string) (kept []string) {
	for i := 0; i < len(words); i++ {
		switch takesValue := i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") &&
			!strings.Contains(words[i], "="); {
		case !strings.HasPrefix(words[i], "--cov"):
			kept = append(kept, words[i])
		case takesValue && !detect.IsAmong(words[i], "--cov-branch --cov-append"):
			i++
		}
	}
	return kept
}
