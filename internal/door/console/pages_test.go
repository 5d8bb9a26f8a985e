package console

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/history"
	"actiond/internal/run/runner"
	"actiond/internal/store"
)

func TestABranchStaysRedUntilWhatFailedOnItsTreeHasPassed(t *testing.T) {
	r, at := newRig(t), time.Now().Add(-time.Hour)
	step := func(tree string, want state, jobs ...store.Job) {
		t.Helper()
		at = at.Add(time.Minute)
		r.add(newRun("app", "main", tree, at), jobs...)
		if html := r.shows("/"); strings.Count(html, `class="status `+string(want.tone)) == 0 || want.tone != good && strings.Contains(html, `class="status good`) {
			t.Fatalf("want %s: %s", want.word, html)
		}
	}
	step("one", state{bad, "Failed"}, ran("unit", verdict.Failed, 0), ran("lint", verdict.Failed, 0))
	step("one", state{bad, "Failed"}, ran("lint", verdict.Passed, 0))
	step("one", state{good, "Passed"}, ran("unit", verdict.Passed, 0))
	step("two", state{bad, "Failed"}, ran("unit", verdict.Failed, 0))
	step("three", state{good, "Passed"}, ran("lint", verdict.Passed, 0))
}

func TestABusyRepositoryDoesNotCrowdOutAQuietOne(t *testing.T) {
	r := newRig(t)
	r.add(newRun("quiet", "trunk", "tree", time.Now().Add(-time.Hour)), ran("unit", verdict.Passed, 0))
	for i := range 60 {
		r.add(newRun("busy", fmt.Sprint("topic-", i), "tree", time.Now()), ran("unit", verdict.Passed, 0))
	}
	r.shows("/", "trunk", "topic-59")
	r.shows("/runs?repo=busy", "Older")
}

func TestACheckCountsOnlyRealExecutionsAndCreditsTheCache(t *testing.T) {
	r := newRig(t)
	pass := ran("unit", verdict.Passed, 20*time.Second)
	for _, job := range []store.Job{pass, ran("unit", verdict.Failed, 2*time.Second), ran("unit", verdict.Passed, 9*time.Second), ran("unit", verdict.Cancelled, time.Hour), reusing(pass), reusing(pass)} {
		r.add(newRun("app", "main", "tree", time.Now()), job)
	}
	r.add(newRun("other", "main", "tree", time.Now()), ran("unit", verdict.Failed, time.Minute))
	r.shows("/checks/unit?repo=app", "<strong>9.0s<", "<strong>66%<", "<strong>40.0s<")
	r.shows("/checks", "<strong>50%<")
	r.shows("/checks?repo=app", "<strong>66%<") // although its folder is gone
}

func TestATrendCountsSightingsByDay(t *testing.T) {
	r := newRig(t)
	must(t, r.store.Write(t.Context(), func(tx store.Tx) error {
		for i, hours := range []time.Duration{2000, 100, 2, 1} {
			must(t, tx.RecordSighting(t.Context(), &finding.Signature{ID: "abc123"}, finding.Sighting{Source: fmt.Sprint(i), Place: "javascript:x", At: time.Now().Add(-hours * time.Hour)}))
		}
		return nil
	}))
	html := r.shows("/failures/abc123", "Seen 3 times in the last 30 days", time.Now().Format("Jan 2")+": 2 times", "4 in all")
	if strings.Contains(html, `href="javascript`) {
		t.Error(html)
	}
}

func TestAnUnknownIDGivesAPageThatSaysWhereToLook(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"/runs/abcd", "/jobs/%3Cb%3E", "/jobs/abcd/log", "/failures/x", "/chains/7", "/chains/x", "/watches/abcd", "/checks/nope", "/checks?repo=nope", "/nowhere"} {
		reply := r.ask(404, "GET "+path, "")
		if html := reply.Body.String(); !strings.Contains(html, "Recent runs") || strings.Contains(html, "<b>") || reply.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %s", path, html)
		}
	}
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"/", "/runs", "/failures", "/failures?flaky=true", "/chains", "/watches", "/checks", "/checks/go-lint"} {
		r.shows(path, `class="card empty"`)
	}
}

func TestScriptAndStyleStayUnder150kBCompressed(t *testing.T) {
	names, err := fs.Glob(static, "static/*")
	must(t, err)
	var all bytes.Buffer
	for _, name := range names {
		content, err := static.ReadFile(name)
		must(t, err)
		compressor := gzip.NewWriter(&all)
		_, _ = compressor.Write(content)
		must(t, compressor.Close())
	}
	if t.Logf("%d bytes", all.Len()); all.Len() >= 150_000 {
		t.Fail()
	}
}

// BenchmarkPages has 100,000 jobs, in 20,000 runs of 2,000 branches. Every fourth run fails, with one of 200 signatures.
func BenchmarkPages(b *testing.B) {
	const runs = 20_000
	r := newRig(b)
	var run store.Run
	var jobs []store.Job
	must(b, r.store.Write(b.Context(), func(tx store.Tx) error {
		for i := range runs {
			run = newRun(fmt.Sprint("repo-", i%10), fmt.Sprint("topic-", i%2000), fmt.Sprint("tree-", i), time.Now().Add(time.Duration(i-runs)*2*time.Minute))
			lint := ran("lint", verdict.Passed, time.Second)
			jobs = []store.Job{ran("unit", verdict.Passed, time.Minute), lint, reusing(lint), ran("build", verdict.Passed, time.Second), ran("e2e", verdict.Passed, time.Minute)}
			if i%4 == 3 {
				signature := finding.Signature{ID: fmt.Sprintf("%08d", i/4%200), Test: "TestSum", Evidence: "got 3, want 4"}
				jobs[0] = ran("unit", verdict.Failed, time.Minute)
				jobs[0].Diagnosis = &finding.Explanation{LogExcerpt: strings.Repeat("a line of the log\n", 200), Signatures: []finding.Signature{signature}}
				must(b, tx.RecordSighting(b.Context(), &signature, finding.Sighting{Source: run.ID, Repo: run.RepoName, Place: jobs[0].ID, At: run.CreatedAt}))
			}
			must(b, r.insert(tx, run, jobs...))
		}
		return nil
	}))
	for _, page := range [][2]string{
		{"overview", "/"}, {"runs", "/runs"}, {"branch", "/runs?repo=repo-1&ref=refs/heads/topic-1"}, {"run", "/runs/" + run.ID}, {"job", "/jobs/" + jobs[0].ID},
		{"failures", "/failures"}, {"failures-of-repo", "/failures?repo=repo-2"}, {"failure", "/failures/00000007"},
		{"checks", "/checks"}, {"checks-of-repo", "/checks?repo=repo-1"}, {"check", "/checks/unit"}, {"check-of-repo", "/checks/unit?repo=repo-1"},
		{"chains", "/chains"}, {"watches", "/watches"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				r.ask(200, "GET "+page[1], "")
			}
		})
	}
}

func TestOnlyABareExitCodeGivesWayToTheDiagnosis(t *testing.T) {
	for reason, shown := range map[string]bool{runner.ExitReason(2): false, "": false, "timed out after 1s": true} {
		var job history.Entry
		job.Reason, job.ExitCode = reason, new(2)
		job.Diagnosis = &finding.Explanation{Signatures: []finding.Signature{{}}}
		if hasReason(job) != shown {
			t.Errorf("%q: want shown to be %v", reason, shown)
		}
	}
}
