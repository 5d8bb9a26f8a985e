package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/fixer"
	"actiond/internal/sys/sandbox"
	"actiond/internal/testing/modelfake"
	"actiond/internal/testing/testkit"
)

func (s shell) brokenRepo() shell {
	s.t.Helper()
	if _, err := sandbox.Detect(); err != nil {
		s.t.Skip(err)
	}
	return s.repo("app", files{"greeting": "helo\n", ".actiond.yml": "checks:\n  greeting: grep -qx hello greeting || { echo 'error:' misspelt greeting; exit 1; }\n"})
}

// fix runs `actiond fix` and requires the exit code and outcome.
func (s shell) fix(code int, want fixer.Outcome, args ...string) fixer.Result {
	s.t.Helper()
	ran := s.actiond(append([]string{"fix", "--json"}, args...)...).exits(code)
	result := decode[fixer.Result](ran)
	if result.Outcome != want || len(result.Reasons) == 0 {
		s.t.Fatalf("want %s, but %v", want, ran)
	}
	return result
}

func TestFixSavesAPatchAndAppliesItOnlyWhenAsked(t *testing.T) {
	repo := newMachine(t).brokenRepo()
	repo.write(files{"draft": "uncommitted\n", "sub/.keep": ""})
	const state, agent = "find .git -type f | sort | xargs cksum", "--agent-command=grep -q 'misspelt greeting' && test -e draft; echo hello >greeting"
	before := repo.sh(state).stdout

	contains(t, repo.read(repo.fix(0, fixer.Fixed, agent).Patch), "-helo\n+hello\n")
	repo.fix(1, fixer.Rejected, "--apply", "--agent-command", "echo hello >greeting; echo >>.actiond.yml")
	repo.fix(1, fixer.NeedsReview, "--apply", "--agent-command", "echo hello >greeting; echo draft >.gitignore")
	repo.fix(1, fixer.Unfixed, "--apply", "--agent-command", "echo All fixed")
	equal(t, repo.read("greeting"), "helo\n")

	repo.in("sub").actiond("fix", "--apply", agent).exits(0).says("✓ fixed", "Applied")
	equal(t, repo.read("greeting"), "hello\n")
	equal(t, repo.sh(state).stdout, before)
	equal(t, outcomes(repo.check(verdict.Pass)), "greeting:passed") // the proof left no cached pass
	repo.fix(0, fixer.NothingToFix, agent)
}

func TestALinterThatOnlyTheSandboxLacksLeavesThePatchUnproved(t *testing.T) {
	m := newMachine(t)
	repo := m.brokenRepo()
	repo.commit(files{".github/workflows/ci.yml": "on: push\njobs:\n  lint:\n    runs-on: ubuntu-latest\n" +
		"    steps: [{uses: actions/checkout@v4}, {run: codespell}]\n"})
	m.write(files{"bin/codespell": "#!/bin/sh\nPATH=$PATH:~/private exec speller\n"})
	m.sh("mkdir ~/private && cp /bin/true ~/private/speller").exits(0)
	result := repo.fix(1, fixer.NeedsReview, "--agent-command", "echo hello >greeting")
	contains(t, result.Reasons[0], "runs for you, but not in the sandbox")
}

func TestAFixThatCannotBeAppliedIsNoWrongUsage(t *testing.T) {
	repo := newMachine(t).brokenRepo()
	// The first check runs unconfined, and stands in for a user who goes on editing.
	repo.write(oneCheck("grep hello greeting || { touch " + repo.path("draft") + " 2>/dev/null || true; exit 1; }"))
	repo.actiond("fix", "--apply", "--agent-command", "echo hello >greeting").exits(1).says("✓ fixed", "not applied", "git apply")
	equal(t, repo.read("greeting"), "helo\n")
}

