package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
)

const userPlugins = "user/.localgithub/plugins/"

// shellPlugin is a plugin's files in a folder. keys are further members of its manifest.
func shellPlugin(folder, name, script string, keys ...string) files {
	members := append([]string{fmt.Sprintf(`"name": %q, "command": "sh", "args": ["run.sh"], "triggers": ["git.push"]`, name)}, keys...)
	return files{folder + name + "/manifest.json": "{" + strings.Join(members, ", ") + "}", folder + name + "/run.sh": script}
}

func (s shell) install(name, script string, keys ...string) {
	s.t.Helper()
	s.write(shellPlugin(s.scratch(userPlugins)+"/", name, script, keys...))
}

func (s shell) configure(content string) { s.write(files{s.home().Path("config.json"): content}) }

func (s shell) show(job verdict.Job) api.Action {
	s.t.Helper()
	return decode[api.Action](s.actiond("show", "--json", job.ID).exits(0))
}

func listed(t *testing.T, plugins []api.Plugin, name string) api.Plugin {
	t.Helper()
	i := slices.IndexFunc(plugins, func(p api.Plugin) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("%s is not among %v", name, plugins)
	}
	return plugins[i]
}

func TestAnUnknownLanguageIsUnknown(t *testing.T) {
	repo := newMachine(t).repo("app", files{"main.cob": "DISPLAY 'HI'."})
	run := repo.check(unknown)
	equal(t, outcomes(run), "")
	equal(t, run.NothingApplied, true)
}

func TestWhatAPluginSaysAndHowItExitsBothCount(t *testing.T) {
	m := newMachine(t)
	m.write(files{"outside/private": "not the plugin's"})
	for name, script := range map[string]string{
		"a-silent":   `true`,
		"b-garbage":  `head -c 300000 /dev/urandom | tr -d '{'`,
		"c-failing":  `echo building; echo '{"status": "failure", "summary": "two widgets are bent", "hints": ["straighten them"]}'; echo bye`,
		"d-lying":    `echo '{"status": "success"}'; exit 4`,
		"e-skipping": `echo '{"status": "skipped"}'`,
		"f-file":     `echo '{"action_id": "a", "status": "success", "decision": "DENY"}' >$ARTIFACT_DIR/result.json; echo '{"status": "success"}'`,
		"g-damaged":  `echo "{'status': 'error'}"`,
		"h-escaping": `cd $ARTIFACT_DIR; ln -s ` + m.scratch("outside/private") + ` link; ln -s ` + m.scratch("outside") + ` dir; mkfifo pipe; echo x >own
			echo '{"status": "success", "artifacts": ["own", "link", "dir/private", "../output.log"]}'`,
		"i-swapping": `rmdir $ARTIFACT_DIR; ln -s ` + m.scratch("outside") + ` $ARTIFACT_DIR`,
		"j-wordy":    `echo '{"status": "failed"}'; yes 'one more line of output' | head -c 9000000`,
	} {
		m.install(name, script)
	}
	m.install("k-hanging", `echo '{"status": "success"}'; sleep 600`, `"timeout": "200ms"`)
	m.install("l-absent", "", `"command": "no-such-program"`)
	repo := m.repo("app", files{"a": ""})
	run := repo.check(fail)
	equal(t, outcomes(run), "a-silent:passed b-garbage:passed c-failing:failed d-lying:failed e-skipping:skipped f-file:failed g-damaged:error "+
		"h-escaping:passed i-swapping:passed j-wordy:failed k-hanging:failed l-absent:error")
	failing := jobOf(t, run, "c-failing").Diagnosis.Signatures[0]
	contains(t, failing.Text+failing.Hints[0], "two widgets are bent", "straighten them")
	equal(t, fmt.Sprint(jobOf(t, run, "h-escaping").Artifacts, jobOf(t, run, "i-swapping").Artifacts), "[own] []")
	equal(t, len(repo.show(jobOf(t, run, "h-escaping")).Result.Hints), 3)
	equal(t, m.read("outside/private"), "not the plugin's")
	lacks(t, m.stored(), "not the plugin's")
	repo.check(unknown, "e-skipping")
}

