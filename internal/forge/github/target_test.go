package github

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"actiond/internal/core/fault"
)

func TestParseRepo(t *testing.T) {
	for text, host := range map[string]string{
		"acme/widgets\r\n": "", "git.example/acme/widgets": "git.example", "git.example:8443/acme/widgets": "git.example:8443",
		"https://user:pass@www.GitHub.com/acme/widgets.git/": "github.com", "git@github.com:acme/widgets.git": "github.com",
		"ssh://git@ssh.github.com:443/acme/widgets": "github.com", "https://git.example:8443/acme/widgets": "git.example:8443",
	} {
		if repo, err := ParseRepo(text); repo != (Repo{host, "acme", "widgets"}) {
			t.Errorf("%q: got %#v, %v", text, repo, err)
		}
	}
	for _, text := range []string{"", "widgets", "acme/..", "acme/a b", "acme/a%2Fb", "--flag/acme/widgets", "https://github.com/acme/widgets/pull/1"} {
		if repo, err := ParseRepo(text); fault.KindOf(err) != fault.Usage {
			t.Errorf("%q: got %#v", text, repo)
		}
	}
}

func TestParseRunURL(t *testing.T) {
	const run = "github.com/acme/widgets/actions/runs/31782742089"
	repo := Repo{"github.com", "acme", "widgets"}
	for text, want := range map[string]RunURL{
		"https://" + run + "/":                     {repo, 31782742089, 0, 0},
		run + "?pr=4":                              {repo, 31782742089, 0, 0},
		"https://" + run + "/attempts/2":           {repo, 31782742089, 2, 0},
		"https://" + run + "/job/9?pr=4#step:3:12": {repo, 31782742089, 0, 9},
		"https://github.com/acme/widgets/actions":  {},
		"https://github.com/acme/widgets/pull/3":   {},
		"build.log":                                {},
	} {
		if got, err := ParseRunURL(text); got != want || (err != nil) != (want == RunURL{}) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func FuzzParsedNamesStayInTheirPlaceInAPath(f *testing.F) {
	f.Add("git@github.com:acme/widgets.git")
	f.Add("https://github.com/acme/widgets/actions/runs/1/job/2")
	f.Fuzz(func(t *testing.T, text string) {
		repo, _ := ParseRepo(text)
		run, _ := ParseRunURL(text)
		for _, name := range []string{repo.Host, repo.Owner, repo.Name, run.Repo.Host, run.Repo.Owner, run.Repo.Name} {
			if strings.ContainsAny(name, "/?#%@ \n") || name == ".." {
				t.Errorf("%q gave %q", text, name)
			}
		}
	})
}

func TestLocatePrefersTheNameThenGHRepoThenAGitHubRemote(t *testing.T) {
	dir := t.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	git := func(command string) {
		cmd := exec.Command("git", strings.Fields(command)...)
		cmd.Dir, cmd.Env = dir, env
		must(t, cmd.Run())
	}
	expect := func(want, named string, more ...string) {
		t.Helper()
		repo, branch, err := Locate(t.Context(), named, dir, append(more, env...))
		got := repo.String() + "@" + branch
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("pass --repo OWNER/NAME", "")
	git("init -b topic")
	git("remote add backup mirrors/widgets")
	expect("pass --repo OWNER/NAME", "")
	git("remote add origin https://git.example/local/widgets")
	git("remote add hub git@github.com:acme/widgets.git")
	expect("acme/widgets@topic", "")
	expect("local/widgets@topic", "", "GH_HOST=git.example")
	git("remote add mine https://github.com/fork/widgets")
	git("config branch.topic.remote mine")
	expect("fork/widgets@topic", "")
	expect("from/env@", "", "GH_REPO=from/env")
	expect("from/flag@", "from/flag", "GH_REPO=from/env")
}
