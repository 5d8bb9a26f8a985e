package e2e

import (
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

func TestAFailureNamesTheIgnoredFileThatItHasMissed(t *testing.T) {
	repo := newMachine(t).repo("app", files{
		".gitignore": "local/\nother\n", ".actiond.yml": "checks: {a: 'test -e local/settings'}",
	})
	repo.write(files{"local/settings": "", "other": ""})
	notes := strings.Join(repo.check(verdict.Fail).Notes, "\n")
	contains(t, notes, "a looked for local, which git ignores", "`include: [local]`")
}

func TestARewriteThatNothingReadsAfterwardsIsAPassWithANote(t *testing.T) {
	for command, want := range map[string]verdict.Verification{
		"{a: 'cat file; echo new > file'}":                     verdict.Pass,
		"{a: 'echo new > file; cat file'}":                     verdict.Unknown,
		"{a: 'echo new > other; mv other file; cat file'}":     verdict.Unknown,
		"{a: 'echo new > file', b: {run: cat file, needs: a}}": verdict.Unknown,
		"{a: cat file, b: {run: 'echo new > file', needs: a}}": verdict.Pass,
	} {
		t.Run(command, func(t *testing.T) {
			repo := newMachine(t).repo("app", files{"file": "old\n", ".actiond.yml": "checks: " + command})
			run := repo.check(want)
			equal(t, len(run.Rewrite.Harmless) > 0, want == verdict.Pass)
			equal(t, repo.read("file"), "old\n")
			repo.sh(run.Rewrite.Apply).exits(0)
			equal(t, repo.read("file"), "new\n")
		})
	}
}
