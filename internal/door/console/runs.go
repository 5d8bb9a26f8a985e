package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/heal/chain"
	"actiond/internal/history"
)

func (c *console) runRoutes() routes {
	return routes{
		"GET /{$}":                view(c.overview),
		"GET /runs":               view(c.runs),
		"GET /runs/{id}":          view(c.run),
		"POST /runs/{id}/cancel":  data(c.cancel),
		"POST /runs/{id}/retry":   data(c.retry),
		"POST /jobs/{id}/approve": data(c.approve),
	}
}

type overview struct {
	repos                 [][]history.Report // each with its branches
	failing, shownFailing int
	running               []history.Report
	approvals             []history.Entry
	chains                []chain.View
}

func (c *console) overview(r *http.Request) (page, error) {
	standings, standingsErr := c.History.Standings(r.Context())
	live, liveErr := c.History.Unfinished(r.Context())
	chains, chainsErr := c.Healer.Chains(r.Context(), "")
	o := overview{failing: standings.Failing, chains: slices.DeleteFunc(chains, chainEnded)}
	repo := func(run history.Report) history.Repo { return repoOf(r.Context(), run.Stored) }
	for _, branch := range standings.Branches {
		i := slices.IndexFunc(o.repos, func(branches []history.Report) bool { return repo(branches[0]) == repo(branch) })
		if i < 0 {
			i, o.repos = len(o.repos), append(o.repos, nil)
		}
		if o.repos[i] = append(o.repos[i], branch); branch.Verification == verdict.Fail {
			o.shownFailing++
		}
	}
	for _, branches := range o.repos {
		slices.SortStableFunc(branches, redFirst)
	}
	slices.SortFunc(o.repos, func(a, b []history.Report) int {
		return cmp.Or(redFirst(a[0], b[0]), cmp.Compare(repo(a[0]).Label, repo(b[0]).Label))
	})
	for _, run := range live {
		if o.approvals = append(o.approvals, withStatus(run.Entries, verdict.StatusNeedsApproval)...); run.Running {
			o.running = append(o.running, run)
		}
	}
	return page{title: "Overview", section: "/", refresh: briskly, body: overviewPage(o)}, cmp.Or(standingsErr, liveErr, chainsErr)
}

func redFirst(a, b history.Report) int {
	rank := map[verdict.Verification]int{verdict.Fail: -1}
	return rank[a.Verification] - rank[b.Verification]
}

func withStatus(jobs []history.Entry, statuses ...verdict.Status) []history.Entry {
	hasAnother := func(job history.Entry) bool { return !slices.Contains(statuses, job.Status()) }
	return slices.DeleteFunc(slices.Clone(jobs), hasAnother)
}

// unfinished is the status of the runs that have no verdict yet. The others are verdicts.
const unfinished = "unfinished"

type runsView struct {
	repo, ref, status, before string
	runs                      []history.Report
}

func (v runsView) link(before string) string {
	return link("/runs", "repo", v.repo, "ref", v.ref, "status", v.status, "before", before)
}

func (c *console) runs(r *http.Request) (_ page, err error) {
	v := runsView{
		repo: r.FormValue("repo"), ref: strings.TrimSpace(r.FormValue("ref")), status: r.FormValue("status"),
		before: r.FormValue("before"),
	}
	filter := history.Filter{Repo: v.repo, Ref: v.ref, Before: v.before, Unfinished: v.status == unfinished, Limit: pageSize}
	if !filter.Unfinished {
		filter.Verification = verdict.Verification(v.status)
	}
	v.runs, err = c.History.Reports(r.Context(), filter)
	return page{title: "Runs", section: "/runs", refresh: briskly, body: runsPage(v)}, err
}

// shownUnits is how many of a job's units that ran, and of those that were reused, a page lists.
const shownUnits = 300

type runView struct {
	history.Report
	timeline  timeline
	approvals []approval
	reasons   []verdict.JobReason // of the jobs that ran
	saved     time.Duration
}

func (c *console) run(r *http.Request) (page, error) {
	run, err := c.History.Report(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	v := runView{Report: run, timeline: newTimeline(run)}
	v.approvals, err = c.approvals(r.Context(), run.Entries)
	for _, job := range run.Entries {
		v.saved += job.Saved
		if job.Units != nil && !job.Cached() {
			v.saved += job.Units.Saved
		}
		if !job.StartedAt.IsZero() && err == nil {
			var reason verdict.JobReason
			reason, err = c.History.WhyRan(r.Context(), job)
			v.reasons = append(v.reasons, reason)
		}
	}
	title := runState(run.Run).word + " · " + branchOf(r.Context(), run)
	return page{title: title, section: "/runs", refresh: runRefresh(run), body: runPage(v)}, err
}

func runRefresh(run history.Report) time.Duration {
	if run.Running || run.NeedsApproval {
		return briskly
	}
	return slowly
}

// timeline places jobs between the first start and the last end.
type timeline struct {
	start time.Time
	span  time.Duration
}

func newTimeline(run history.Report) (t timeline) {
	started := slices.DeleteFunc(slices.Clone(run.Entries), func(job history.Entry) bool { return job.StartedAt.IsZero() })
	if len(started) > 0 {
		t.start = slices.MinFunc(started, func(a, b history.Entry) int { return a.StartedAt.Compare(b.StartedAt) }).StartedAt
	}
	for _, job := range started {
		t.span = max(t.span, job.StartedAt.Sub(t.start)+job.Duration(), time.Millisecond)
	}
	return t
}

func (t timeline) box(job history.Entry) box {
	const least = 0.006
	width := max(least, float64(job.Duration())/float64(t.span))
	return box{x: percent(min(1-width, float64(job.StartedAt.Sub(t.start))/float64(t.span))), width: percent(width)}
}

// jobNamed is the zero job if the run has none of that name.
func jobNamed(run history.Report, name string) history.Entry {
	if i := slices.IndexFunc(run.Entries, func(job history.Entry) bool { return job.Name == name }); i >= 0 {
		return run.Entries[i]
	}
	return history.Entry{}
}

// remark is the one line that says most about a job.
func remark(job history.Entry) string {
	switch {
	case diagnosed(job):
		return headline(job.Diagnosis.Signatures[0].Text)
	case job.Why() != "":
		return headline(job.Why())
	case job.Tests != nil:
		return job.Tests.String()
	}
	return headline(job.Summary)
}

// cancel and retry take the id of a run or of one job, as the engine does.
func (c *console) cancel(r *http.Request) (outcome, error) {
	_, err := c.Engine.Cancel(r.Context(), r.PathValue("id"), errors.New("cancelled in the console"))
	return outcome{Message: "Cancelled."}, err
}

func (c *console) retry(r *http.Request) (outcome, error) {
	run, err := c.Engine.Retry(r.Context(), r.PathValue("id"), nil)
	c.Engine.Detach(run.RunID)
	return outcome{Location: "/runs/" + run.RunID}, err
}
