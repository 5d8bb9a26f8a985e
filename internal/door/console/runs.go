package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/heal/chain"
	"actiond/internal/history"
)

type overview struct {
	repos     [][]history.Report // each with its branches
	failing   int
	running   []history.Report
	approvals []history.Entry
	chains    []chain.View
}

func (c *console) overview(r *http.Request) (page, error) {
	standings, standingsErr := c.History.Standings(r.Context())
	unfinished, unfinishedErr := c.History.Unfinished(r.Context())
	chains, chainsErr := c.Healer.Chains(r.Context(), "")
	o := overview{chains: slices.DeleteFunc(chains, chainEnded)}
	for _, standing := range standings {
		i := slices.IndexFunc(o.repos, func(branches []history.Report) bool { return branches[0].Repo == standing.Repo })
		if i < 0 {
			i, o.repos = len(o.repos), append(o.repos, nil)
		}
		if o.repos[i] = append(o.repos[i], standing); standing.Verification == verdict.Fail {
			o.failing++
		}
	}
	slices.SortFunc(o.repos, func(a, b []history.Report) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(a[0].Repo, b[0].Repo))
	})
	for _, run := range unfinished {
		if o.approvals = append(o.approvals, withStatus(run.Entries, verdict.StatusNeedsApproval)...); run.Running {
			o.running = append(o.running, run)
		}
	}
	return page{title: "Overview", section: "/", refresh: briskly, body: overviewPage(o)}, cmp.Or(standingsErr, unfinishedErr, chainsErr)
}

// urgency puts the repositories with a red branch first.
func urgency(branches []history.Report) int {
	if slices.ContainsFunc(branches, func(run history.Report) bool { return run.Verification == verdict.Fail }) {
		return 1
	}
	return 0
}

func withStatus(jobs []history.Entry, statuses ...verdict.Status) []history.Entry {
	hasAnother := func(job history.Entry) bool { return !slices.Contains(statuses, job.Status()) }
	return slices.DeleteFunc(slices.Clone(jobs), hasAnother)
}

func (c *console) runs(r *http.Request) (page, error) {
	filter := history.Filter{Repo: r.FormValue("repo"), Ref: r.FormValue("ref"), Before: r.FormValue("before"), Limit: pageSize}
	runs, runsErr := c.History.Reports(r.Context(), filter)
	repos, reposErr := c.History.Repos(r.Context())
	return page{title: "Runs", section: "/runs", refresh: briskly, body: runsPage(runs, repos, filter)}, cmp.Or(runsErr, reposErr)
}

func (c *console) run(r *http.Request) (page, error) {
	run, err := c.History.Report(r.Context(), r.PathValue("id"))
	title := runState(run.Run).word + " · " + run.Repo + " · " + refName(run.Ref)
	return page{title: title, section: "/runs", refresh: runRefresh(run), body: runPage(run, newTimeline(run))}, err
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

// cancel, retry and approve take the id of a run or of one job, as the engine does.
func (c *console) cancel(r *http.Request) (outcome, error) {
	_, err := c.Engine.Cancel(r.Context(), r.PathValue("id"), errors.New("cancelled in the console"))
	return outcome{Message: "Cancelled."}, err
}

func (c *console) retry(r *http.Request) (outcome, error) {
	run, err := c.Engine.Retry(r.Context(), r.PathValue("id"), nil)
	c.Engine.Detach(run.RunID)
	return outcome{Location: "/runs/" + run.RunID}, err
}

func (c *console) approve(r *http.Request) (outcome, error) {
	approved, err := c.Engine.Approve(r.Context(), r.PathValue("id"), nil)
	return outcome{Message: approved.Name + " is approved."}, err
}
