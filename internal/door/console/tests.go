package console

import (
	"net/http"
	"slices"
	"time"

	"actiond/internal/core/testrun"
	"actiond/internal/history"
)

func (c *console) testRoutes() routes {
	return routes{"GET /tests": view(c.tests), "GET /tests/history": view(c.test)}
}

func (c *console) tests(r *http.Request) (page, error) {
	ctx, repo := r.Context(), r.FormValue("repo")
	if repo == "" { // the one that was checked last
		last, err := c.History.Reports(ctx, history.Filter{NoTrials: true, Limit: 1})
		if len(last) == 0 {
			return page{title: "Tests", section: "/tests", refresh: slowly, body: testsPage("", history.TestRankings{})}, err
		}
		repo = repoOf(ctx, last[0].Stored).Key
	}
	rankings, err := c.History.TestRankings(ctx, repo)
	return page{title: "Tests", section: "/tests", refresh: whileReading(rankings.Reading), body: testsPage(repo, rankings)}, err
}

func (c *console) test(r *http.Request) (page, error) {
	repo := r.FormValue("repo")
	name := history.TestName{Check: r.FormValue("check"), Name: testrun.Name{Unit: r.FormValue("unit"), ID: r.FormValue("test")}}
	test, err := c.History.TestHistory(r.Context(), repo, name)
	return page{title: name.ID, section: "/tests", refresh: whileReading(test.Reading), body: testPage(repo, test)}, err
}

func whileReading(reading history.Reading) time.Duration {
	if reading.Unread > 0 {
		return atOnce
	}
	return slowly
}

func testLink(repo string, name history.TestName) string {
	return link("/tests/history", "repo", repo, "check", name.Check, "unit", name.Unit, "test", name.ID)
}

func testChart(results []history.TestResult) chart {
	var executions []history.Execution
	for _, result := range slices.Backward(results) {
		executions = append(executions, result.Execution)
	}
	return durationChart(executions, history.TestResults)
}

func executionState(execution history.Execution) state {
	if execution.Passed {
		return state{good, "Passed"}
	}
	return state{bad, "Failed"}
}
