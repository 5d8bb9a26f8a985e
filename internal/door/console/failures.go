package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/history"
)

func (c *console) failureRoutes() routes {
	return routes{"GET /failures": view(c.failures), "GET /failures/{id}": view(c.failure)}
}

type failuresView struct {
	filter  finding.LedgerFilter
	records []finding.Record
	hasMore bool
	trends  map[string][]int
	repos   history.Repos
}

func (v failuresView) link(offset int) string {
	flaky := map[bool]string{true: "true"}[v.filter.Flaky]
	return link("/failures", "search", v.filter.Search, "repo", v.filter.Repo, "flaky", flaky, "sort", v.filter.Sort,
		"offset", strconv.Itoa(max(0, offset)))
}

func (c *console) failures(r *http.Request) (page, error) {
	ctx := r.Context()
	offset, _ := strconv.Atoi(r.FormValue("offset")) // anything else is the first page
	v := failuresView{filter: finding.LedgerFilter{
		Search: r.FormValue("search"), Repo: r.FormValue("repo"), Flaky: r.FormValue("flaky") != "",
		Sort: r.FormValue("sort"), Offset: max(0, offset), Limit: pageSize + 1,
	}}
	records, err := c.History.Ledger(ctx, v.filter)
	v.records, v.hasMore = records[:min(len(records), pageSize)], len(records) > pageSize
	var trendsErr, reposErr error
	v.trends, trendsErr = c.History.Trends(ctx, v.filter.Repo, v.records, viewerOf(ctx).days())
	v.repos, reposErr = c.History.SightedRepos(ctx)
	return page{title: "Failures", section: "/failures", refresh: slowly, body: failuresPage(v)}, cmp.Or(err, trendsErr, reposErr)
}

func (c *console) failure(r *http.Request) (page, error) {
	ctx, id, repo := r.Context(), r.PathValue("id"), r.FormValue("repo")
	records, err := c.History.Ledger(ctx, finding.LedgerFilter{Search: id, Repo: repo})
	if records = slices.DeleteFunc(records, func(record finding.Record) bool { return record.ID != id }); len(records) == 0 {
		return page{}, cmp.Or(err, fault.New(fault.NotFound, "the ledger has no failure %.80q; `actiond ledger` lists those that it has", id))
	}
	trends, trendsErr := c.History.Trends(ctx, repo, records, viewerOf(ctx).days())
	body := failurePage(records[0], repo, trends[id])
	return page{title: "Failure " + id, section: "/failures", refresh: slowly, body: body}, cmp.Or(err, trendsErr)
}
