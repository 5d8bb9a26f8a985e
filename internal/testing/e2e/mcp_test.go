package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/chain"
	"actiond/internal/heal/watch"
	fake "actiond/internal/testing/githubfake"
	"actiond/internal/testing/modelfake"
)

const failingScript = "test ! -e broken || { printf '%s\\n' '=== RUN   TestSum' '    sum_test.go:9: got 4, want 3' '--- FAIL: TestSum (0.00s)'; exit 1; }"

func TestMCPOffersEveryToolAndResource(t *testing.T) {
	w := newWatched(t)
	hold := w.gate("hold")
	w.write(oneCheck("test ! -e slow || { " + hold.command() + "; }; " + failingScript))
	agent := w.with("ACTIOND_MCP_ALLOW_LIFECYCLE=1").mcp("--toolsets", "all")
	contains(t, agent.InitializeResult().Instructions, "actiond_check")

	agent.call("actiond_status", nil).says(`"running":true`, `"action_count":0`, `"uptime"`, `"plugin_count"`, `"version"`)
	head := w.git("rev-parse", "HEAD")
	agent.call("actiond_check", nil).verdict(verdict.Pass)
	equal(t, w.git("rev-parse", "HEAD"), head)
	equal(t, agent.call("dev_cycle_run", arguments{"message": "Add a check, task:T-1"}).verdict(verdict.Pass).job(t, "unit").Cached, true)
	agent.call("actiond_run_report", nil).says(`"status":"pass"`, `"task_id":"T-1"`)
	agent.call("actiond_handoff_pack", arguments{"pending_work": "docs, tests"}).says("assurance-handoff/v1", `["docs","tests"]`, "## Next action")

	w.write(files{"broken": ""})
	failed := agent.call("actiond_check", nil).says("sum_test.go", "got 4, want 3").verdict(verdict.Fail).job(t, "unit")
	var listed []api.Action
	must(t, json.Unmarshal([]byte(agent.call("actiond_actions_list", arguments{"limit": 1}).text), &listed))
	equal(t, fmt.Sprint(len(listed), listed[0].ID, listed[0].Status), fmt.Sprint(1, failed.ID, verdict.StatusFailed))
	agent.call("actiond_action_get", arguments{"id": failed.ID[:8]}).says(`"plugin_name":"unit"`, `"ended_at"`, "got 4, want 3")
	agent.call("actiond_diagnose", nil).says(`"total_analyzed":1`, `"error_code":"go_test_failed"`, "sum_test.go:9", `"most_common_category":"test"`)
	agent.call("actiond_job_log", arguments{"id": failed.ID, "search": "WANT", "context": 0}).says("2:     sum_test.go:9")
	agent.call("actiond_ledger", arguments{"search": "TestSum"}).says(`"count":1`, `"flaky":false`)
	agent.call("actiond_log", arguments{"job_id": failed.ID, "plugin_name": "unit"}).says(failed.ID, `"level":"`)
	retry := structured[map[string]string](agent.call("actiond_job_retry", arguments{"id": failed.ID}))
	equal(t, retry["job_id"], failed.ID)
	agent.call("actiond_job_wait", arguments{"id": retry["new_job_id"]}).says(`"status":"failed"`, retry["new_job_id"])

	w.write(files{"slow": ""})
	slow := agent.call("actiond_check", arguments{"timeout": 0.01}).verdict(verdict.Unknown).job(t, "unit")
	hold.await()
	agent.refuses("actiond_job_wait", arguments{"id": slow.ID, "timeout": 0.05}, "timed out", "actiond_job_wait")
	agent.refuses("actiond_server_stop", nil, "busy", "force")
	agent.call("actiond_job_cancel", arguments{"id": slow.ID}).says(`"status":"success"`, `"plugin":"unit"`)
	agent.refuses("actiond_job_cancel", arguments{"id": slow.ID}, "already ended")

	w.write(merged(goProject(), files{".actiond.yml": ""}))
	goLint := func() api.Plugin {
		plugins := structured[map[string][]api.Plugin](agent.call("actiond_plugins_list", nil))["plugins"]
		return plugins[slices.IndexFunc(plugins, func(p api.Plugin) bool { return p.Name == "go-lint" })]
	}
	agent.call("actiond_plugin_disable", arguments{"name": "go-lint"}).says(`"enabled":false`, w.dir)
	equal(t, goLint().Enabled, false)
	agent.call("actiond_plugin_enable", arguments{"name": "go-lint"}).says(`"enabled":true`)
	equal(t, goLint().Enabled, true)
	agent.call("actiond_plugins_reload", nil).says("pluginList", "go-lint")
	agent.call("actiond_plugins_recommend", nil).says(`"detected_languages":["go"]`, "go-test-fast")
	agent.call("actiond_profile_set", arguments{"profile": "full"}).says(`"profile":"full"`)
	agent.call("actiond_profile_get", nil).says(`"profile":"full"`, "description")

	for name, text := range map[string]string{"status": `"running":true`, "plugins": `[{"name":`, "actions": failed.ID} {
		resource, err := agent.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "actiond://" + name})
		must(t, err)
		contains(t, resource.Contents[0].Text, text)
	}

	agent.call("ci_diagnose", arguments{"format": "json"}).says(`"runId":0`, `"conclusion":"none"`)
	red := w.red(redJob("test", failedGoTest))
	contains(t, agent.call("ci_diagnose", arguments{"runId": red.ID}).says("TestSum", "## CI diagnosis").json, `"repositoryWrites":false`)
	watch := structured[watch.View](agent.call("ci_watch", nil).says(`"watching":true`, `"intervalSeconds":30`, `"repositoryWrites":false`))
	agent.call("ci_watch_control", nil).says(watch.JobID)
	agent.call("ci_watch_control", arguments{"jobId": watch.JobID, "action": "wait", "timeout": 0.05}).says(`"running":true`, "call ci_watch_control")
	agent.call("ci_watch_control", arguments{"jobId": watch.JobID, "action": "cancel"}).says(`"state":"killed"`)

	equal(t, agent.call("list_chains", nil).text, "[]")
	agent.call("get_chain", arguments{"chain_id": 7}).says(`{"error":"not_found"}`)
	for _, tool := range []string{"retry_now", "pause_chain", "resume_chain", "create_issue_now"} {
		agent.call(tool, arguments{"chain_id": 7}).says(`"ok":false`, `"reason":"not_found"`)
	}
	agent.call("set_config", arguments{"key": "colour", "value": "red"}).says(`"reason":"invalid_key"`)
	agent.call("set_config", arguments{"key": "retry_delays_min", "value": "1,2"}).says(`"ok":true`)
	agent.call("actiond_fix", nil).says(`"applied":false`)
	agent.call("health", nil).says(`"db":true`, `"retry_delays_min":[1,2]`)

	lacks(t, agent.call("actiond_cleanup", arguments{"days": 0}).says("deleted_dirs").text, `"deleted_jobs":0`)
	agent.call("actiond_server_start", nil).says(`"changed":true`, `"running":true`)
	agent.call("actiond_server_start", nil).says(`"changed":false`)
	started := w.daemon().StartedAt
	agent.call("actiond_server_restart", nil).says(`"action":"restart"`, `"changed":true`)
	equal(t, w.daemon().StartedAt.After(started), true)
	agent.call("actiond_server_stop", nil).says(`"changed":true`, `"running":false`)
	agent.call("actiond_status", nil).says(`"running":false`)

	equal(t, len(agent.toolNames()), 37)
	for _, name := range agent.toolNames() {
		if !agent.called[name] {
			t.Errorf("%s was never called", name)
		}
	}
}

