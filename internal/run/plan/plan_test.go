package plan

import (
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
  api: {run: "true", inputs: [api, "!**/*.md"]}
  after: {run: "true", inputs: [web], needs: [api]}
  script: {run: sh tools/lint.sh, inputs: [web]}
  history: {run: git log, inputs: [web]}
  outside: {run: cat ~/shared/data, inputs: [web]}
`

func TestAChangeGivesNewKeysToExactlyTheChecksThatItCanReach(t *testing.T) {
	home := t.TempDir()
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
	sh := func(script string) {
		cmd := exec.Command("sh", "-ec", "mkdir -p ~/app; cd ~/app; "+script, "sh", suite)
		cmd.Env = env.List()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
	}
	const commit = "git add -A; git -c user.name=Test -c user.email=test@example.com commit -qm work"
	sh(`git init -q; mkdir api web tools ~/shared; printf %s "$1" > .actiond.yml; echo 'true rules.toml' > tools/lint.sh
		touch api/a web/w tools/rules.toml install.sh deps.lock ~/shared/data; ` + commit)
	library, planner := git.NewLibrary(t.TempDir()), NewPlanner()
	keys := func() []Check {
		repo, err := library.Find(t.Context(), home+"/app", env)
		if err != nil {
			t.Fatal(err)
		}
		defer repo.Close()
		snapshot, err := repo.Snapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		planned, err := planner.Plan(t.Context(), repo, snapshot, plugin.Set{}, check.Filter{}, Caller(env, repo.Location))
		if err != nil {
			t.Fatal(err)
		}
		return planned.Checks
	}
	const all = "whole api after script history outside"
	for _, step := range []struct{ change, reaches string }{
		{"true", ""},
		{"echo 1 > api/README.md", "whole history"},
		{commit, "history"},
		{"echo 1 > api/a", "whole api after history"},
		{"chmod +x web/w", "whole after script history outside"},
		{"echo 1 > tools/rules.toml", "whole script history"},
		{"echo 1 > ~/shared/data", "outside"},
		{"echo 1 > deps.lock", all},
		{"echo true > install.sh", all},
		{"echo 20 > .nvmrc", all},
	} {
		before := keys()
		sh(step.change)
		var reached []string
		for i, c := range keys() {
			if c.Key != before[i].Key {
				reached = append(reached, c.Name)
			}
		}
		if got := strings.Join(reached, " "); got != step.reaches {
			t.Errorf("%s: reaches %q, want %q", step.change, got, step.reaches)
		}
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
