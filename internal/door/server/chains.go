package server

import (
	"net/http"
	"strconv"

	"actiond/internal/core/chain"
	"actiond/internal/core/fault"
	"actiond/internal/heal"
)

func chainID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, fault.New(fault.Usage, "a chain's id is a whole number, not %.40q", r.PathValue("id"))
	}
	return id, nil
}

func (s *server) chains(r *http.Request) ([]chain.View, error) {
	return s.daemon.Healer().Chains(r.Context(), chain.State(r.URL.Query().Get("state")))
}

func (s *server) chain(r *http.Request) (chain.Detail, error) {
	id, err := chainID(r)
	if err != nil {
		return chain.Detail{}, err
	}
	return s.daemon.Healer().Chain(r.Context(), id)
}

func (s *server) commandChain(command chain.Event) jsonHandler {
	return reply(func(r *http.Request) (heal.Answer, error) {
		id, err := chainID(r)
		if err != nil {
			return heal.Answer{}, err
		}
		return s.daemon.Healer().Command(r.Context(), id, command)
	})
}

func (s *server) createChainIssue(r *http.Request) (heal.Answer, error) {
	id, err := chainID(r)
	if err != nil {
		return heal.Answer{}, err
	}
	return s.daemon.Healer().CreateIssue(r.Context(), id)
}

func (s *server) overrideChainSetting(r *http.Request) (heal.Answer, error) {
	setting, err := decode[heal.Setting](r)
	if err != nil {
		return heal.Answer{}, err
	}
	return s.daemon.Healer().Override(r.Context(), setting)
}

func (s *server) chainHealth(r *http.Request) (heal.Health, error) {
	return s.daemon.Healer().Health(r.Context())
}