func TestMCPListsOnlyWhatIsEnabledOrAskedFor(t *testing.T) {
	m := newMachine(t)
	names := func(s shell, flags ...string) string { return strings.Join(s.mcp(flags...).toolNames(), " ") }
	lacks(t, names(m.with("GH_REPO=acme/widgets")), "actiond_server_", "chain", "approve")
	contains(t, names(m.with("ACTIOND_MCP_ALLOW_LIFECYCLE=yes", "GH_REPO=acme/widgets", "GH_OC_AUTO=false")), "actiond_server_stop", "list_chains")
	equal(t, names(m, "--toolsets", "github,service", "--read-only"), "actiond_log actiond_status ci_diagnose")
	lacks(t, names(m, "--toolsets", "all", "--read-only"), "dev_cycle_run", "actiond_check", "cancel", "retry", "set", "able", "cleanup", "server", "issue")
	m.mcp("--toolsets", "all").refuses("actiond_server_start", nil, "ACTIOND_MCP_ALLOW_LIFECYCLE=1")
	m.actiond("mcp", "--toolsets", "check").exits(2).says(`"checks"`)
	m.with("ACTIOND_MCP_WAIT=soon").actiond("mcp").exits(2).says("ACTIOND_MCP_WAIT")
	equal(t, m.read(m.home().DaemonLog()), "") // listing starts no daemon
	m.write(files{"state/config.json": `{"healing": {"repos": ["acme/widgets"]}}`})
	contains(t, names(m), "list_chains")
}

