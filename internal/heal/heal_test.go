package heal

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose"
	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
)

func diagnosisOf(t *testing.T, logs ...string) finding.Diagnosis {
	var jobs []finding.Explanation
	for _, log := range logs {
		job, err := diagnose.Analyze(strings.NewReader(log+"\n"), diagnose.Options{Failed: true})
		if err != nil {
			t.Fatal(err)
		}
		jobs = append(jobs, job)
	}
	return finding.NewDiagnosis(jobs...)
}

func TestTriageSendsAnAgentOnlyAfterTheCode(t *testing.T) {
	const (
		test, vague    = "--- FAIL: TestAdd (0.00s)", "##[error]Process completed with exit code 1."
		network, key   = "npm ERR! network read ECONNRESET", "git@github.com: Permission denied (publickey)."
		mode, overtime = "/bin/sh: 1: ./build.sh: Permission denied", "##[error]The job has exceeded the maximum execution time of 5m0s"
	)
	for _, c := range []struct {
		logs     []string
		ranAgain bool
		want     chain.Cause
	}{
		{[]string{vague}, false, chain.InCode},
		{[]string{mode}, false, chain.InCode},
		{[]string{network, test}, false, chain.InCode},
		{[]string{key, test}, false, chain.InCode},
		{[]string{key, network}, false, chain.Beyond},
		{[]string{network, vague}, true, chain.Transient},
		{[]string{overtime}, false, chain.Transient},
		{[]string{overtime}, true, chain.InCode},
	} {
		if got, _ := classify(diagnosisOf(t, c.logs...), c.ranAgain); got != c.want {
			t.Errorf("%q, run again %v: got %s", c.logs, c.ranAgain, got)
		}
	}
}

func TestFailureThatNamesNoPlaceIsNeverLeftToTheBase(t *testing.T) {
	const vague = "##[error]Process completed with exit code 1."
	if label(new(diagnosisOf(t, vague)), diagnosisOf(t, vague), "url") {
		t.Error("two exit codes were taken for one failure")
	}
}

func TestPostsFitGitHubAndKeepOutsideTextInert(t *testing.T) {
	hostile := "```\n@octocat fixes #1 </details> " + strings.Repeat("é`", 50_000)
	c := chain.Chain{Key: chain.Key{Workflow: "ci.yml", Branch: "`@octocat" + strings.Repeat("b", 300)}, Summary: hostile}
	c.Diagnosis = new(diagnosisOf(t, "error: @octocat fixes #1"))
	for range maxAttempts {
		c.Attempts = append(c.Attempts, chain.Attempt{Patch: hostile, Proof: hostile, Reasons: []string{hostile[:500]}})
	}
	if utf8.RuneCountInString(title("Fix", c)) > github.MaxTitle {
		t.Error("the title is too long")
	}
	for _, body := range []string{issueBody(c), pullBody(c)} {
		if len(body) > github.MaxBody || !strings.HasPrefix(body, marker(c)) || !strings.Contains(body, "@octocat") {
			t.Errorf("got %d bytes: %.200s", len(body), body)
		}
		if live := outsideCode(body); strings.Contains(live, "@octocat") || strings.Contains(live, "#1") || !strings.Contains(live, "shows all of this") {
			t.Errorf("live Markdown: %.2000s", live)
		}
	}
}

// outsideCode drops what lies between two equally long runs of backticks.
func outsideCode(markdown string) (live string) {
	for open := 0; markdown != ""; {
		text, _, _ := strings.Cut(markdown, "`")
		if open == 0 {
			live += text
		}
		rest := strings.TrimLeft(markdown[len(text):], "`")
		if ticks := len(markdown) - len(text) - len(rest); open == 0 {
			open = ticks
		} else if ticks == open {
			open = 0
		}
		markdown = rest
	}
	return live
}

func TestOverridesBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	file := config.Defaults().Healing
	file.Repos, file.FixTimeoutS, file.CITimeoutS = []string{"acme/widgets"}, 1, 2
	s, err := readSettings(file, environ.Env{"CI_TIMEOUT_S": " 3 ", "RETRY_DELAYS_MIN": "4", "GH_OC_AUTO": "False"})
	if err == nil {
		s, err = s.overridden(map[string]string{"retry_delays_min": "0, 0.5,"})
	}
	if p := s.policy(); err != nil || s.FixTimeoutS != 1 || p.Auto || p.Patience != 3*time.Second || len(p.Delays) != 2 || p.Delays[1] != 30*time.Second {
		t.Errorf("got %+v, %v", s, err)
	}
	for name, value := range map[string]string{"GH_OC_AUTO": "maybe", "RETRY_DELAYS_MIN": "NaN", "SCHEDULER_TICK_S": "0", "WEBHOOK_PORT": "70000", "FIX_TIMEOUT_S": "30m"} {
		if _, err := readSettings(file, environ.Env{name: value}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s: got %v", name, value, err)
		}
	}
}
