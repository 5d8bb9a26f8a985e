package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/testing/githubfake"
)

var widgets = Repo{Owner: "acme", Name: "widgets"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, server *githubfake.Server, env ...string) *Client {
	t.Helper()
	server.Repo(widgets.String())
	client, err := NewClient(widgets, Settings{Env: append(server.Env(), env...), GHBin: "gh-for-tests"})
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// installGH puts a stand-in for gh on PATH. Like gh, it prefers a token in the environment.
func installGH(t *testing.T, loggedInHost string) string {
	dir := t.TempDir()
	script := `#!/bin/sh
[ -n "$GH_ENTERPRISE_TOKEN$GH_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN$GH_TOKEN" && exit
[ "$*" = "auth token --hostname ` + loggedInHost + `" ] && echo ` + githubfake.Token
	must(t, os.WriteFile(filepath.Join(dir, "gh-for-tests"), []byte(script), 0o700))
	return "PATH=" + dir
}

func TestEachBadInputHasItsOwnMessageAndRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		env     string
		prepare func(*githubfake.Server, *Client)
		kind    Kind
		class   fault.Kind
		message string
	}{
		"no token":           {env: "GH_TOKEN=", kind: NoToken, class: fault.Usage, message: "run `gh auth login"},
		"bad token":          {env: "GH_TOKEN=expired", kind: BadCredentials, class: fault.Usage, message: "rejected the token in GH_TOKEN"},
		"no access":          {env: "GH_TOKEN=" + githubfake.TokenWithoutActions, kind: NoAccess, class: fault.Usage, message: "give it the permission actions=read"},
		"unknown run":        {kind: NotFound, class: fault.NotFound, message: "acme/widgets has no run 7"},
		"unknown repository": {prepare: func(_ *githubfake.Server, c *Client) { c.repo.Name = "gone" }, kind: NotFound, class: fault.NotFound, message: "acme/gone was not found"},
		"hourly limit":       {prepare: func(s *githubfake.Server, _ *Client) { s.SetRemaining(0) }, kind: RateLimited, class: fault.Internal, message: "hourly rate limit is reached: try again in"},
		"secondary limit": {kind: RateLimited, class: fault.Internal, message: "secondary rate limit is reached: try again in 1m30s",
			prepare: func(s *githubfake.Server, _ *Client) {
				s.Inject(githubfake.Fault{Times: 1, Status: 403, RetryAfter: "90"})
			}},
		"bare 429": {kind: RateLimited, class: fault.Internal, message: "try again in 1m0s",
			prepare: func(s *githubfake.Server, _ *Client) { s.Inject(githubfake.Fault{Times: 1, Status: 429}) }},
		"outage": {kind: Unavailable, class: fault.Internal, message: "answered 502",
			prepare: func(s *githubfake.Server, _ *Client) { s.Inject(githubfake.Fault{Times: 2, Status: 502}) }},
	} {
		t.Run(name, func(t *testing.T) {
			server := githubfake.New(t)
			client := connect(t, server, c.env)
			if c.prepare != nil {
				c.prepare(server, client)
			}
			_, _, err := client.Run(t.Context(), 7, 0, "")
			if KindOf(err) != c.kind || fault.KindOf(err) != c.class || !strings.Contains(err.Error(), c.message) {
				t.Errorf("got %s: %v", KindOf(err), err)
			}
		})
	}
}

