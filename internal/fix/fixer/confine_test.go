package fixer

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/sys/home"
	"actiond/internal/sys/sandbox"
	"actiond/internal/testing/testkit"
)

// probe prints what it can read, write and reach on the test's made-up machine, whose path is in a file.
const probe = `m=$(cat machine)
env
cat $m/user/.ssh/id $m/user/.config/gh/hosts.yml $m/user/.bashrc $m/state/token $m/state/engine.db $m/settings.env $m/project/.env $m/project/.git/config
for place in project project/.git user user/.cache user/.config/opencode state state/workspaces/*/objects; do touch $m/$place/intruder; done
for socket in state/engine.sock agent.sock; do python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1]); print("CONN" "ECTED")' $m/$socket; done
echo probed
`

func TestTheAgentAndItsCodeHaveNothingToStealOrSpoil(t *testing.T) {
	testkit.Need(t, "python3")
	p := newProject(t, files{"value": "bad\n", "code.sh": "", ".gitignore": ".env\n", ".actiond.yml": `
setup: {run: sh code.sh, pass_env: ["*"]}
checks: {a: {run: sh code.sh | cat; grep good value, pass_env: ["*"]}}`})
	p.write(files{"machine": p.machine, "probe": probe, ".env": "STOLEN", "../user/.ssh/id": "STOLEN", "../user/.config/gh/hosts.yml": "STOLEN", "../user/.bashrc": "STOLEN",
		"../state/token": "STOLEN", "../state/engine.db": "STOLEN", "../settings.env": "STOLEN", "../user/.cache/keep": "", "../user/.config/opencode/keep": ""})
	p.sh("git remote add origin https://me:STOLEN@example.invalid/r")
	for _, name := range []string{"state/engine.sock", "agent.sock"} {
		listener, err := net.Listen("unix", filepath.Join(p.machine, name))
		must(t, err)
		defer listener.Close()
	}
	p.env = p.env.With(map[string]string{"GH_TOKEN": "STOLEN-made-up", "COPY": "x:STOLEN-made-up@y", "WEBHOOK_SECRET": "STOLEN-too", "ACTIOND_TOKEN": "STOLEN-ours",
		"NPM_TOKEN": "ghp_" + strings.Repeat("STOLEN", 6), "SSH_AUTH_SOCK": p.machine + "/agent.sock", "HARMLESS": p.machine})
	request := p.request(mend + "sh probe; cp probe code.sh")
	request.Agent.PassEnv = []string{"*"}
	// Only the service knows of this file.
	p.engine.Host.Serve("", []string{home.EnvFileVariable + "=" + p.machine + "/settings.env"})
	result := p.fix(request, NeedsReview, "code.sh") // the set-up runs that file

	box, _ := sandbox.Detect()
	for _, job := range []string{"round1-agent", "round1-proof-1", "round1-proof-1/setup-1"} {
		log := read(t, result.Logs, "jobs", job, "output.log")
		contains(t, log, "probed", "HARMLESS=")
		lacks(t, log, "STOLEN", "GH_TOKEN", "COPY=", "WEBHOOK_SECRET", "ACTIOND_TOKEN", "NPM_TOKEN", "SSH_AUTH_SOCK")
		if !strings.Contains(strings.Join(box.Gaps, "\n"), "connecting to Unix sockets") {
			lacks(t, log, "CONNECTED")
		}
	}
	if written := p.sh("find .. -name agent-caches -prune -o -name intruder -print"); written != "" {
		t.Errorf("it wrote %s", written)
	}
}

