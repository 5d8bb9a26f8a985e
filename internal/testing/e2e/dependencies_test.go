package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

// installed is a test that records when the dependency folder was made, and requires a version of tiny.
const (
	nodeInstalled = `const fs = require('fs');
require('node:test')('loads', () => {
  require('assert').equal(require('tiny'), Number(fs.readFileSync('want')));
  fs.appendFileSync(%q, fs.lstatSync('node_modules/tiny', {bigint: true}).ctimeNs + '\n');
});
`
	pythonInstalled = `import os, tiny
def test_loads():
    with open(%q, "a") as tally:
        print(os.stat(".venv/pyvenv.cfg").st_mtime_ns, file=tally)
    assert tiny.VERSION == int(open("want").read())
`
)

// staysWarmUntilItsLockfileChanges drives a project through installs of tiny.
// depend writes the manifest and lockfile for a version, or for none.
func staysWarmUntilItsLockfileChanges(t *testing.T, repo shell, check string, depend func(version string)) {
	t.Helper()
	depend("1")
	repo.commit(files{"want": "1"})
	repo.check(verdict.Pass)
	repo.write(files{"want": "1\n"}) // an edit that the test reads
	repo.check(verdict.Pass)
	if made := strings.Fields(repo.read(repo.scratch("tally"))); len(made) != 2 || made[0] != made[1] {
		t.Fatalf("want two runs on one install, got %v", made)
	}
	depend("2")
	repo.write(files{"want": "2"})
	repo.check(verdict.Pass)
	depend("") // what is no longer declared is no longer there
	contains(t, repo.log(jobOf(t, repo.check(verdict.Fail), check)), "tiny")
}

func TestNodeDependenciesAreInstalledOncePerLockfile(t *testing.T) {
	t.Parallel()
	for manager, lock := range map[string]string{
		"npm": "npm install --package-lock-only", "pnpm": "pnpm install --lockfile-only", "yarn": "yarn install && rm -rf node_modules",
	} {
		t.Run(manager, func(t *testing.T) {
			m := newToolMachine(t, manager).with("npm_config_offline=false", "npm_config_audit=false", "npm_config_update_notifier=false", "YARN_DISABLE_SELF_UPDATE_CHECK=true")
			tarballs := httptest.NewServer(http.FileServer(http.Dir(m.root)))
			defer tarballs.Close()
			for _, version := range []string{"1", "2"} {
				m.write(files{"package/package.json": `{"name": "tiny", "version": "` + version + `.0.0"}`, "package/index.js": "module.exports = " + version})
				m.sh("tar czf tiny-" + version + ".tgz package").exits(0)
			}
			repo := m.repo("app", files{"app.test.js": fmt.Sprintf(nodeInstalled, m.scratch("tally")), ".gitignore": "node_modules\n"})
			manifest := func(dependency string) files {
				return files{"package.json": `{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {` + dependency + `}}`}
			}
			staysWarmUntilItsLockfileChanges(t, repo, "web-test", func(version string) {
				if repo.write(manifest("")); version != "" {
					repo.write(manifest(fmt.Sprintf(`"tiny": %q`, tarballs.URL+"/tiny-"+version+".tgz")))
				}
				repo.sh(lock).exits(0)
			})

			repo.write(manifest(fmt.Sprintf(`"tiny": %q`, tarballs.URL+"/tiny-1.tgz"))) // the lockfile is now out of date
			contains(t, jobOf(t, repo.check(verdict.Fail), "web-test").Reason, "is out of date; run `")

			lenient := "on: push\njobs: {a: {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v4}, {run: npm install}]}}\n"
			if repo.write(files{".github/workflows/ci.yml": lenient}); !strings.Contains(lock, "pnpm") {
				contains(t, jobOf(t, repo.check(verdict.Unknown), "web-test").Reason, "is out of date; run `")
			}
		})
	}
}

