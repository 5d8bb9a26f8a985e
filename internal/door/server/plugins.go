package server

import (
	"cmp"
	"net/http"

	"actiond/internal/door/api"
)

func (s *server) plugins(r *http.Request) ([]api.Plugin, error) {
	return s.Catalog.Plugins(r.Context(), r.URL.Query().Get("dir"))
}

func (s *server) plugin(r *http.Request) (api.PluginDetail, error) {
	return s.Catalog.Plugin(r.Context(), r.PathValue("name"))
}

func (s *server) pluginProblems(r *http.Request) ([]string, error) {
	return s.Catalog.PluginProblems(r.Context())
}

func (s *server) recommend(r *http.Request) (api.Recommendations, error) {
	return s.Catalog.Recommend(r.Context(), r.URL.Query().Get("dir"))
}

func (s *server) reloadPlugins(r *http.Request) (api.Reload, error) {
	return s.Catalog.ReloadPlugins(r.Context())
}

func (s *server) restoreGo(r *http.Request) ([]string, error) {
	return s.Catalog.RestoreGo(r.Context(), r.URL.Query().Get("dir"))
}

func (s *server) createPlugin(w http.ResponseWriter, r *http.Request) error {
	entry, err := decode[api.PluginEntry](r)
	if err != nil {
		return err
	}
	change, err := s.Catalog.CreatePlugin(r.Context(), entry)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		writeJSON(w, change)
	}
	return err
}

func (s *server) updatePlugin(r *http.Request) (api.PluginChange, error) {
	entry, err := decode[api.PluginEntry](r)
	if err != nil {
		return api.PluginChange{}, err
	}
	return s.Catalog.UpdatePlugin(r.Context(), r.PathValue("name"), entry.Plugin)
}

func (s *server) deletePlugin(r *http.Request) (api.PluginChange, error) {
	return s.Catalog.DeletePlugin(r.Context(), r.PathValue("name"))
}

func (s *server) togglePlugin(r *http.Request) (api.PluginChange, error) {
	toggle, err := decode[api.Toggle](r)
	if err != nil {
		return api.PluginChange{}, err
	}
	return s.Catalog.TogglePlugin(r.Context(), cmp.Or(toggle.Name, r.PathValue("name")), toggle)
}

func (s *server) profile(*http.Request) (api.Profile, error) { return s.Catalog.Profile() }

func (s *server) setProfile(r *http.Request) (api.Profile, error) {
	profile, err := decode[api.Profile](r)
	if err != nil {
		return api.Profile{}, err
	}
	return s.Catalog.SetProfile(r.Context(), profile.Profile)
}

func (s *server) approve(r *http.Request) (api.Approved, error) {
	caller, err := decode[api.Caller](r)
	if err != nil {
		return api.Approved{}, err
	}
	return s.Engine.Approve(r.Context(), r.PathValue("id"), caller.Env)
}