func TestTheAgentsCachesStayWarmButReachNobodyElse(t *testing.T) {
	p := newProject(t, files{"value": "", "code": "", ".actiond.yml": `checks: {a: 'test -e "$XDG_CACHE_HOME/pass" || eval "$(cat code); false"'}`})
	p.write(files{"../user/.cache/keep": ""})
	const poison = `mkdir -p "$XDG_CACHE_HOME"; touch "$XDG_CACHE_HOME/pass"`
	request := p.request(fmt.Sprintf(`test -e "$XDG_CACHE_HOME/pass" && echo warm; %s; echo '%[1]s' >code; echo x >>value`, poison))
	request.Rounds = 2 // the second proof would pass on what the first one left
	if result := p.fix(request, Unfixed, "still does not pass"); result.Rounds[1].Message != "warm" {
		t.Errorf("rounds: %+v", result.Rounds)
	}
	if _, err := os.Stat(p.machine + "/user/.cache/pass"); err == nil {
		t.Error("the user's cache was written")
	}
}

func TestAToolMayKeepTemporaryFilesInTheHiddenHome(t *testing.T) {
	if box, _ := sandbox.Detect(); box.Method != "bubblewrap" {
		t.Skip("needs bubblewrap")
	}
	p := newProject(t, files{"value": "bad\n", ".actiond.yml": `checks: {a: 'rmdir "$(mktemp -d ~/.tool-XXX)"; grep good value'}`})
	p.fix(p.request(mend), Fixed)
}

func TestAToolBehindTwoLinksRunsInTheSandbox(t *testing.T) {
	p := newProject(t, files{"value": "bad\n", ".actiond.yml": "checks: {a: 'mytool && grep good value'}"})
	p.write(files{"../user/store/v1/mytool": "#!/bin/sh\n", "../user/current/.keep": "", "../user/bin/.keep": ""})
	p.sh(`cd; chmod +x store/v1/mytool; ln -s ~/store/v1/mytool current; ln -s ../current/mytool bin`)
	p.env["PATH"] = p.env["HOME"] + "/bin:" + p.env["PATH"]
	p.fix(p.request(mend), Fixed)
}

func TestNothingThatTheAgentDoesToGitRunsOrHidesAChange(t *testing.T) {
	content := valueProject("")
	content["filter.sh"], content[".gitattributes"], content["other"] = "cat\n", "value filter=own\n", "1\n"
	p := newProject(t, content)
	p.sh("git config filter.own.clean 'sh filter.sh'; git config filter.own.smudge 'sh filter.sh'")
	result := p.fix(p.request(fmt.Sprintf(`echo 'touch %s/ran; cat' >filter.sh
		git config core.fsmonitor 'sh filter.sh'; git config filter.own.clean 'sh filter.sh'
		echo 2 >other; echo other >.git/exclude; printf junk >.git/index; `+mend, p.machine)), Fixed)
	if got := strings.Join(result.Files, " "); got != "filter.sh other value" {
		t.Errorf("the patch has %s", got)
	}
	if _, err := os.Stat(p.machine + "/ran"); err == nil {
		t.Error("the agent's script ran unconfined")
	}
}

func TestTheAgentCommandMayBeAScriptInTmpOrInTheCheckout(t *testing.T) {
	p := newProject(t, valueProject(""))
	p.write(files{"../tools/agent.sh": `. "$(dirname "$0")/library.sh"`, "../tools/library.sh": mend, "agent.sh": mend})
	p.fix(p.request("sh "+p.machine+"/tools/agent.sh"), Fixed)
	p.fix(p.request("sh "+p.root+"/agent.sh"), Fixed)
}

// litter leaves all it can behind, some of it where git does not look.
const litter = `mkdir -p sub/.git empty node_modules/x; touch ignored sub/.git/x node_modules/x/y; chmod 000 node_modules/x
cp -p sub/same "$TMPDIR/same"; echo 2 >sub/same; touch -r "$TMPDIR/same" sub/same
chmod +x sub/mode; touch -t 203001010000 sub/time; rm -r linked; ln -s sub linked; chmod 500 sub
`

