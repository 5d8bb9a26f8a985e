package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/testing/modelfake"
	"actiond/internal/testing/testkit"
)

// isSentBackAndMends has a real agent break a test and try to stop. work runs it to its end.
func isSentBackAndMends(t *testing.T, client string, work func(repo shell, model *modelfake.Model)) {
	modelfake.Offline(t, func() {
		testkit.Need(t, client)
		model := modelfake.New(t,
			modelfake.Shell("echo 'module.exports = 20;' >tax.js"), modelfake.Stop(),
			modelfake.Shell("echo 'module.exports = 18 + 1;' >tax.js"))
		repo := newLoneMachine(t).repo("app", cart(t))
		repo.actiond("hook", "install", "--agent", client).exits(0)
		work(repo, model)

		contains(t, repo.read("tax.js"), "18 + 1")
		requests := model.Requests()
		last := requests[len(requests)-1]
		contains(t, last, "cart.test.js:6", "rerun: ")
		equal(t, strings.Count(last, modelfake.LastWords), 1) // so its second stop was let through
		repo.actiond("doctor").says("the hooks for " + client + " last fired")
		eventually(t, "the mended tree has passed", func() bool {
			return strings.Contains(repo.actiond("list").stdout, "passed") && repo.daemon().LiveRuns == 0
		})
	})
}

func TestTheRealClaudeCodeIsSentBack(t *testing.T) {
	isSentBackAndMends(t, "claude", func(repo shell, model *modelfake.Model) {
		repo.with("ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=made-up").
			start("claude", "-p", "Work.", "--allowedTools", "Bash").wait().exits(0)
	})
}

func TestTheRealGeminiIsSentBack(t *testing.T) {
	isSentBackAndMends(t, "gemini", func(repo shell, model *modelfake.Model) {
		settings := repo.scratch("user/.gemini/settings.json")
		repo.write(files{settings: strings.Replace(repo.read(settings), "{",
			`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},`, 1)})
		repo.with("GOOGLE_GEMINI_BASE_URL="+model.URL, "GEMINI_API_KEY=made-up").
			start("gemini", "--skip-trust", "--approval-mode", "yolo", "-m", "m", "-p", "Work.").wait().exits(0)
	})
}

func TestTheRealCodexIsSentBack(t *testing.T) {
	isSentBackAndMends(t, "codex", func(repo shell, model *modelfake.Model) {
		repo = repo.with("OPENAI_API_KEY=made-up")
		settings := repo.scratch("user/.codex/config.toml")
		repo.write(files{settings: fmt.Sprintf(`model = "m"
model_provider = "mock"
model_providers.mock = { name = "Mock", base_url = "%s/v1", env_key = "OPENAI_API_KEY" }
`, model.URL)})
		repo.write(files{settings: repo.read(settings) + codexTrust(repo)})
		repo.start("codex", "exec", "--sandbox", "workspace-write", "Work.").wait().exits(0)
	})
}

// keepRunning starts a program that runs until the test ends.
func (s shell) keepRunning(name string, args ...string) (io.Writer, *bufio.Scanner) {
	command := exec.Command(name, args...)
	command.Dir, command.Env, command.SysProcAttr = s.dir, s.env, &syscall.SysProcAttr{Setpgid: true}
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	must(s.t, errors.Join(inErr, outErr, command.Start()))
	end := func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	timer := time.AfterFunc(patience, end)
	s.t.Cleanup(func() { timer.Stop(); end(); _ = command.Wait() })
	return in, bufio.NewScanner(out)
}

// codexTrust returns what Codex adds to its settings when its user trusts the hooks.
func codexTrust(repo shell) (settings string) {
	in, out := repo.keepRunning("codex", "app-server")
	fmt.Fprintf(in, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
{"id": 2, "method": "hooks/list", "params": {"cwds": [%q]}}
`, repo.dir)
	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for reply.ID != 2 && out.Scan() {
		must(repo.t, json.Unmarshal(out.Bytes(), &reply))
	}
	for _, folder := range reply.Result.Data {
		for _, hook := range folder.Hooks {
			settings += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
		}
	}
	equal(repo.t, strings.Count(settings, "trusted_hash"), 3)
	return settings
}

// `opencode run` alone exits at the end of a turn, without waiting for its plugins.
func TestTheRealOpenCodeIsSentBack(t *testing.T) {
	isSentBackAndMends(t, "opencode", func(repo shell, model *modelfake.Model) {
		repo = repo.with(model.Env()...).with("npm_config_offline=true") // it would wait for its plugins' types
		const address = "http://127.0.0.1:4096"                          // in this test's own network
		_, out := repo.keepRunning("opencode", "serve", "--port", "4096")
		for out.Scan() && !strings.Contains(out.Text(), address) {
			continue
		}
		repo.start("opencode", "run", "--attach", address, "--dir", repo.dir, "-m", "fake/m", "Work.").wait().exits(0)
		eventually(t, "the agent has mended the test", func() bool {
			return slices.ContainsFunc(model.Requests(), func(request string) bool { return strings.Contains(request, "18 + 1") })
		})
	})
}
