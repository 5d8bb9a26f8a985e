package e2e

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/testing/testkit"
)

// hookManager is a real program, with a project whose hooks keep a tally in $HOME.
type hookManager struct {
	program            string
	project            files
	install, uninstall string
	force              string // deletes our hook outright, which only a git that runs configured hooks survives
}

const preCommitProject = `default_install_hook_types: [pre-commit, pre-push]
repos:
- repo: local
  hooks:
  - {id: push, name: push, language: system, always_run: true, pass_filenames: false, stages: [pre-push],
     entry: sh -c 'echo "$PRE_COMMIT_REMOTE_NAME $PRE_COMMIT_REMOTE_BRANCH" >>"$HOME/pushes"; test ! -e "$HOME/veto"'}
  - {id: commit, name: commit, language: system, always_run: true, pass_filenames: false, stages: [pre-commit],
     entry: sh -c 'echo >>"$HOME/commits"'}
`

const lefthookProject = `pre-push:
  jobs:
  - {run: 'sh tally-push {1}', use_stdin: true}
pre-commit:
  jobs:
  - run: echo >>"$HOME/commits"
`

const tallyPush = `read -r _ _ ref _; echo "$1 $ref" >>"$HOME/pushes"; test ! -e "$HOME/veto"`

func hookManagers() map[string]hookManager {
	return map[string]hookManager{
		"husky": {
			program: "husky", install: "husky && husky", uninstall: "git config --unset core.hooksPath && rm -r .husky/_",
			project: files{".husky/pre-push": tallyPush, ".husky/pre-commit": `echo >>"$HOME/commits"`},
		},
		"lefthook": {
			program: "lefthook", install: "lefthook install && lefthook install --force && lefthook install",
			uninstall: "lefthook uninstall", force: "lefthook uninstall --force && lefthook install",
			project: files{"lefthook.yml": lefthookProject, "tally-push": tallyPush},
		},
		"prek": {
			program: "prek", install: "prek install && prek install", uninstall: "prek uninstall",
			force: "prek install --overwrite", project: files{".pre-commit-config.yaml": preCommitProject},
		},
		"pre-commit": {
			program: "pre-commit", install: "pre-commit install && pre-commit install", uninstall: "pre-commit uninstall",
			force: "pre-commit install --overwrite", project: files{".pre-commit-config.yaml": preCommitProject},
		},
	}
}

// managed is a repository of a manager's project, with the branches main, which passes, and bad.
type managed struct{ shell }

func newManaged(t *testing.T, managers ...hookManager) managed {
	if testing.Short() {
		t.Skip("runs hook managers")
	}
	project := files{"source": "good\n"}
	for _, manager := range managers {
		testkit.Need(t, manager.program)
		project = project.and(manager.project)
	}
	m := newMachine(t)
	checks := config("checks: {test: {run: 'echo >>%s; grep -qx good source', cache: false}}", m.scratch("user/checks"))
	r := m.repo("my app", project.and(checks)).pushable()
	r.sh("git checkout -qb bad && echo bad >source && git commit -qam bad && git checkout -q main").exits(0)
	r.push("main").exits(0)
	return managed{r}
}

// pushNew pushes a new commit with a branch's tree, made so that no other hook gets a chance to mend ours.
// It returns how often the checks ran, and whether the manager's hook ran, which must be once and with that ref.
func (r managed) pushNew(branch string, code int) (checks int, managers bool) {
	r.t.Helper()
	r.write(files{r.scratch("user/checks"): "", r.scratch("user/pushes"): ""})
	ref := "refs/heads/" + rand.Text()
	r.push(r.git("commit-tree", "-p", "main", "-m", ref, branch+"^{tree}") + ":" + ref).exits(code)
	seen := r.read(r.scratch("user/pushes"))
	if seen != "" {
		equal(r.t, seen, "origin "+ref+"\n")
	}
	return r.lines(r.scratch("user/checks")), seen != ""
}

// pushes requires the outcome of a push, and who had a say in it.
func (r managed) pushes(branch string, code, checks int, managers bool) {
	r.t.Helper()
	checked, ran := r.pushNew(branch, code)
	if checked != checks || ran != managers {
		r.t.Fatalf("pushing %s ran the checks %d times, want %d; the manager's hook ran: %t", branch, checked, checks, ran)
	}
}