func TestMCPSaysWhatToDoAboutBadInputAndOutlivesTheDaemon(t *testing.T) {
	m := newMachine(t)
	repo, agent := m.repo("user/app", oneCheck("true")), m.mcp()
	agent.refuses("dev_cycle_run", nil, "message is missing", "message (required), path")
	agent.refuses("actiond_check", arguments{"paht": "x"}, `"paht"`, `"path"`)
	agent.refuses("actiond_check", arguments{"profile": "quick"}, "one of [fast full release]")
	agent.refuses("actiond_actions_list", arguments{"limit": "many"}, "limit must be a whole number from 1 to 1000")
	agent.refuses("ci_diagnose", arguments{"maxLines": 5}, "from 20 to 2000")
	agent.refuses("actiond_check", arguments{"path": "missing"}, "not a folder")
	agent.refuses("actiond_check", arguments{"path": repo.dir, "checks": []string{"unti"}}, `"unit"`)
	agent.refuses("actiond_run_report", arguments{"path": repo.dir, "commit": "--all"}, "no commit")
	agent.refuses("dev_cycle_run", arguments{"path": repo.dir, "message": " "}, "message is empty")
	agent.refuses("dev_cycle_run", arguments{"message": "work"}, "not in a git repository", "as path")
	for _, tool := range []string{"actiond_check", "actiond_run_report", "actiond_handoff_pack", "actiond_plugins_recommend", "actiond_plugins_list"} {
		agent.refuses(tool, arguments{"path": m.root}, "not in a git repository", "as path")
	}
	for _, tool := range []string{"actiond_action_get", "actiond_job_wait", "actiond_job_cancel", "actiond_job_retry", "actiond_job_log"} {
		agent.refuses(tool, arguments{"id": "../../daemon"}, "there is no job", "actiond_actions_list")
	}
	m.killDaemon()
	agent.call("actiond_check", arguments{"path": "~/app", "rev": nil, "profile": ""}).verdict(verdict.Pass)
	hinted := agent.send(&sdk.CallToolParams{Name: "dev_cycle_run", Arguments: arguments{"message": "work"}, Meta: sdk.Meta{"workspace": repo.dir}})
	equal(t, hinted.verdict(verdict.Pass).PathSource, "meta.workspace")
}

func TestMCPAnswersInTimeOnALongCheckWithAHugeLog(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 50 MB several times")
	}
	m := newMachine(t)
	hold := m.gate("hold")
	noise := "yes 'ok  an ordinary line of a long build log, one of very many in it' | head -n 400000; "
	repo := m.repo("app", oneCheck("echo >>"+m.scratch("tally")+"; "+hold.command()+"; "+noise+"echo the needle; "+noise+failingScript))
	repo.write(files{"broken": ""})
	agent := repo.with("ACTIOND_MCP_WAIT=300ms").mcp()

	// The first client gives up by itself.
	impatient, giveUp := context.WithCancel(t.Context())
	gaveUp := make(chan error)
	go func() {
		params := &sdk.CallToolParams{Name: "actiond_check", Arguments: arguments{"timeout": 600}}
		params.SetProgressToken("first")
		_, err := agent.CallTool(impatient, params)
		gaveUp <- err
	}()
	hold.await()
	eventually(t, "progress names the check", func() bool { return strings.Contains(<-agent.progress, "not finished: unit") })
	giveUp()
	equal(t, <-gaveUp != nil, true)

	first, second := agent.call("actiond_check", nil).verdict(verdict.Unknown), agent.call("actiond_check", nil).verdict(verdict.Unknown)
	equal(t, first.Running, true)
	equal(t, second.RunID, first.RunID)
	equal(t, first.Next, fmt.Sprintf("call actiond_job_wait with id=%q", first.RunID))
	agent.call("actiond_job_wait", arguments{"id": first.RunID}).says(`"running":true`)
	hold.open()
	ended := agent.call("actiond_job_wait", arguments{"id": first.RunID, "timeout": 170}).says("got 4, want 3")
	equal(t, len(ended.json) < 4000, true)
	equal(t, m.lines("tally"), 1)

	id := ended.verdict(verdict.Fail).job(t, "unit").ID
	agent.call("actiond_job_log", arguments{"id": id}).says("800004: --- FAIL: TestSum")
	agent.call("actiond_job_log", arguments{"id": id, "search": "Needle"}).says("400000- ok", "400001: the needle")
	contains(t, agent.call("actiond_job_log", arguments{"id": id, "search": "ordinary", "lines": 10000}).text, "Matches: 800000", "from_line=")
	agent.call("actiond_diagnose", arguments{"job_id": first.RunID}).says("got 4, want 3")
	equal(t, repo.actiond("log", id, "--from", "400001", "-n", "1").exits(0).stdout, "400001: the needle\n")
}

