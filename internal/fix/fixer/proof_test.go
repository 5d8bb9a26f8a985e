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
