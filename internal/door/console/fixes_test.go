package console

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/fixer"
	"actiond/internal/fix/guard"
	"actiond/internal/fix/turn"
	"actiond/internal/logs/redact"
	"actiond/internal/run/journal"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

func (r rig) stateDir() home.Dir { return home.Dir(filepath.Dir(r.sessions)) }

// checkout returns a repository that has a run.
func (r rig) checkout(name string) (where git.Location, runID string) {
	run := newRun(name, "main", "tree", time.Now())
	run.Location.Root, run.RepoID = "/gone/"+name, run.Location.ID()
	r.add(run, ran("unit", verdict.Failed, time.Second))
	return run.Location, run.ID
}

func recorded[T any](r rig, j journal.Journal[T], where git.Location, record T) string {
	entry := journal.NewEntry(where, record)
	must(r, j.Write(entry, redact.Secrets{}))
	return entry.ID
}

func (r rig) fixWith(where git.Location, result fixer.Result) string {
	return recorded(r, fixer.Records(r.stateDir()), where, fixer.Record{Result: result, Ended: time.Now()})
}

func (r rig) patchFile(name, content string) string {
	path := r.stateDir().Path("patches", name)
	must(r, disk.Fill(path, os.O_TRUNC, 0o600, strings.NewReader("diff --git a/f b/f\n@@ -1 +1 @@\n"+content)))
	return path
}

func (r rig) hides(path string, texts ...string) {
	r.Helper()
	page := r.shows(path)
	for _, text := range texts {
		if strings.Contains(page, text) {
			r.Fatalf("%s has %q: %s", path, text, page)
		}
	}
}

func TestFixesArePagedAndFilteredPastDamagedRecords(t *testing.T) {
	r := newRig(t)
	r.shows("/fixes", "No fixes here", "actiond fix")
	app, _ := r.checkout("app")
	lib, _ := r.checkout("lib")
	var ids []string
	for i := range pageSize + 3 {
		ids = append(ids, r.fixWith(app, fixer.Result{Reasons: []string{fmt.Sprintf("reason %d.", i)}}))
	}
	r.fixWith(lib, fixer.Result{Reasons: []string{"of the library"}})
	for i, damage := range map[int]string{10: `{"repo": "app", "check`, 11: "null"} {
		must(t, os.WriteFile(r.stateDir().Path("journal", "fixes", ids[i]+".json"), []byte(damage), 0o600))
		r.ask(404, "GET /fixes/"+ids[i], "")
	}

	first := r.shows("/fixes?repo=app", "reason 1.")
	if strings.Index(first, "reason 52.") > strings.Index(first, "reason 51.") {
		t.Error("the newest is not first")
	}
	r.hides("/fixes?repo=app", "reason 0.", "of the library")
	older := html.UnescapeString(regexp.MustCompile(`id="older" href="([^"]+)"`).FindStringSubmatch(first)[1])
	r.shows(older, "reason 0.", "Newest")
	r.hides(older, "reason 1.", "Older")
	r.shows("/fixes", "of the library")
	r.shows("/fixes?repo=other", "No fixes here")
	r.ask(404, "GET /fixes/..%2F..%2Fsessions", "")
}

func TestAFixShowsOutsideTextAsTextAndOffersOnlyAPatchThatStands(t *testing.T) {
	const markup = "<img src=x>"
	r := newRig(t)
	app, runID := r.checkout("app")
	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	cheat, honest := r.patchFile("cheat", "+skip"+markup+"\n"), r.patchFile("honest", " "+key+"\n+mended\n")
	failed := fixer.Checked{Name: "unit" + markup, Outcome: verdict.Failed, JobID: uuid.NewString()}
	failed.Diagnosis = &finding.Explanation{Signatures: []finding.Signature{{Text: "want 4" + markup}}}
	refusal := &guard.Report{Ruling: guard.Reject, Findings: []guard.Finding{{Message: "skips a test" + markup}}}
	result := fixer.Result{
		Outcome: fixer.Fixed, Reasons: []string{markup}, Patch: honest, Evidence: fixer.SecondOpinion,
		Before: &fixer.Proof{RunID: runID, Checks: []fixer.Checked{failed}},
		Proof:  &fixer.Proof{RunID: uuid.NewString()},
		Rounds: []fixer.Round{
			{Outcome: fixer.Rejected, Patch: cheat, Guard: refusal}, {Outcome: fixer.Fixed, Patch: honest},
		},
		Opinion: &fixer.Opinion{Result: fixer.Confirms, Tests: "gone", Session: fixer.Session{Message: markup}},
	}
	path := "/fixes/" + r.fixWith(app, result)
	r.shows(path, "+mended", "+skip&lt;img", "skips a test", "want 4", "Tests and a second opinion", "Proved",
		"/jobs/"+runID, "With the patch (deleted)", "git apply "+honest, "Confirms the patch", "cannot be read any more")
	r.hides(path, markup, key)

	result.Applied = true
	r.hides("/fixes/"+r.fixWith(app, result), "git apply")
	result.Applied, result.Outcome, result.Evidence = false, fixer.Rejected, ""
	path = "/fixes/" + r.fixWith(app, result)
	r.shows(path, "Do not apply", "Not proved")
	r.hides(path, "git apply")

	result.Patch = r.patchFile("long", strings.Repeat("+line\n", shownPatch/6)+"+the end\n")
	path = "/fixes/" + r.fixWith(app, result)
	r.shows(path, "only the start")
	r.hides(path, "the end")
}

func TestAnAnswerIsShownAsItsClientGotIt(t *testing.T) {
	r := newRig(t)
	r.shows("/agents", "No answers here", "actiond hook install --agent")
	app, runID := r.checkout("app")
	lib, _ := r.checkout("lib")
	answers := turn.Answers(r.stateDir())
	recorded(r, answers, app, turn.Answer{
		Agent: "codex", Decision: turn.SentBack, RunID: runID, Reply: turn.Reply{ToAgent: "`a`\n  <b>"},
	})
	recorded(r, answers, lib, turn.Answer{
		Agent: "cursor", Decision: turn.OutOfAttempts, Reply: turn.Reply{ToUser: "red"},
	})
	r.shows("/agents?repo=app", "Codex", "Sent back", "/gone/app", "`a`\n  &lt;b&gt;", "/jobs/"+runID)
	r.hides("/agents?repo=app", "Cursor")
	r.shows("/agents", "at the limit", "Change nothing more, and tell the user this: red")
}

func BenchmarkJournalPagesWith10000Records(b *testing.B) {
	r := newRig(b)
	app, runID := r.checkout("app")
	rare, _ := r.checkout("rare")
	text := strings.Repeat("total = 80, want 90 ", 20)
	failed := fixer.Checked{Name: "unit", Diagnosis: &finding.Explanation{Signatures: []finding.Signature{{Text: text}}}}
	proof := &fixer.Proof{RunID: runID, Checks: []fixer.Checked{failed, failed, failed}}
	for i := range 10_000 {
		where := app
		if i < pageSize {
			where = rare
		}
		r.fixWith(where, fixer.Result{Reasons: []string{text}, Before: proof, Rounds: []fixer.Round{{Proof: proof}}})
		recorded(r, turn.Answers(r.stateDir()), where, turn.Answer{RunID: runID, Reply: turn.Reply{ToAgent: text}})
	}
	for _, path := range []string{"/fixes", "/fixes?repo=rare", "/agents", "/agents?repo=rare"} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				r.shows(path, "want 90")
			}
		})
	}
}