func TestMCPKeepsFailuresWhenAReplyMustBeCut(t *testing.T) {
	m := newMachine(t)
	checks := "detect: false\nchecks:\n"
	for i := range 70 {
		checks += fmt.Sprintf("  fine%d: 'true'\n", i)
	}
	checks += `  last: 'for i in $(seq 40); do echo "src/f$i.c:$i:1: error: name_$i $(seq -s _ 80) is undeclared"; done; exit 1'` + "\n"
	agent := m.repo("app", files{".actiond.yml": checks}).mcp()
	run := agent.call("actiond_check", arguments{"timeout": 170}).says("src/f1.c").verdict(verdict.Fail)
	equal(t, fmt.Sprint(run.Truncated, run.Jobs[0].Name), "truelast")
	contains(t, agent.call("actiond_actions_list", arguments{"limit": 100}).json, `"omitted":`)
	agent.call("actiond_run_report", nil).says(`"jobs_total":71`, `"plugin":"last"`, `"truncated":true`)
	agent.call("actiond_handoff_pack", nil).says("last (job ", "## Warnings")
}

func TestMCPFitsManyFailedGitHubJobsAndTellsOfANewFailure(t *testing.T) {
	w := newWatched(t)
	agent := w.mcp()
	id := structured[watch.View](agent.call("ci_watch", arguments{"intervalSeconds": 5})).JobID
	var jobs []fake.JobSpec
	for i := range 30 {
		failure := strings.ReplaceAll(failedGoTest, "TestSum", "TestSum"+strings.Repeat("X", i))
		jobs = append(jobs, redJob(fmt.Sprint("part ", i), strings.Repeat("a line before the failure\n", 300)+failure))
	}
	red := w.red(jobs...)
	answer := structured[actions.Answer](agent.call("ci_diagnose", nil).says("TestSum"))
	equal(t, answer.RunID, red.ID)
	contains(t, answer.Jobs[0].Signatures[0].Test, "TestSum")
	agent.call("ci_watch_control", arguments{"jobId": id, "action": "wait"}).says("TestSum", "call ci_diagnose", `"state":"completed"`)
}

func TestMCPSteersAChain(t *testing.T) {
	r := newRig(t, mendingAgent, "RETRY_DELAYS_MIN=60")
	r.breakAdd("topic")
	r.says(1, "a fix is due")
	agent, first := r.with("GH_REPO=").mcp(), arguments{"chain_id": 1} // it learns of healing from the service
	agent.call("pause_chain", first).says(`"ok":true`)
	agent.call("list_chains", arguments{"state": "paused"}).says(`"head_branch":"topic"`)
	agent.call("resume_chain", first).says(`"ok":true`)
	agent.call("create_issue_now", first).says(`"issue_url":"http`)
	agent.call("retry_now", first).says(`"ok":true`)
	r.reaches(1, chain.StateDone, "confirmed")
	agent.call("get_chain", first).says(`"state":"done"`, "TestAdd", "diff --git")
}

