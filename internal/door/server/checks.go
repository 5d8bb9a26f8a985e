package server

import (
	"context"

	"actiond/internal/door/api"
	"actiond/internal/door/route"
)

func (s *server) listChecks(ctx context.Context, in route.Project) ([]api.Plugin, error) {
	return s.Catalog.Plugins(ctx, in.Dir)
}

func (s *server) recommendChecks(ctx context.Context, in route.Project) (api.Recommendations, error) {
	return s.Catalog.Recommend(ctx, in.Dir)
}

func (s *server) restoreGo(ctx context.Context, in route.Project) ([]string, error) {
	return s.Catalog.RestoreGo(ctx, in.Dir)
}

func (s *server) updateCheck(ctx context.Context, in route.Update) (api.PluginChange, error) {
	return s.Catalog.UpdatePlugin(ctx, in.Name, in.Plugin)
}

func (s *server) toggleCheck(ctx context.Context, in route.Toggle) (api.PluginChange, error) {
	return s.Catalog.TogglePlugin(ctx, in.Name, api.Toggle{Enabled: in.Enabled, Dir: in.Dir})
}

func (s *server) getProfile(context.Context) (api.Profile, error) { return s.Catalog.Profile() }

func (s *server) setProfile(ctx context.Context, in api.Profile) (api.Profile, error) {
	return s.Catalog.SetProfile(ctx, in.Profile)
}
