package client

import (
	"context"
	"net/http"

	"actiond/internal/door/api"
)

func pluginPath(name, action string) string { return "/api/plugins/" + Segment(name) + action }

// Plugins lists built-ins and plugins. With dir, it is as that project sees them.
func (c *Client) Plugins(ctx context.Context, dir string) ([]api.Plugin, error) {
	return Call[[]api.Plugin](ctx, c, http.MethodGet, "/api/plugins", Query("dir", dir), nil)
}

// PluginProblems says what is wrong with manifests and config.json.
func (c *Client) PluginProblems(ctx context.Context) ([]string, error) {
	return Call[[]string](ctx, c, http.MethodGet, "/api/plugin-problems", nil, nil)
}

// Plugin describes one built-in or plugin.
func (c *Client) Plugin(ctx context.Context, name string) (api.PluginDetail, error) {
	return Call[api.PluginDetail](ctx, c, http.MethodGet, pluginPath(name, ""), nil, nil)
}

// CreatePlugin defines a plugin in config.json.
func (c *Client) CreatePlugin(ctx context.Context, entry api.PluginEntry) (api.PluginChange, error) {
	return Call[api.PluginChange](ctx, c, http.MethodPost, "/api/plugins", nil, entry)
}

// UpdatePlugin sets the entry's keys in config.json.
func (c *Client) UpdatePlugin(ctx context.Context, entry api.PluginEntry) (api.PluginChange, error) {
	return Call[api.PluginChange](ctx, c, http.MethodPut, pluginPath(entry.Name, ""), nil, entry)
}

// DeletePlugin removes a plugin that config.json defines.
func (c *Client) DeletePlugin(ctx context.Context, name string) (api.PluginChange, error) {
	return Call[api.PluginChange](ctx, c, http.MethodDelete, pluginPath(name, ""), nil, nil)
}

// TogglePlugin switches a plugin for the project in dir or, without one, for the machine.
func (c *Client) TogglePlugin(ctx context.Context, name, dir string, enabled bool) (api.PluginChange, error) {
	return Call[api.PluginChange](ctx, c, http.MethodPost, pluginPath(name, "/toggle"), nil, api.Toggle{Enabled: &enabled, Dir: dir, Name: name})
}

// ReloadPlugins searches the plugin folders again.
func (c *Client) ReloadPlugins(ctx context.Context) (api.Reload, error) {
	return Call[api.Reload](ctx, c, http.MethodPost, "/api/plugins/reload", nil, nil)
}

// RestoreGo switches the Go built-ins on, and returns their names.
func (c *Client) RestoreGo(ctx context.Context, dir string) ([]string, error) {
	return Call[[]string](ctx, c, http.MethodPost, "/api/plugins/restore-go", Query("dir", dir), nil)
}

// Recommend says which plugins suit the project in dir.
func (c *Client) Recommend(ctx context.Context, dir string) (api.Recommendations, error) {
	return Call[api.Recommendations](ctx, c, http.MethodGet, "/api/plugin-recommendations", Query("dir", dir), nil)
}

// Profile returns the default profile.
func (c *Client) Profile(ctx context.Context) (api.Profile, error) {
	return Call[api.Profile](ctx, c, http.MethodGet, "/api/profile", nil, nil)
}

// SetProfile stores the default profile.
func (c *Client) SetProfile(ctx context.Context, name string) (api.Profile, error) {
	return Call[api.Profile](ctx, c, http.MethodPost, "/api/profile", nil, api.Profile{Profile: name})
}

// Approve lets a waiting job, or those of a run, go on. env brings the secrets that they need.
func (c *Client) Approve(ctx context.Context, id string, env []string) (api.Approved, error) {
	return Call[api.Approved](ctx, c, http.MethodPost, "/api/actions/"+Segment(id)+"/approve", nil, api.Caller{Env: env})
}