func (r managed) commitRunsTheManagersHookOnce() {
	r.t.Helper()
	r.write(files{r.scratch("user/commits"): ""})
	r.commit(files{"notes": rand.Text()})
	equal(r.t, r.lines(r.scratch("user/commits")), 1)
}

func (r managed) isUntouched() {
	r.t.Helper()
	equal(r.t, r.git("status", "--porcelain"), "")
	lacks(r.t, r.read(r.scratch("user/.gitconfig")), "hook")
}

func (r managed) losesOursAndKeepsTheManagers() {
	r.t.Helper()
	r.actiond("hook", "uninstall").exits(0).says("Removed")
	r.pushes("bad", 0, 0, true)
	r.commitRunsTheManagersHookOnce()
	equal(r.t, r.sh(`grep -rl 'actiond hook install' . "$(git rev-parse --git-common-dir)"`).stdout, "")
	lacks(r.t, r.git("config", "--list"), "actiond")
}

func TestTheGuardSurvivesHookManagers(t *testing.T) {
	t.Parallel()
	for name, manager := range hookManagers() {
		t.Run(name+" first", func(t *testing.T) {
			r := newManaged(t, manager)
			r.sh(manager.install + " && actiond hook install").exits(0)
			r.pushes("bad", 1, 1, true)
			r.sh(manager.install).exits(0)
			r.pushes("main", 0, 1, true)
			r.sh(manager.uninstall).exits(0)
			r.pushes("bad", 1, 1, false)
			r.sh(manager.install).exits(0)
			r.pushes("bad", 1, 1, true)
			r.isUntouched()
			r.losesOursAndKeepsTheManagers()
		})
		t.Run(name+" last, in a new worktree", func(t *testing.T) {
			main := newManaged(t, manager)
			main.sh("actiond hook install && git worktree add -qb side ../side").exits(0)
			r := managed{main.in("../side")}
			r.sh(manager.install).exits(0)
			r.pushes("bad", 1, 1, true)
			r.commitRunsTheManagersHookOnce()
			r.sh("actiond hook install").exits(0)
			r.pushes("main", 0, 1, true)
			main.pushes("bad", 1, 1, name != "husky") // whose hooks are in one worktree only
			r.write(files{r.scratch("user/veto"): ""})
			r.pushNew("main", 1)
			r.sh(`rm "$HOME/veto"`).exits(0)
			r.isUntouched()
			r.losesOursAndKeepsTheManagers()
		})
	}
}

func TestAGuardThatAManagerDeletedIsBackAfterAnyCommandOrCommit(t *testing.T) {
	t.Parallel()
	for name, manager := range hookManagers() {
		if manager.force == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			r := newManaged(t, manager)
			r.sh("actiond hook install && " + manager.force).exits(0)
			r.actiond("list").exits(0)
			r.pushes("bad", 1, 1, true)
			r.sh(manager.force).exits(0)
			r.commitRunsTheManagersHookOnce()
			r.pushes("bad", 1, 1, true)
			equal(t, r.actiond("list").exits(0).stderr, "")
		})
	}
}

func TestAGitWithConfiguredHooksNeverLosesTheGuard(t *testing.T) {
	newGit := cmp.Or(os.Getenv("ACTIOND_TEST_NEW_GIT"), "git 2.54, named by ACTIOND_TEST_NEW_GIT,")
	testkit.Need(t, newGit)
	managers := hookManagers()
	r := newManaged(t, managers["prek"], managers["husky"])
	must(t, os.Symlink(newGit, r.scratch("bin/git")))
	r.actiond("hook", "install").exits(0)
	for _, step := range []struct {
		command  string
		managers bool
	}{
		{":", false},
		{"rm .git/hooks/*", false},
		{managers["prek"].force, true},
		{"git config core.hooksPath elsewhere", false},
		{"husky", true},
		{"git config extensions.worktreeConfig true && git config --worktree core.hooksPath mine", false},
	} {
		r.write(files{r.scratch("user/checks"): "", r.scratch("user/pushes"): ""})
		r.sh(step.command + " && git push -q origin bad").exits(1).says("push refused")
		equal(t, r.lines(r.scratch("user/checks")), 1)
		equal(t, r.lines(r.scratch("user/pushes")) == 1, step.managers)
	}
	r.push("main:other").exits(0)
	r.push("--no-verify bad").exits(0)
}