func TestMCPNamesAFailingTestInOneSmallReply(t *testing.T) {
	for _, language := range []struct {
		name, program, check string
		project              files
		place, message       string
	}{
		{"go", "go", "go-test-fast", merged(goProject(), files{"calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n"}), "calc_test.go:7", "wrong sum"},
		{"pytest", systemPython, "python-pytest", merged(pythonProject(), files{"src/calc/sums.py": "def add(a, b):\n    return a - b\n"}), "tests/test_sums.py:5", "assert -1 == 3"},
		{"jest", "jest", "web-test", files{
			"package.json": `{"name": "calc", "scripts": {"test": "jest"}}`,
			"calc.js":      "exports.add = (a, b) => a - b;\n",
			"calc.test.js": "const {add} = require('./calc');\n\ntest('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n",
		}, "calc.test.js:4", "Received: -1"},
	} {
		t.Run(language.name, func(t *testing.T) {
			repo := newToolMachine(t, language.program).repo("calc", files{"README": ""})
			repo.write(language.project)
			reply := repo.mcp().call("dev_cycle_run", arguments{"message": "Add sums", "timeout": 170}).says(language.message)
			cause := reply.verdict(verdict.Fail).job(t, language.check).Diagnosis.Signatures[0]
			t.Logf("%d bytes", len(reply.text))
			equal(t, cause.Location(), language.place)
			if cause.Rerun == "" || len(reply.text) >= 4000 || len(reply.json) >= 4000 {
				t.Errorf("want a rerun command in under 4 kB, got %d bytes", len(reply.text))
			}
		})
	}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCPOverHTTPNeedsTheTokenAndAPath(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("app", oneCheck(`test "$TZ" = Asia/Tokyo`))
	site := repo.with("TZ=Asia/Tokyo", "ACTIOND_MCP_ALLOW_LIFECYCLE=1").serve()
	for want, caller := range map[int]web{401: site.anonymous(), 403: site.header("Origin", "http://elsewhere.example")} {
		response := caller.open("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		response.Body.Close()
		equal(t, response.StatusCode, want)
	}
	connect := func(query string) mcpClient {
		return connectMCP(t, &sdk.StreamableClientTransport{Endpoint: site.url + "/mcp" + query, HTTPClient: &http.Client{Transport: bearer(site.headers["Authorization"])}})
	}
	agent := connect("")
	agent.refuses("actiond_check", nil, "give path")
	repo.write(files{"new": ""})
	equal(t, agent.call("dev_cycle_run", arguments{"message": "Add a file", "path": repo.dir}).verdict(verdict.Pass).Commit, repo.git("rev-parse", "HEAD"))
	lacks(t, strings.Join(agent.toolNames(), " "), "actiond_server_")
	equal(t, strings.Join(connect("?toolsets=github&read_only").toolNames(), " "), "ci_diagnose")
}

func TestMCPInspectorListsAndCallsTheTools(t *testing.T) {
	m := newToolMachine(t, "mcp-inspector-cli")
	repo := m.repo("app", merged(oneCheck(failingScript), files{"broken": ""}))
	m.write(files{"package.json": `{"name": "parent", "version": "1.0.0"}`}) // the inspector reads its folder's parent's
	inspect := func(args ...string) result {
		return repo.start("mcp-inspector-cli", append([]string{"--cli", program, "mcp", "--toolsets=all", "--method"}, args...)...).wait().exits(0)
	}
	equal(t, len(decode[sdk.ListToolsResult](inspect("tools/list")).Tools), 37)
	inspect("tools/call", "--tool-name", "actiond_check", "--tool-arg", "force=true").says(`"verification": "fail"`, "got 4, want 3")
	inspect("tools/call", "--tool-name", "actiond_actions_list", "--tool-arg", "limit=1").says(`"plugin_name": "unit"`)
}

func TestSetupRegistersTheServerWithOpenCode(t *testing.T) {
	modelfake.Offline(t, func() { registerWithOpenCode(t) })
}

func registerWithOpenCode(t *testing.T) {
	m := newToolMachine(t, "opencode")
	config := "user/.config/opencode/"
	m.write(files{
		config + "opencode.jsonc": "{\n  // mine\n  \"autoupdate\": false,\n}\n",
		// These two keep it from installing its plugin package.
		config + "node_modules/.keep": "", config + "package-lock.json": `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
	})
	m.actiond("setup", "--mcp", "opencode").exits(0).says("Registered", "opencode.jsonc")
	m.actiond("setup", "--mcp", "opencode").exits(0).says("already")
	m.actiond("setup", "--mcp", "curser").exits(2).says("cursor, gemini", "`actiond mcp`")
	contains(t, m.read(config+"opencode.jsonc"), "// mine", program, string(m.home()))
	m.with("OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1").start("opencode", "mcp", "list").wait().exits(0).says("actiond", "connected")
}