func TestAProfileIsStoredOrChosenForOneRun(t *testing.T) {
	m := newMachine(t)
	m.install("deep", "true", `"supported_profiles": ["release"]`)
	repo := m.repo("app", config("checks: {unit: 'true', slow: {run: 'true', profiles: full}, formatter: {enabled: false}}"))
	names := func(args ...string) string {
		return strings.NewReplacer(":passed", "", ":cached", "", "artifact_manifest", "").Replace(outcomes(repo.check(pass, args...)))
	}
	equal(t, strings.TrimSpace(names("--profile", "full")), "unit slow")
	equal(t, names(), "unit")
	m.actiond("profile", "release").exits(0)
	equal(t, strings.TrimSpace(names()), "deep unit")
	equal(t, names("--profile", "fast"), "unit")
	m.actiond("profile", "ful").exits(2).says(`did you mean "full"`)
	m.actiond("profile").exits(0).says("release")
}

func TestAPluginIsHandedTheRealEventOfAPush(t *testing.T) {
	m := newMachine(t)
	m.install("listener", "cat >"+m.scratch("heard"), `"refFilter": "refs/heads/*"`)
	h, repo, site := connectedHub(m, files{"a": ""})
	change := push(repo)
	id := h.emit(change)
	equal(t, summary(site.awaitEvent(id)), "main/echo:passed main/listener:passed")
	var heard struct {
		Event struct {
			ID, Type, Repo string
			Payload        struct {
				Changes map[string]struct{ New string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(m.read("heard")), &heard))
	equal(t, heard.Event.ID+" "+heard.Event.Type+" "+heard.Event.Repo+" "+heard.Event.Payload.Changes[change.Ref].New, id+" git.push demo.git "+change.New)
}

func TestPluginAndProfileRoutes(t *testing.T) {
	m := newMachine(t)
	repo, site := m.repo("app", files{"package.json": `{"dependencies": {"react": "1"}}`}), m.serve()
	site.ask(201, "POST /api/plugins", `{"name": "own", "command": "sh", "args": ["-c", "exit 1"], "triggers": ["git.push"]}`)
	site.ask(409, "POST /api/plugins", `{"name": "go-lint", "command": "true"}`)
	for _, body := range []string{`{"name": "../x", "command": "true"}`, `{"name": "x"}`, `{"name": "x", "command": "true", "timeout": "5"}`, `{"name": "x", "command": "true", "triggers": ["push"]}`, `{`} {
		site.ask(400, "POST /api/plugins", body)
	}
	repo.check(fail, "own")
	site.ask(200, "PUT /api/plugins/own", `{"args": ["-c", "exit 0"]}`)
	repo.check(pass, "own")
	site.ask(200, "PUT /api/plugins/go-lint", `{"command": "true", "triggers": ["git.tag"]}`)
	detail := parse[api.PluginDetail](site.ask(200, "GET /api/plugins/go-lint"))
	equal(t, fmt.Sprint(detail.Triggers, detail.Command, detail.IsCustom), "[git.tag]false")
	site.ask(400, "POST /api/plugins/own/toggle", `{}`)
	site.ask(200, "POST /api/plugins/own/toggle", `{"enabled": false}`)
	own := listed(t, parse[[]api.Plugin](site.ask(200, "GET /api/plugins")), "own")
	equal(t, own.IsCustom && !own.Enabled, true)
	equal(t, slices.Contains(parse[api.Reload](site.anonymous().ask(200, "POST /api/plugins/reload")).PluginList, "own"), true)
	site.ask(400, "DELETE /api/plugins/go-lint")
	site.ask(200, "DELETE /api/plugins/own")
	site.ask(404, "GET /api/plugins/own")
	equal(t, len(parse[[]string](site.ask(200, "GET /api/plugin-problems"))), 0)
	project := parse[api.Recommendations](site.ask(200, "GET /api/plugin-recommendations?dir="+repo.dir)).Project
	equal(t, fmt.Sprint(project.Type, project.Frameworks), "web[react]")

	site.ask(400, "POST /api/profile", `{"profile": "turbo"}`)
	site.ask(200, "POST /api/profile", `{"profile": "full"}`)
	equal(t, parse[api.Profile](site.ask(200, "GET /api/profile")).Profile, "full")
}
