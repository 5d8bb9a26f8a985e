package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"actiond/internal/heal/chain"
	"actiond/internal/sys/sandbox"
	"actiond/internal/testing/githubfake"
	"actiond/internal/testing/testkit"
)

// scene is the world in which a guide is followed.
type scene struct {
	shell
	failures []string          // the commands that do not exit with 0, in order, each with its code
	before   map[string]func() // what happens around the reader, ahead of the first step with that text in it
	message  string            // what the next text block must show
	aliases  []string          // pairs of a real path or address and the guide's
	ids      map[string]string // the real ones, by the guide's
}

var scenes = map[string]func(*scene){
	"first-check.md":        setFirstCheck,
	"coding-agents.md":      setCodingAgents,
	"guarding-pushes.md":    setGuardingPushes,
	"github-failures.md":    setGitHubFailures,
	"fixing-and-healing.md": setFixingAndHealing,
	"teams.md":              setTeams,
}

// Every block of a guide is carried out or compared, so none is skipped: the reader types the commands of a console
// block, makes the edit of a diff block, and is shown a text block.
func TestTheGuidesShowWhatTheirCommandsPrint(t *testing.T) {
	t.Parallel()
	for _, page := range slices.DeleteFunc(manual(t), func(page manualPage) bool { return !page.isGuide() }) {
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			s := &scene{shell: newRunnerMachine(t, "go", "make", "bash"), before: map[string]func(){}, ids: map[string]string{}}
			s.shell = s.with("ACTIOND_LEARN=off") // what idle time has taught would change the counts
			set, isKnown := scenes[filepath.Base(page.path)]
			if !isKnown {
				t.Fatal("this guide has no scene")
			}
			set(s)
			s.aliases = append(s.aliases, string(s.home()), "/home/you/.localgithub/actions",
				s.scratch("user"), "/home/you", program, "/home/you/go/bin/actiond")
			s.follow(stepsOf(page))
		})
	}
}

func (s *scene) follow(steps []guideStep) {
	var failures []string
	for _, step := range steps {
		for _, text := range slices.Sorted(maps.Keys(s.before)) {
			if strings.Contains(step.text, text) {
				s.before[text]()
				delete(s.before, text)
			}
		}
		switch step.language {
		case "console":
			if code := s.typeIn(step); code != 0 {
				failures = append(failures, fmt.Sprint(step.text, ": ", code))
			}
		case "diff":
			s.edit(step.text)
		case "text":
			s.compare("the message", step.text, s.message)
			s.message = ""
		default:
			s.t.Fatalf("no test follows a block of %q:\n%s", step.language, step.text)
		}
	}
	equal(s.t, strings.Join(failures, "\n"), strings.Join(s.failures, "\n"))
	equal(s.t, fmt.Sprint(slices.Collect(maps.Keys(s.before))), "[]")
}

// typeIn runs a command in a shell that has the folder and variables which the last one left.
func (s *scene) typeIn(step guideStep) (code int) {
	command := idPattern.ReplaceAllStringFunc(step.text, func(id string) string { return cmp.Or(s.ids[id], id) })
	for alias := range slices.Chunk(s.aliases, 2) {
		command = strings.ReplaceAll(command, alias[1], alias[0])
	}
	state := s.scratch("shell-state")
	resume := fmt.Sprintf(`exec 2>&1; if [ -e %[1]s ]; then . %[1]s; cd "$PWD"; fi; `, state)
	if command, stays := strings.CutSuffix(command, " &"); stays {
		background := s.start("bash", "-c", resume+"exec "+command)
		s.t.Cleanup(func() { _ = background.Process.Kill(); background.wait() })
		s.compare(step.text, step.output, "")
		return 0
	}
	ran := s.start("bash", "-c", fmt.Sprintf("%s%s\ncode=$?; export -p >%s; exit $code", resume, command, state)).wait()
	s.compare(step.text, step.output, ran.stdout)
	return ran.code
}

func (s *scene) compare(what, shown, printed string) {
	printed = inFinalOrder(strings.NewReplacer(s.aliases...).Replace(printed))
	if !shows(shown, printed) {
		s.t.Errorf("the guide differs from what was printed for\n$ %s\n%s", what, printed)
	}
	ours, theirs := idPattern.FindAllString(printed, -1), idPattern.FindAllString(shown, -1)
	for i := range min(len(ours), len(theirs)) {
		s.ids[theirs[i]] = ours[i]
	}
}

// project commits one of testdata/guides as ~/shop, and goes there.
func (s *scene) project(name string) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "guides", name+".txtar"))
	must(s.t, err)
	content := files{}
	for _, file := range archive.Files {
		content[file.Name] = string(file.Data)
	}
	s.shell = s.repo("user/shop", content)
}

