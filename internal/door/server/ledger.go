package server

import (
	"net/http"

	"actiond/internal/core/finding"
)

func (s *server) ledger(r *http.Request) ([]finding.Record, error) {
	limit, err := number(r, "limit")
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	records, err := s.History.Ledger(r.Context(), finding.LedgerFilter{
		Search: query.Get("search"), Repo: query.Get("repo"), Category: finding.Category(query.Get("category")), Flaky: flag(r, "flaky"), Limit: limit,
	})
	return append([]finding.Record{}, records...), err
}

func (s *server) record(r *http.Request) (finding.Explanation, error) {
	report, err := decode[finding.Sighted](r)
	if err != nil {
		return finding.Explanation{}, err
	}
	return s.Engine.Record(r.Context(), report)
}
