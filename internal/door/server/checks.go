package server

import (
	"context"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
)

func (s *server) listChecks(ctx context.Context, in route.Project) ([]api.Plugin, error) {
	checks, err := s.checks().Checks(ctx, in.Dir)
	plugins := make([]api.Plugin, len(checks))
	for i, c := range checks {
		plugins[i] = api.PluginOf(c).Plugin
	}
	return plugins, err
}

func (s *server) getCheck(ctx context.Context, name string) (api.PluginDetail, error) {
	c, err := s.checks().Check(ctx, name)
	return api.PluginOf(c), err
}

func (s *server) recommendChecks(ctx context.Context, in route.Project) (api.Recommendations, error) {
	advice, err := s.checks().Advise(ctx, in.Dir)
	return api.RecommendationsOf(advice), err
}

func (s *server) restoreGo(ctx context.Context, in route.Project) ([]string, error) {
	return s.Catalog.RestoreGo(ctx, in.Dir)
}

func (s *server) updateCheck(ctx context.Context, in route.Update) (api.PluginChange, error) {
	return api.PluginChange{Status: "updated", Name: in.Name}, s.checks().Update(ctx, in.Name, in.Plugin)
}

func (s *server) toggleCheck(ctx context.Context, in route.Toggle) (api.PluginChange, error) {
	if in.Enabled == nil {
		return api.PluginChange{}, fault.New(fault.Usage, `say {"enabled": true} or {"enabled": false}`)
	}
	project, err := s.checks().Switch(ctx, in.Name, in.Dir, *in.Enabled)
	return api.PluginChange{Status: "toggled", Name: in.Name, Enabled: in.Enabled, Project: project}, err
}

func (s *server) createPlugin(ctx context.Context, in api.PluginEntry) (api.PluginChange, error) {
	return api.PluginChange{Status: "created", Name: in.Name}, s.checks().CreatePlugin(ctx, in.Name, in.Plugin)
}

func (s *server) deletePlugin(ctx context.Context, name string) (api.PluginChange, error) {
	return api.PluginChange{Status: "deleted", Name: name}, s.checks().DeletePlugin(ctx, name)
}

func (s *server) reloadPlugins(ctx context.Context) (api.Reload, error) {
	names, err := s.checks().ReloadPlugins(ctx)
	return api.ReloadOf(names), err
}

func (s *server) getProfile(context.Context) (api.Profile, error) {
	name, err := s.Catalog.Profile()
	return api.ProfileOf(name), err
}

func (s *server) setProfile(ctx context.Context, in api.Profile) (api.Profile, error) {
	profile := api.ProfileOf(in.Profile)
	profile.Status = "updated"
	return profile, s.Catalog.SetProfile(ctx, in.Profile)
}