func TestPythonDependenciesAreInstalledOncePerLockfile(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, programs ...string) shell {
		m := newToolMachine(t, programs...)
		script, err := filepath.Abs("testdata/wheels.py")
		must(t, err)
		m.sh("mkdir wheels && python3 " + script + " wheels").exits(0)
		m = m.with("PIP_FIND_LINKS="+m.scratch("wheels"), "PIP_NO_COMPILE=false", "UV_FIND_LINKS="+m.scratch("wheels"), "UV_NO_INDEX=1")
		return m.repo("app", files{"test_app.py": fmt.Sprintf(pythonInstalled, m.scratch("tally"))})
	}
	t.Run("pip", func(t *testing.T) {
		repo := start(t, systemPython)
		repo.write(files{"requirements.txt": "-r deps/pins.txt\n"})
		staysWarmUntilItsLockfileChanges(t, repo, "python-pytest", func(version string) {
			repo.write(files{"deps/pins.txt": strings.TrimSuffix("tiny=="+version, "tiny==")})
		})
	})
	t.Run("uv", func(t *testing.T) {
		repo := start(t, systemPython, "uv")
		manifest := func(dependencies string) files {
			return files{"pyproject.toml": "[project]\nname = \"app\"\nversion = \"1\"\nrequires-python = \">=3.9\"\ndependencies = [" + dependencies + "]\n[tool.uv]\nno-index = true\n"}
		}
		staysWarmUntilItsLockfileChanges(t, repo, "python-pytest", func(version string) {
			repo.write(manifest(strings.TrimSuffix(`"tiny==`+version+`"`, `"tiny=="`)))
			repo.sh("uv lock").exits(0)
		})
		repo.write(manifest(`"tiny==1"`))
		contains(t, jobOf(t, repo.check(verdict.Fail), "python-pytest").Reason, "uv.lock is out of date")
	})
}

func TestEditableInstallOfTheUsersCheckoutCannotStandInForTheTree(t *testing.T) {
	t.Parallel()
	// The two ways in which installers make a project editable.
	for name, link := range map[string]string{
		"path": "%s/lib\n",
		"hook": `import sys, importlib.util as u; sys.meta_path.append(type("Finder", (), {"find_spec": lambda self, name, path=None, target=None, u=u: ` +
			`u.spec_from_file_location(name, "%s/lib/calc.py") if name == "calc" else None})())` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			m := newToolMachine(t, systemPython)
			good := files{"lib/calc.py": "SUM = 3\n"}
			repo := m.repo("calc", merged(good, files{
				"test_calc.py": "import calc\ndef test_sum():\n    assert calc.SUM == 3\n", ".gitignore": ".venv\n",
				".actiond.yml": "checks:\n  own: python3 -c 'import calc; assert calc.SUM == 3'\n",
			}))
			broken := repo.commit(files{"lib/calc.py": "SUM = 4\n"})
			must(t, os.Remove(repo.path("lib/calc.py")))
			deleted := repo.commit(nil)
			repo.commit(good)
			site := strings.TrimSpace(m.sh("python3 -m site --user-site").stdout)
			m.write(files{site + "/calc.pth": fmt.Sprintf(link, repo.dir)})
			repo.write(files{".venv/bin/python3": "#!/bin/sh\nexit 0\n"}) // would pass anything
			repo = repo.with("PATH=" + repo.path(".venv/bin") + ":" + m.scratch("bin") + ":" + os.Getenv("PATH"))

			repo.check(verdict.Pass)
			for _, rev := range []string{broken, deleted} {
				equal(t, outcomes(repo.check(verdict.Fail, "--rev", rev)), "python-pytest:failed own:failed")
			}
			equal(t, repo.git("status", "--porcelain", "--ignored"), "!! .venv/")
		})
	}
}

func TestQuickEditOfTheSameSizeIsNotHiddenByBytecode(t *testing.T) {
	repo := newToolMachine(t, systemPython).repo("calc", pythonProject())
	for round := range 3 {
		for _, operator := range []string{"+", "-"} {
			repo.write(files{"src/calc/sums.py": fmt.Sprintf("def add(a, b):\n    return a %s b  # %d\n", operator, round)})
			repo.check(map[string]verdict.Verification{"+": verdict.Pass, "-": verdict.Fail}[operator])
		}
	}
}