func TestBriefFaultsAreRiddenOut(t *testing.T) {
	server := githubfake.New(t)
	client := connect(t, server)
	for _, f := range []githubfake.Fault{{Times: 1, Status: 503}, {Times: 1, Status: 429, RetryAfter: "0"}} {
		server.Inject(f)
		if _, _, err := client.Runs(t.Context(), RunQuery{}); err != nil {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

func TestOnlyGETLeavesTheClient(t *testing.T) {
	server := githubfake.New(t)
	client := connect(t, server)
	run := server.Repo("acme/widgets").AddRun(githubfake.Run{Conclusion: Failure})
	_, err := client.api.Actions.RerunWorkflowByID(t.Context(), "acme", "widgets", run.ID)
	if requests := server.Requests(); !errors.Is(err, errReadOnly) || len(requests) > 0 {
		t.Errorf("got %v after %v", err, requests)
	}
}

func TestRedirectIsFollowedOnlyWithinTheHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") }))
	defer other.Close()
	server := githubfake.New(t)
	client := connect(t, server)
	server.Repo("acme/renamed").AddRun(githubfake.Run{})
	server.Inject(githubfake.Fault{Times: 1, Status: 301, Location: "/api/v3/repos/acme/renamed/actions/runs"})
	if runs, _, err := client.Runs(t.Context(), RunQuery{}); len(runs) != 1 {
		t.Errorf("got %v, %v", runs, err)
	}
	server.Inject(githubfake.Fault{Times: 2, Status: 301, Location: other.URL})
	if _, _, err := client.Runs(t.Context(), RunQuery{}); err == nil || !strings.Contains(err.Error(), "another host") {
		t.Errorf("got %v", err)
	}
}

// No request is made here: the hosts are only names.
func TestTokenIsChosenForItsOwnHostOnly(t *testing.T) {
	const both = "GH_TOKEN=cloud GH_ENTERPRISE_TOKEN=server "
	for _, c := range []struct{ env, host, api, token string }{
		{both + "GITHUB_TOKEN=second", "", "https://api.github.com/", "cloud"},
		{"GITHUB_TOKEN=second", "github.com", "https://api.github.com/", "second"},
		{both + "GH_HOST=git.example", "", "https://git.example/api/v3/", "server"},
		{both + "GH_HOST=git.example", "github.com", "https://api.github.com/", "cloud"},
		{"GH_TOKEN=cloud GH_HOST=git.example", "", "https://git.example/api/v3/", ""},
		{both + "GH_HOST=git.example", "pasted.example", "https://pasted.example/api/v3/", ""},
		{both + "GH_APP_ID=1", "pasted.example", "https://pasted.example/api/v3/", ""},
		{both, "other.ghe.com", "https://api.other.ghe.com/", ""},
		{both + "GH_HOST=ours.ghe.com", "", "https://api.ours.ghe.com/", "cloud"},
		{both + "GH_HOST=ours.ghe.com", "github.com", "https://api.github.com/", ""},
		{"GH_TOKEN=paired GH_API_BASE=https://git.example/api/v3", "github.com", "https://git.example/api/v3/", "paired"},
		{both + "GH_API_BASE=https://api.github.com", "", "https://api.github.com/", "cloud"},
		{"", "logged-in.example", "https://logged-in.example/api/v3/", githubfake.Token},
	} {
		client, err := NewClient(Repo{c.host, "acme", "widgets"}, Settings{append(strings.Fields(c.env), installGH(t, "logged-in.example")), "gh-for-tests"})
		must(t, err)
		if token, _ := client.credentials.get(t.Context()); token != c.token || client.site.api.String() != c.api {
			t.Errorf("%+v: %q would go to %s", c, token, client.site.api)
		}
	}
	for _, env := range []string{"GH_API_BASE=http://git.example", "GH_API_BASE=git.example", "GH_APP_ID=1"} {
		if _, err := NewClient(widgets, Settings{Env: []string{env}}); fault.KindOf(err) != fault.Usage {
			t.Errorf("%s: got %v", env, err)
		}
	}
}

func TestStoredLoginIsUsedAndOurOwnEnvironmentIsNot(t *testing.T) {
	t.Setenv("GH_TOKEN", "the-daemons-own")
	server := githubfake.New(t)
	_, _, err := connect(t, server, "GH_TOKEN=", installGH(t, strings.TrimPrefix(server.URL, "http://"))).Runs(t.Context(), RunQuery{})
	must(t, err)
}

func TestAppTokenIsReusedUntilItNearlyExpires(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	for life, want := range map[time.Duration]int{time.Hour: 1, time.Minute: 2} {
		server := githubfake.New(t)
		server.InstallApp(&key.PublicKey, life)
		client := connect(t, server, "GH_TOKEN=", "GH_APP_ID=12", "GH_APP_PRIVATE_KEY="+string(encoded))
		for range 2 {
			_, _, err := client.Runs(t.Context(), RunQuery{})
			must(t, err)
		}
		if minted := slices.DeleteFunc(server.Requests(), func(r githubfake.Request) bool { return r.Method == http.MethodGet }); len(minted) != want {
			t.Errorf("tokens of %s were made %d times", life, len(minted))
		}
	}
}

func TestJobsArePagedAndBelongToOneAttempt(t *testing.T) {
	server := githubfake.New(t)
	client := connect(t, server)
	jobs := make([]githubfake.JobSpec, 256)
	for i := range jobs {
		jobs[i] = githubfake.JobSpec{Name: fmt.Sprint(i), Conclusion: Success}
	}
	handle := server.Repo("acme/widgets").AddRun(githubfake.Run{Workflow: "ci.yml@main", Conclusion: Success, Jobs: jobs})
	run, _, err := client.Run(t.Context(), handle.ID, 0, "")
	must(t, err)
	handle.Rerun()
	if got, err := client.Jobs(t.Context(), run); len(got) != 256 || got[255].Name != "255" || run.Path != ".github/workflows/ci.yml" {
		t.Errorf("got %d jobs of %+v, %v", len(got), run, err)
	}
}

func TestLogs(t *testing.T) {
	for name, c := range map[string]struct {
		job  githubfake.JobSpec
		age  time.Duration
		want Kind
	}{
		"ready":   {},
		"late":    {job: githubfake.JobSpec{LateLog: 1}},
		"missing": {githubfake.JobSpec{MissingLog: true}, time.Hour, LogMissing},
		"expired": {githubfake.JobSpec{ExpiredLog: true}, time.Hour, LogExpired},
	} {
		t.Run(name, func(t *testing.T) {
			server := githubfake.New(t)
			client := connect(t, server)
			c.job.Conclusion, c.job.Log = Failure, "text"
			handle := server.Repo("acme/widgets").AddRun(githubfake.Run{Age: c.age, Jobs: []githubfake.JobSpec{c.job}})
			jobs, err := client.Jobs(t.Context(), Run{ID: handle.ID, Attempt: 1})
			must(t, err)
			log, err := client.Log(t.Context(), jobs[0])
			if KindOf(err) != c.want {
				t.Fatalf("got %v", err)
			}
			if err == nil {
				defer log.Close()
				if text, _ := io.ReadAll(log); string(text) != "text" {
					t.Errorf("got %q", text)
				}
			}
			for _, request := range server.Requests() {
				if request.Storage == (request.Authorization != "") {
					t.Errorf("wrong credentials in %+v", request)
				}
			}
		})
	}
}

func TestWorkflowIsFoundByFileNameOrID(t *testing.T) {
	server := githubfake.New(t)
	client := connect(t, server)
	server.Repo("acme/widgets").AddRun(githubfake.Run{})
	server.Repo("acme/widgets").AddRun(githubfake.Run{Workflow: "night.yml", Name: "Nightly build"})
	runs, _, err := client.Runs(t.Context(), RunQuery{})
	must(t, err)
	for _, name := range []string{"night.yml", ".github/workflows/night.yml", "nightly build", fmt.Sprint(runs[0].WorkflowID)} {
		if id, err := client.WorkflowID(t.Context(), name); id != runs[0].WorkflowID {
			t.Errorf("%s: got %d, %v", name, id, err)
		}
	}
	if _, err := client.WorkflowID(t.Context(), "nigth.yml"); err == nil || !strings.Contains(err.Error(), `did you mean "night.yml"`) {
		t.Errorf("got %v", err)
	}
}
