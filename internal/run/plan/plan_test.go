package plan

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

const suite = `detect: false
setup: {run: sh install.sh, inputs: [deps.lock]}
checks:
  whole: "true"
  api: {run: "true", inputs: [api, "!**/*.md"], pass_env: [API_*]}
  after: {run: "true", inputs: [web], needs: [api]}
  script: {run: sh tools/lint.sh, inputs: [web]}
  history: {run: git log, inputs: [web]}
  outside: {run: cat ~/shared/data, inputs: [web]}
`

const (
	all    = "whole api after script history outside"
	commit = "git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm work"
)

// project is the suite in ~/app, and a daemon's memory of it.
type project struct {
	t       *testing.T
	env     environ.Env
	library *git.Library
	planner *Planner
}

func newProject(t *testing.T) *project {
	home := t.TempDir()
	p := &project{t: t, library: git.NewLibrary(t.TempDir()), planner: NewPlanner()}
	p.env = environ.Env{"PATH": home + "/bin:" + os.Getenv("PATH"), "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
	p.sh(`git init -q; mkdir api web tools ~/shared ~/bin; printf %s "$1" > .actiond.yml
		echo 'true rules.toml' > tools/lint.sh; touch api/a web/w tools/rules.toml install.sh deps.lock ~/shared/data
		echo '*.tmp' > .gitignore; ` + commit)
	return p
}

func (p *project) sh(script string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", "mkdir -p ~/app; cd ~/app; "+script, "sh", suite)
	cmd.Env = p.env.List()
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (p *project) plan(folder string) Plan {
	p.t.Helper()
	ctx := p.t.Context()
	repo, err := p.library.Find(ctx, p.env["HOME"]+"/"+folder, p.env)
	if err != nil {
		p.t.Fatal(err)
	}
	defer repo.Close()
	snapshot, err := repo.Snapshot(ctx)
	if err != nil {
		p.t.Fatal(err)
	}
	planned, err := p.planner.Plan(ctx, repo, snapshot, plugin.Set{}, check.Filter{}, Caller(p.env, repo.Location))
	if err != nil {
		p.t.Fatal(err)
	}
	return planned
}

// rekeyed names the checks whose keys differ.
func rekeyed(before, after Plan) string {
	var names []string
	for i, c := range after.Checks {
		if c.Key != before.Checks[i].Key {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestAChangeGivesNewKeysToExactlyTheChecksThatItCanReach(t *testing.T) {
	p := newProject(t)
	for _, step := range []struct{ change, reaches string }{
		{"true", ""},
		{"touch api/a web/w api/ignored.tmp", ""},
		{"echo 1 > api/README.md", "whole history"},
		{commit, "history"},
		{"git tag v1", "history"},
		{"echo 1 > api/a", "whole api after history"},
		{"mv api/a api/b", "whole api after history"},
		{"ln -s b api/link", "whole api after history"},
		{"rm api/link; ln -s README.md api/link", "whole api after history"},
		{"rm api/link", "whole api after history"},
		{"chmod +x web/w", "whole after script history outside"},
		{"echo 1 > tools/rules.toml", "whole script history"},
		{"echo 1 > ~/shared/data", "outside"},
		{"echo 1 > ~/shared/other", ""},
		{`sed -i.tmp 's/pass_env/env: {LEVEL: 2}, pass_env/' .actiond.yml`, "whole api after history"},
		{"echo 1 > deps.lock", all},
		{"echo true > install.sh", all},
		{"echo 20 > .nvmrc", all},
		{"touch ~/bin/tool; chmod +x ~/bin/tool", all},
	} {
		before := p.plan("app")
		p.sh(step.change)
		if got := rekeyed(before, p.plan("app")); got != step.reaches {
			t.Errorf("%s: reaches %q, want %q", step.change, got, step.reaches)
		}
	}
}

func TestAVariableGivesNewKeysToExactlyTheChecksThatGetIt(t *testing.T) {
	p := newProject(t)
	for _, step := range []struct{ name, value, reaches string }{
		{"UNRELATED", "1", ""},
		{"SSH_AUTH_SOCK", "/agent", ""}, // which only the set-up gets, and each login has anew
		{"API_MODE", "", "api after"},
		{"API_MODE", "made-up-value", "api after"},
		{"TZ", "UTC", all},
		{"CGO_ENABLED", "0", all},
	} {
		before := p.plan("app")
		p.env[step.name] = step.value
		if got := rekeyed(before, p.plan("app")); got != step.reaches {
			t.Errorf("%s=%s: reaches %q, want %q", step.name, step.value, got, step.reaches)
		}
	}
	stored, err := json.Marshal(p.plan("app"))
	if err != nil || strings.Contains(string(stored), "made-up-value") {
		t.Errorf("the plan holds a caller's value (%v): %s", err, stored)
	}
}

func TestKeysDependNeitherOnTheFolderNorOnTheDaemonsMemory(t *testing.T) {
	p := newProject(t)
	p.sh("git worktree add -q --detach ../elsewhere")
	first := p.plan("app")
	p.sh("echo 1 > api/a")
	p.plan("app")
	p.sh("git checkout -q api/a")
	for _, folder := range []string{"app", "app/web", "elsewhere"} {
		if got := rekeyed(first, p.plan(folder)); got != "" {
			t.Errorf("%s: new keys for %s", folder, got)
		}
		p.library, p.planner = git.NewLibrary(t.TempDir()), NewPlanner()
	}
}

func TestPathWordsLeaveOutWhatIsWritten(t *testing.T) {
	for text, want := range map[string][]string{
		"sh /a/b > /c/d":        {"sh", "/a/b"},
		`sh "/a b/c" 2>>/log`:   {"sh", "/a", "/a b/c", "b/c", "2"},
		"x --rules=/a | tee /b": {"x", "--rules", "/a", "tee"},
		"replace a => /lib":     {"replace", "a", "/lib"},
	} {
		if got := pathWords(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzPathWords(f *testing.F) {
	f.Add(`a "/b c" >'d' <e>/f</e> "`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, word := range pathWords(text) {
			if word == "" || !strings.Contains(text, word) {
				t.Fatalf("%q is no word of %q", word, text)
			}
		}
	})
}
