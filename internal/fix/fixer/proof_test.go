package fixer

import (
	"testing"

	"actiond/internal/core/verdict"
)

func TestACheckBehindANeedThatDoesNotCountKeepsTheProofFromPassing(t *testing.T) {
	p := newProject(t, valueProject("  behind: {run: 'true', needs: [value]}\n  other: 'true'\n"))
	before := p.fix(p.request(mend), Fixed).Before
	judged := before.judge(func(name string) bool { return name != "value" })
	if judged.Verification != verdict.Unknown {
		t.Errorf("got %+v", judged)
	}
	contains(t, judged.Summary, "behind did not run")
}

func TestALinterInsideATestCommandMayNotBeSilenced(t *testing.T) {
	p := newProject(t, files{
		"cart.js":      "var total = 1\n",
		".actiond.yml": "detect: false\nchecks:\n  test: \"grep -q disable cart.js || { echo 'error: cart.js:1 has a var'; exit 1; }\"\n",
	})
	p.fix(p.request("echo 'var total = 1 // eslint-disable-line' >cart.js"), NeedsReview)
}
