package e2e

import (
	"encoding/xml"
	"io/fs"
	"path/filepath"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/testing/testkit"
)

// The tools print these shortened, escaped, parsed, encoded and compared.
const (
	knownToken    = "Zq8kVw3LmN5pXr7TyU2bCd9Fg4Hj6Ks1"
	knownPassword = `Pw9x<Q2m&Z7"vL'k\R4t`
	knownURL      = "postgres://app:Pw9x%3CQ2m&Z7%22vL'k%5CR4t@db.example/app"
)

const leakyPytest = `import base64, json, os, shlex, textwrap, urllib.parse

token = os.environ["API_TOKEN"]
url = urllib.parse.urlparse(os.environ["DATABASE"])
password = urllib.parse.unquote(url.password)


def test_token():
    assert token == "x"


def test_login():
    print(json.dumps(password), shlex.quote(password), urllib.parse.quote_plus(password), repr(password.encode()))
    print(textwrap.fill(token, 13), base64.b64encode(f"app:{password}".encode()))
    raise ValueError(f"no login to {url.hostname} as postgres with {password}")
`

const leakyJest = `const token = process.env.API_TOKEN;
const password = decodeURIComponent(new URL(process.env.DATABASE).password);
test('token', () => expect(token.slice(0, -1) + '!').toBe(token));
test('login', () => expect({ password, host: 'db.example' }).toEqual({}));
`

const leakyGoTest = `package app

import (
	"net/url"
	"os"
	"testing"
)

func TestLogin(t *testing.T) {
	u, _ := url.Parse(os.Getenv("DATABASE"))
	password, _ := u.User.Password()
	t.Errorf("no login to %s with %q or %.20s", u.Host, password, os.Getenv("API_TOKEN"))
}
`

func TestNoPieceOfASecretThatATestRunnerPrintsIsShownOrStored(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		program, run, place string
		content             files
	}{
		{"/usr/lib/python3/dist-packages/pytest", "/usr/bin/python3 -m pytest --junitxml=out/junit.xml", "test_app.py",
			files{"test_app.py": leakyPytest}},
		{"jest", "jest --colors", "app.test.js", files{"package.json": "{}", "app.test.js": leakyJest}},
		{"go", "go test ./...", "app_test.go", files{"go.mod": "module app\n", "app_test.go": leakyGoTest}},
	} {
		t.Run(c.place, func(t *testing.T) {
			testkit.Need(t, c.program)
			c.content[".actiond.yml"] = "detect: false\nchecks:\n  unit:\n    run: " + c.run +
				"\n    pass_env: [API_TOKEN, DATABASE, PGPASSWORD]\n    artifacts: [out]\n"
			repo := newMachine(t).repo("app", c.content).with("API_TOKEN="+knownToken, "DATABASE="+knownURL, "PGPASSWORD=postgres")
			all := repo.actiond("check").exits(1).says(c.place).String()
			job := jobOf(t, repo.check(verdict.Fail), "unit")
			contains(t, repo.log(job), "db.example", "***")
			repo.stopDaemon()

			reports := 0
			must(t, filepath.WalkDir(string(repo.home()), func(path string, entry fs.DirEntry, err error) error {
				if entry.Name() == "workspaces" { // what the check itself wrote
					return fs.SkipDir
				}
				if entry.Type().IsRegular() {
					all += repo.read(path)
				}
				if entry.Name() == "junit.xml" {
					reports++
					must(t, xml.Unmarshal([]byte(repo.read(path)), new(struct{})))
					contains(t, repo.read(path), "no login to db.example as postgres with ***")
				}
				return err
			}))
			equal(t, reports > 0, c.place == "test_app.py")
			for i := 0; i+5 <= len(knownToken); i++ {
				lacks(t, all, knownToken[i:i+5])
			}
			lacks(t, all, knownPassword[:4], "UHc5eDxRMm0m")
		})
	}
}