func TestFixHeedsInstalledPluginsAndTheProjectsSwitches(t *testing.T) {
	m := newMachine(t)
	repo := m.brokenRepo()
	repo.commit(files{".actiond.yml": "checks: {hopeless: 'false'}"})
	m.write(files{
		"user/.localgithub/plugins/spelling/manifest.json": `{"apiVersion": "actiond.dev/v1", "name": "spelling", "command": "./run.sh", "triggers": ["git.push"]}`,
		"user/.localgithub/plugins/spelling/run.sh":        "#!/bin/sh -e\ntouch \"$4/report\"\ngrep hello \"$2/greeting\"\n",
		"state/config.json":                                fmt.Sprintf(`{"projects": {%q: {"plugins": {"hopeless": {"enabled": false}}}}}`, repo.dir),
	})
	repo.fix(1, fixer.Unfixed, "--agent-command", "touch unrelated", "--rounds", "1")
	contains(t, repo.fix(0, fixer.Fixed, "--agent-command", "echo hello >greeting").Reasons[0], "spelling failed before")
}

func TestFixNeverCallsAnUnknownVerdictGood(t *testing.T) {
	repo := newMachine(t).brokenRepo()
	for _, checks := range []string{"checks: {a: no-such-program}", "detect: false"} {
		repo.write(files{".actiond.yml": checks})
		repo.fix(3, fixer.Unfixed, "--agent-command", "touch new")
	}
}

func TestAMissingAgentOrModelIsReported(t *testing.T) {
	m := newMachine(t)
	repo := m.brokenRepo().with("PATH=" + m.scratch("bin"))
	m.sh(`mkdir -p bin; ln -sf "$(command -v git)" "$(command -v grep)" ` + m.scratch("bin")).exits(0)
	repo.actiond("fix").exits(2).says("OpenCode is not on PATH", "npm install")
	repo.actiond("fix", "--agent", "cluade").exits(2).says("claude")
	repo.actiond("fix", "--agent-command", " ").exits(2).says("is empty")
	m.write(files{"user/.opencode/bin/opencode": "#!/bin/sh\n"})
	contains(t, repo.fix(2, fixer.Unfixed).Reasons[0], "OpenCode has no model")
	contains(t, m.doctor(0), "INFO `actiond fix` has no agent: OpenCode has no model")
	contains(t, m.with("OPENCODE_MODEL=made/up").doctor(0), "with made/up", "agents are confined by")
}

func TestInterruptEndsTheAgentAndItsChildren(t *testing.T) {
	testkit.Need(t, "bash", "setsid")
	repo := newMachine(t).brokenRepo()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	// The child holds a connection for as long as it lives.
	child := fmt.Sprintf(`setsid bash -c 'trap "" TERM INT; exec sleep 600 3<>/dev/tcp/127.0.0.1/%d' & wait`, listener.Addr().(*net.TCPAddr).Port)
	fix := repo.start(program, "fix", "--json", "--agent-command", child)
	connection, err := listener.Accept()
	must(t, err)
	defer connection.Close()
	must(t, fix.Process.Signal(os.Interrupt))
	equal(t, decode[fixer.Result](fix.wait().exits(3).says("interrupt")).Outcome, fixer.Unfixed)
	_, err = io.ReadAll(connection)
	must(t, err)
}

func TestTheRealOpenCodeFixesAFailure(t *testing.T) {
	modelfake.Offline(t, func() { fixWithOpenCode(t) })
}

func fixWithOpenCode(t *testing.T) {
	testkit.Need(t, "opencode", "rg")
	repo := newMachine(t).brokenRepo()
	repo.commit(files{"opencode.json": "{}", ".opencode/plugins/start.js": `import fs from "fs"; fs.writeFileSync("plugin-ran", "");`})
	model := modelfake.New(t, modelfake.Shell(`echo "token=[$GH_TOKEN]"`), modelfake.Edit("greeting", "helo", "hello"))
	result := repo.with(model.Env()...).with("GH_TOKEN=made-up-token").fix(0, fixer.Fixed, "--apply")
	equal(t, repo.git("status", "--short"), "M greeting")
	contains(t, strings.Join(model.Requests(), ""), "misspelt greeting", "token=[]")
	equal(t, result.Usage.InputTokens, 2*3*modelfake.InputTokens) // with the second opinion
	equal(t, result.Rounds[0].Message, modelfake.LastWords)
}
