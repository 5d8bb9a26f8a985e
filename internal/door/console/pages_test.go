package console

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/history"
	"actiond/internal/logs/testlog"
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

func (r rig) sight(id, repo string, times ...time.Time) {
	must(r, r.store.Write(r.Context(), func(tx store.Tx) error {
		for _, at := range times {
			seen := finding.Sighting{Source: fmt.Sprint(repo, at.UnixMicro()), Repo: repo, Place: "javascript:x", At: at}
			must(r, tx.RecordSighting(r.Context(), &finding.Signature{ID: id, Text: "text of " + id}, seen))
		}
		return nil
	}))
}

func TestATrendCountsSightingsByCalendarDay(t *testing.T) {
	r := newRig(t)
	zone, err := time.LoadLocation("Asia/Kathmandu")
	must(t, err)
	day := history.CalendarAt(time.Now().In(zone))[20]
	r.sight("abc123", "app", day.AddDate(0, 0, -80), day.Add(-time.Second), day, day.Add(24*time.Hour-time.Second))
	html := r.ask(200, "GET /failures/abc123", "", zoneHeader, zone.String()).Body.String()
	for _, want := range []string{"Seen 3 times in the last 30 days", day.Format("Jan 2") + ": 2 times", "4 in all"} {
		if !strings.Contains(html, want) || strings.Contains(html, `href="javascript`) {
			t.Errorf("want %q in %s", want, html)
		}
	}
}

func TestFailuresAreSortedByCountAndPagedAndKnowGitHubsRepositories(t *testing.T) {
	r, now := newRig(t), time.Now()
	r.sight("often", "acme/widgets", now.Add(-3*time.Hour), now.Add(-2*time.Hour))
	for i := range pageSize {
		r.sight(fmt.Sprint("once", i), "app", now)
	}
	if strings.Contains(r.shows("/failures", "offset=50", `<option value="acme/widgets"`), "text of often") {
		t.Error("the oldest is on the first page")
	}
	r.shows("/failures?offset=50", "text of often", "Previous")
	r.shows("/failures?sort=count", "text of often")
	r.shows("/failures?repo=acme/widgets", "2×")
}

func TestEveryFailingBranchIsCounted(t *testing.T) {
	r := newRig(t)
	for i := range 103 {
		r.add(newRun("app", fmt.Sprint("topic-", i), fmt.Sprint(i), time.Now()), ran("unit", verdict.Failed, 0))
	}
	narrowed := ran("unit", verdict.Passed, 0)
	narrowed.Narrowed = true
	r.add(newRun("app", "topic-0", "0", time.Now()), narrowed)
	r.shows("/", "103 failing", "3 more are failing")
}

// tested stores a job in which the named tests failed, and the others passed.
func (r rig) tested(key string, cases []testrun.Case, failed ...string) {
	job := ran("unit", verdict.Passed, time.Second)
	job.Key = key
	log := testlog.NewWriter(r.home.Job(job.ID), strings.Clone)
	for _, c := range cases {
		if c.Outcome = testrun.Passed; slices.Contains(failed, c.ID) {
			c.Outcome = testrun.Failed
		}
		log.Add(c)
	}
	must(r, log.Close())
	r.add(newRun("app", "main", key, time.Now()), job)
}

// read asks for a page until it has read all of the history, and returns the longest wait.
func (r rig) read(path string) (html string, longest time.Duration) {
	for html == "" || strings.Contains(html, "still reading") {
		began := time.Now()
		html = r.shows(path)
		longest = max(longest, time.Since(began))
	}
	return html, longest
}

func TestATestIsFlakyOnlyIfItFailedAndPassedOnTheSameInputs(t *testing.T) {
	r := newRig(t)
	var cases []testrun.Case
	for i, id := range []string{"Broken", "Flaky", "Slow"} {
		cases = append(cases, testrun.Case{Name: testrun.Name{ID: id}, Duration: time.Duration(i) * time.Second})
	}
	r.tested("one", cases, "Broken", "Flaky")
	r.tested("one", cases, "Broken")
	r.read("/tests")
	r.tested("two", cases)
	html, _ := r.read("/tests")
	var listed []string
	for _, found := range regexp.MustCompile(`<section id="(\w+)"|class="name"[^>]*>(\w+)`).FindAllStringSubmatch(html, -1) {
		listed = append(listed, found[1]+found[2])
	}
	if got := strings.Join(listed, " "); got != "failing Broken Flaky flakiest Flaky slowest Slow Flaky" {
		t.Error(got)
	}
	r.shows("/tests/history?repo=app&check=unit&test=Flaky", "1 of 3 runs failed")
}

// BenchmarkTests has a million results, of 5,000 tests in 200 jobs.
func BenchmarkTests(b *testing.B) {
	r, cases := newRig(b), make([]testrun.Case, 5000)
	for i := range cases {
		cases[i].ID, cases[i].Unit, cases[i].Duration = fmt.Sprint("TestCase", i), fmt.Sprint("shop/part", i/25), time.Duration(i)
	}
	for job := range 200 {
		r.tested(fmt.Sprint(job/2), cases, cases[job%7].ID)
	}
	began := time.Now()
	_, longest := r.read("/tests")
	b.Logf("the first reading takes %s, and its slowest page %s", time.Since(began), longest)
	for name, path := range map[string]string{"tests": "/tests", "test": testLink("app", history.TestName{Check: "unit", Name: cases[3].Name})} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.ask(200, "GET "+path, "")
			}
		})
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
	for _, path := range []string{"/", "/runs", "/failures", "/failures?flaky=true", "/tests", "/chains", "/watches", "/checks", "/checks/go-lint"} {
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
