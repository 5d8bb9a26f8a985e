package console

import (
	"cmp"
	"net/http"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
)

func (c *console) failures(r *http.Request) (page, error) {
	filter := finding.LedgerFilter{Search: r.FormValue("search"), Repo: r.FormValue("repo"), Flaky: r.FormValue("flaky") != "", Limit: pageSize}
	records, recordsErr := c.History.Ledger(r.Context(), filter)
	trends, trendsErr := c.History.Trends(r.Context(), records)
	repos, reposErr := c.History.Repos(r.Context())
	return page{title: "Failures", section: "/failures", refresh: slowly, body: failuresPage(records, trends, repos, filter)}, cmp.Or(recordsErr, trendsErr, reposErr)
}

func (c *console) failure(r *http.Request) (page, error) {
	id := r.PathValue("id")
	records, err := c.History.Ledger(r.Context(), finding.LedgerFilter{Search: id})
	if records = slices.DeleteFunc(records, func(record finding.Record) bool { return record.ID != id }); len(records) == 0 {
		return page{}, cmp.Or(err, fault.New(fault.NotFound, "the ledger has no failure %.80q; `actiond ledger` lists those that it has", id))
	}
	trends, trendsErr := c.History.Trends(r.Context(), records)
	return page{title: "Failure " + id, section: "/failures", refresh: slowly, body: failurePage(records[0], trends[id])}, cmp.Or(err, trendsErr)
}