// onGitHub pushes the project to acme/shop, waits for its runs, and signs the reader in.
func (s *scene) onGitHub() *githubfake.Server {
	if _, err := sandbox.Detect(); err != nil {
		s.t.Skip(err)
	}
	server := githubfake.New(s.t)
	remote, login := server.Repo("acme/shop"), "://x-access-token:"+githubfake.Token+"@"
	s.shell, s.aliases = s.with(server.Env()[:2]...), append(s.aliases, server.URL, "https://github.com")
	s.git("remote", "add", "origin", remote.CloneURL())
	s.git("remote", "set-url", "--push", "origin", strings.Replace(remote.CloneURL(), "://", login, 1))
	s.git("push", "-qu", "origin", "main")
	remote.Await(s.git("rev-parse", "HEAD"))
	return server
}

// onPort gives the service a free port, which the guide calls 3000.
func (s *scene) onPort() {
	port := fmt.Sprint(testkit.FreePort(s.t))
	s.shell, s.aliases = s.with("ACTIOND_PORT="+port), append(s.aliases, ":"+port, ":3000")
}

func setFirstCheck(s *scene) {
	s.shell = s.withTools("node", "npm").with("ACTIOND_LEARN=off")
	s.project("node")
	s.failures = []string{"actiond check: 1"}
}

func setCodingAgents(s *scene) {
	s.project("go")
	var agent agentSession
	s.before["+\treturn price - percent"] = func() {
		agent = s.agent("claude")
		agent.prompt()
	}
	s.before["actiond: your changes"] = func() { s.message = agent.isSentBack() }
	s.before["actiond doctor"] = func() { agent.stopsSilently() }
}

func setGuardingPushes(s *scene) {
	s.project("go")
	s.git("init", "-q", "--bare", s.scratch("origin.git"))
	s.git("remote", "add", "origin", s.scratch("origin.git"))
	s.git("push", "-qu", "origin", "main")
	s.aliases = []string{s.scratch("origin.git"), "github.com:acme/shop.git"}
	s.failures = []string{"git push: 1"}
}

func setGitHubFailures(s *scene) {
	s.project("go")
	remote := s.onGitHub().Repo("acme/shop")
	s.write(files{s.scratch("state/config.json"): `{"pollIntervalSeconds": 5}`})
	broken := s.commit(files{"cart/cart.go": strings.Replace(s.read("cart/cart.go"), "price*percent/100", "percent", 1)})
	s.git("push", "-q")
	remote.Await(broken)
	s.before["actiond watch"] = func() { remote.Await(s.git("rev-parse", "HEAD")) }
	s.failures = []string{"actiond check --workflow ci.yml --job test: 1"}
}

// discountAgent mends the discount. Asked for a second opinion, it writes a test.
const discountAgent = `#!/bin/sh
if grep -q 'price - percent' cart/cart.go; then
	sed -i 's|price - percent|price * (100 - percent) / 100|' cart/cart.go
else
	sed 's/TestDiscount/TestHalfPrice/; s/200, 10/360, 50/' cart/cart_test.go >cart/half_test.go
fi
`

func setFixingAndHealing(s *scene) {
	s.project("go")
	server := s.onGitHub()
	s.onPort()
	s.shell = s.with(often)
	useAgent := func(secondOpinion bool) {
		settings := fmt.Sprintf(`{"agent": {"command": %q, "secondOpinion": %t}}`, s.scratch("bin/agent"), secondOpinion)
		s.write(files{s.scratch("bin/agent"): discountAgent, s.scratch("state/config.json"): settings})
	}
	useAgent(true)
	s.before["actiond start"] = func() { useAgent(false) } // which saves time, and changes no line that is shown
	s.before["git push"] = func() {                        // what fails before the first poll is ignored
		isRepeated := func(request githubfake.Request) bool { return request.Status == http.StatusNotModified }
		eventually(s.t, "the service has polled", func() bool { return slices.ContainsFunc(server.Requests(), isRepeated) })
	}
	s.before["actiond chains get"] = func() {
		eventually(s.t, "the chain waits for its pull request", func() bool {
			got := s.actiond("chains", "get", "1", "--json")
			return got.code == 0 && decode[chain.Detail](got).Phase == chain.PhaseAwaitingPull
		})
	}
	s.failures = []string{"actiond check: 1"}
}

func setTeams(s *scene) {
	s.project("go")
	s.onPort()
	s.before["actiond status"] = func() {
		eventually(s.t, "both workers have joined", func() bool { return len(s.daemon().Workers) == 2 })
	}
}
