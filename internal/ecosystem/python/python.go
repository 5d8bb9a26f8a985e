// Package python describes Python.
package python

import (
	"path"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	marks := map[string]string{"django": "django", "flask": "flask", "fastapi": "fastapi"}
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "python", Manifests: []string{"pyproject.toml", "setup.py", "requirements.txt"},
			Tags:      map[string]string{"requirements.txt setup.py pyproject.toml": "python"},
			Installed: []string{"site-packages", "venv"}, Keep: []string{".venv/"}, Programs: []string{".venv/bin"},
			TestTools: []string{"pytest", "unittest", "tox"},
			Checks:    checks, Conventions: conventions, Find: find, Trace: ".py",
			Commands: commands(), Launchers: launchers, Adapt: adapt, Unmeasured: withoutCoverageRun, Menders: menders,
			Lockfiles: []detect.Lockfile{
				{Name: "uv.lock", Signs: []string{"lockfile at `uv.lock` needs to be updated"}, Update: "uv lock",
					Insists: []string{"--locked", "uv lock --check", "UV_LOCKED", "id: uv-lock"}},
				{Name: "poetry.lock", Signs: []string{"changed significantly since poetry.lock"}, Update: "poetry lock"},
			},
			Tasks: []*detect.TaskFile{
				{Programs: []string{"tox"}, Tasks: toxTasks, Inline: true},
				{Programs: []string{"nox"}, Tasks: noxTasks, Inline: true},
			},
			Shares: map[string][]string{"coverage_report": {"python"}, "security_scan": {"python"}},
			Audits: []detect.Audit{
				{Mention: "pip-audit", Needs: "requirements.txt", Run: "pip-audit -r requirements.txt",
					Tool: "pip-audit"},
				{Mention: "pip-audit", Run: "pip-audit .", Tool: "pip-audit"},
			},
			Tools: map[string]string{
				"python3":   "install Python 3 from https://www.python.org/downloads",
				"uv":        "the project has uv.lock: pipx install uv",
				"poetry":    "the project uses it: pipx install poetry",
				"ruff":      configured("ruff"),
				"mypy":      configured("mypy"),
				"black":     configured("black"),
				"pip-audit": "the project uses it: pipx install pip-audit",
			},
		},
		Readers: readers(),
		Variables: spec.Variables{
			Passed: strings.Fields(`
				PYTHONPATH PYTHONHOME PYTHONUSERBASE VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION UV_CACHE_DIR
				UV_PYTHON REQUESTS_CA_BUNDLE`),
			Downloads: []string{"PIP_*", "UV_*", "POETRY_*"}, SearchPaths: []string{"PYTHONPATH", "VIRTUAL_ENV"},
			Sources:    map[string]string{"python": "PYTHONPATH"},
			Unwritable: []string{bytecodeVariable}, // Python would compile its whole library at every start
		},
		Prepare: []func(*spec.Launch) error{prepare},
		Tools: toolchain.Signs{
			Pins: []string{".python-version"}, Managers: []string{"$PYENV_ROOT|~/.pyenv"},
			Versions:     map[string]string{"python": "-V", "python3": "-V"},
			Interpreters: []string{"python", "python[0-9.]*", "pytest", "mypy"},
			Packages: strings.Fields(
				"lib/python*/site-packages lib/python*/dist-packages local/lib/python*/dist-packages"),
			Prefixes: []string{"$PYTHONUSERBASE|~/.local"}, Installs: []string{"installs/python"},
			SearchPaths: []string{"PYTHONPATH"},
		},
		Sandbox: sandbox.Places{
			Caches: []sandbox.Cache{
				{Program: "python3", Variable: "PIP_CACHE_DIR", Default: "%cache/pip"},
				{Program: "uv", Variable: "UV_CACHE_DIR", Default: "$XDG_CACHE_HOME/uv"},
			},
			Shared: []environ.Files{
				{In: "$PIP_CACHE_DIR", Names: "."}, {In: "$UV_CACHE_DIR", Names: "."},
				{In: "%cache", Names: "pip"}, {In: "$XDG_CACHE_HOME", Names: "pip uv"},
			},
			Logins: []string{".pypirc"}, Settings: []string{".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"},
			Needs: []environ.Files{{In: "~", Names: ".local/lib"}, {In: "$XDG_DATA_HOME", Names: "uv/python uv/tools pipx pypoetry"}},
		},
		Files: spec.Files{
			LocalPaths: []string{"pyproject.toml", "Pipfile", "requirements*.txt"}, Verified: []string{"__pycache__"},
			Litter: strings.Fields("__pycache__ .pytest_cache .mypy_cache .ruff_cache .coverage *.egg-info"),
		},
		Observing: spec.Observing{Imported: []string{".py"}, Scratch: []environ.Files{
			{In: "$PIP_CACHE_DIR|%cache/pip", Names: "."}, {In: "$TMPDIR|/tmp", Names: "pytest-of-*"},
		}},
		Diagnosis: diagnosis(),
		Guard: spec.Guard{
			Settings: []string{
				`\.?pytest\.(ini|toml)|conftest\.py|tox\.ini|noxfile\.py|setup\.(cfg|py)|\.?mypy\.ini|\.?ruff\.toml`,
				`\.flake8|\.?pylintrc|\.coveragerc|pyrightconfig\.json`,
			},
			StandIns: []string{
				`(site|user)customize\.py|[^/]*\.pth`,
				`(_?pytest|unittest|mypy|coverage|pluggy)(\.py|/__(init|main)__\.py)`,
			},
			Narrows: []string{
				`--(deselect|exit-zero|collect-only)|(test|addopts).*[\s"']-k[\s="']`,
				`\b(testpaths|norecursedirs|collect_ignore|python_files)\b`,
			},
			Skips: []string{
				`\b(pytest|unittest)\.(mark\.)?(skip\w*|xfail|importorskip|expectedFailure|SkipTest|exit)\b`,
				`\.skipTest\(|raise SkipTest|^@(mark\.)?(skip\w*|xfail|expectedFailure)\b|__test__\s*=\s*False`,
			},
			Launchers: strings.Fields("python python3 uv poetry run"), Hides: []func(string) []string{hiddenBy},
			Manifests: map[string]spec.Manifest{"pyproject.toml": {
				Checking: spec.Tables(
					`tool\]|tool\.(pytest|mypy|ruff|black|coverage|pyright|pylint|tox)|project\.entry-points`),
			}},
		},
		Programs:   [][2]string{{"python3", "to check Python projects and run Python plugins"}},
		Runtimes:   map[string]string{"pyproject.toml setup.py requirements.txt uv.lock poetry.lock": "python3"},
		Stacks:     []string{"python"},
		Frameworks: map[string]map[string]string{"requirements.txt": marks, "pyproject.toml": marks, "setup.py": marks},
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

func hiddenBy(name string) []string {
	if stem, isStub := strings.CutSuffix(name, ".pyi"); isStub {
		return []string{stem + ".py"}
	} else if path.Base(name) == "__init__.py" {
		return []string{path.Dir(name) + ".py"}
	}
	return nil
}

func configured(tool string) string {
	return "the project has its configuration: pipx install " + tool +
		", or add it to the project's development dependencies"
}