func TestLefthookKeepsTheGuardWhenItSyncsItself(t *testing.T) {
	r := newManaged(t, hookManagers()["lefthook"])
	r.sh("lefthook install && actiond hook install").exits(0)
	r.write(files{"lefthook.yml": lefthookProject + "commit-msg: {jobs: [run: 'true']}\n"})
	r.sh("touch -t 200001010000 lefthook.yml && lefthook run pre-commit && test -e .git/hooks/commit-msg").exits(0)
	r.pushes("bad", 1, 1, true)
	managed{r.with("LEFTHOOK=0")}.pushes("bad", 1, 1, false)

	// The user's own settings are never hidden. Then it takes a command to bring the guard back.
	r.write(files{".config/lefthook-local.toml": "colors = false\n"})
	r.sh("actiond hook install && test ! -e .lefthook-local.toml && lefthook install").exits(0)
	r.actiond("list").exits(0).says("the pre-push hook was off, and is back")
	r.pushes("bad", 1, 1, true)
}

func TestTheGuardSurvivesAChangeOfManager(t *testing.T) {
	managers := hookManagers()
	r := newManaged(t, managers["husky"], managers["lefthook"], managers["prek"])
	r.sh("git mv .husky tools.husky && actiond hook install && husky tools.husky").exits(0)
	r.pushes("bad", 1, 1, true)
	r.sh("rm -r tools.husky/_ && lefthook install --reset-hooks-path").exits(0)
	r.pushes("bad", 1, 1, true)
	r.commitRunsTheManagersHookOnce()
	r.sh("lefthook uninstall && git config core.hooksPath .mine && actiond hook uninstall").exits(0)

	r.sh("prek install && actiond hook install && prek install").exits(0)
	r.pushes("main", 0, 1, true)
	r.commitRunsTheManagersHookOnce()
	r.losesOursAndKeepsTheManagers()
}

func TestTheHooksOfTheFirstReleaseWorkAndAreReplaced(t *testing.T) {
	t.Parallel()
	released := func(name string) string {
		content, err := os.ReadFile(filepath.Join("testdata", "released-hooks", name))
		must(t, err)
		return string(content)
	}
	managers := hookManagers()
	t.Run("in the repository's folder", func(t *testing.T) {
		r := newManaged(t, managers["prek"])
		r.sh("prek install && mkdir .git/hooks.before-actiond && mv .git/hooks/pre-push .git/hooks.before-actiond").exits(0)
		r.write(files{".git/hooks/pre-push": released("own-pre-push")})
		r.pushes("bad", 1, 1, true)
		r.sh("prek install").exits(0)
		r.pushes("main", 0, 1, true)
		r.actiond("hook", "install").exits(0)
		r.sh("test ! -e .git/hooks.before-actiond").exits(0)
		r.pushes("bad", 1, 1, true)
		r.losesOursAndKeepsTheManagers()
	})
	t.Run("in front of a shared folder", func(t *testing.T) {
		r := newManaged(t, managers["husky"])
		dir := r.path(".git/actiond-hooks")
		r.write(files{dir + "/pre-push": released("shared-pre-push"), dir + "/pre-commit": released("shared-pre-commit")})
		r.sh("husky").exits(0)
		r.git("config", "--file", dir+"/gitconfig", "core.hooksPath", dir)
		r.git("config", "includeIf.gitdir:"+r.path(".git")+".path", "actiond-hooks/gitconfig")
		r.pushes("bad", 1, 1, true)
		r.actiond("hook", "install").exits(0)
		equal(t, strings.Contains(r.read(".git/config"), "actiond-hooks/gitconfig"), false)
		r.pushes("bad", 1, 1, true)
		r.losesOursAndKeepsTheManagers()
	})
}