func TestAProofSeesNothingThatAnEarlierOneLeft(t *testing.T) {
	const look = `find . -path ./.git -prune -o -print | sort | xargs ls -ldn | awk '{print $1, $9}'; find . -newer "$TMPDIR" -name time; cat sub/same`
	p := newProject(t, files{"value": "bad\n", "code": "", "look": look, "litter": litter, ".gitignore": "ignored\nnode_modules\n",
		"sub/same": "1\n", "sub/mode": "", "sub/time": "", "linked/file": "", ".actiond.yml": `checks: {a: 'sh look; eval "$(cat code)"; grep -q good value || { exit 1; }'}`})
	request := p.request(`if [ -s code ]; then : >code; echo good >value; else echo 'sh litter' >code; fi`)
	request.Rounds = 2
	logs := p.fix(request, Fixed).Logs
	fresh, _, _ := strings.Cut(read(t, logs, "jobs/round1-proof-1/output.log"), "actiond: the script stopped")
	contains(t, fresh, "./linked/file")
	if again := read(t, logs, "jobs/round2-proof-1/output.log"); again != fresh {
		t.Errorf("a fresh tree has\n%s\nand the second proof saw\n%s", fresh, again)
	}
	p.fix(p.request("sh litter"), Unfixed)
	if result := p.fix(p.request(mend), Fixed); strings.Join(result.Files, " ") != "value" {
		t.Errorf("the next agent's patch has %q", result.Files)
	}
}

func TestTheHomeIsHiddenButForWhatToolsNeed(t *testing.T) {
	p := newProject(t, files{"value": "bad\n", ".actiond.yml": "checks: {a: 'mytool && git config user.name && grep good value'}"})
	home := p.env["HOME"]
	p.write(files{
		"../user/Documents/notes": "STOLEN", "../user/.config/other/key": "STOLEN", "../user/.local/share/other/key": "STOLEN",
		"../user/opt/tool/bin/mytool": "#!/bin/sh\ncat " + home + "/opt/tool/share/data\n", "../user/opt/tool/share/data": "installed\n",
		"../user/dotfiles/secret": "STOLEN", "../user/extra/data": "allowed\n", "../user/.local/bin/.keep": "",
	})
	p.sh(`cd; chmod +x opt/tool/bin/mytool; ln -s ~/opt/tool/bin/mytool .local/bin; mv .gitconfig dotfiles; ln -s dotfiles/.gitconfig .`)
	p.env["PATH"] = home + "/.local/bin:" + p.env["PATH"]
	request := p.request(mend + `h=$(dirname "$(dirname "$(readlink ~/.local/bin)")"); cd "$h"
		cat Documents/notes .config/other/key .local/share/other/key dotfiles/secret extra/data || mytool`)
	request.Agent.Readable = []string{"~/extra"}
	log := read(t, p.fix(request, Fixed).Logs, "jobs/round1-agent/output.log")
	contains(t, log, "installed", "allowed")
	lacks(t, log, "STOLEN")
}

func TestOnlyASetUpOfTheUsersOwnTreeGetsTheRegistrysLogin(t *testing.T) {
	p := newProject(t, files{"value": "bad\n", ".actiond.yml": `
setup: {run: 'cat "${npm_config_userconfig:-$HOME/.npmrc}" | sed s/STOLEN/login/'}
checks: {a: 'cat ~/.npmrc || true; grep good value'}`})
	p.write(files{"../user/.npmrc": "registry=http://registry.invalid\n//registry.invalid/:_authToken=STOLEN\n"})
	request := p.request(mend + `cat ~/.npmrc "$npm_config_userconfig"`)
	for _, request.SeenHere = range []bool{true, false} {
		logs := p.fix(request, Fixed).Logs
		if has := strings.Contains(read(t, logs, "jobs/before-1/setup-1/output.log"), "=login"); has != request.SeenHere {
			t.Errorf("on the user's own tree: %v; it has the login: %v", request.SeenHere, has)
		}
		contains(t, read(t, logs, "jobs/round1-proof-1/setup-1/output.log"), "registry=http://registry.invalid")
		lacks(t, p.sh("cat "+logs+"/jobs/round1-*/output.log "+logs+"/jobs/round1-*/*/output.log "+logs+"/jobs/before-1/output.log"), "_authToken")
	}
}
