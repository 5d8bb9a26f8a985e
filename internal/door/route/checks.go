package route

import (
	"net/http"

	"actiond/internal/door/api"
	"actiond/internal/sys/config"
)

// Checks, all of which ActionD calls plugins.
var (
	ListChecks = Route[Project, []api.Plugin]{
		Pattern: "GET /api/plugins", Summary: "List the checks by name, as a project sees them", ForCaller: true,
	}
	GetCheck    = Route[string, api.PluginDetail]{Pattern: "GET /api/plugins/{name}", Summary: "Describe a check"}
	UpdateCheck = Route[Update, api.PluginChange]{
		Pattern: "PUT /api/plugins/{name}", Summary: "Set keys of a check's entry in config.json",
	}
	ToggleCheck = Route[Toggle, api.PluginChange]{
		Pattern: "POST /api/plugins/{name}/toggle", Summary: "Switch a check for all projects or for one", ForCaller: true,
	}
	RestoreGo = Route[Project, []string]{
		Pattern: "POST /api/plugins/restore-go", Summary: "Switch the Go built-ins on, and reset a project's own switches",
		Detail: "Their names", ForCaller: true,
	}
	RecommendChecks = Route[Project, api.Recommendations]{
		Pattern: "GET /api/plugin-recommendations", Summary: "Say which checks suit a project", ForCaller: true,
	}
	CreatePlugin = Route[api.PluginEntry, api.PluginChange]{
		Pattern: "POST /api/plugins", Summary: "Define a plugin in config.json", Status: http.StatusCreated,
	}
	DeletePlugin = Route[string, api.PluginChange]{
		Pattern: "DELETE /api/plugins/{name}", Summary: "Remove a plugin that config.json defines",
	}
	ReloadPlugins = Route[None, api.Reload]{
		Pattern: "POST /api/plugins/reload", Summary: "Search the plugin folders again", Access: Open,
	}
	ListPluginProblems = Route[None, []string]{
		Pattern: "GET /api/plugin-problems", Summary: "Say what is wrong with manifests and config.json",
	}
	GetProfile = Route[None, api.Profile]{Pattern: "GET /api/profile", Summary: "Get the default profile"}
	SetProfile = Route[api.Profile, api.Profile]{Pattern: "POST /api/profile", Summary: "Store the default profile"}
)

// Project is the one that a request is about, if any.
type Project struct {
	Dir string `query:"dir" doc:"A folder of the project"`
}

// Update has the keys to set in a check's entry.
type Update struct {
	Name string `path:"name" json:"-"`
	config.Plugin
}

// Toggle switches a check on or off.
type Toggle struct {
	// A path cannot hold the "/" of a sub-project's check, so the body may give the name instead.
	Name    string `path:"name" json:"name,omitempty"`
	Enabled *bool  `json:"enabled"`
	Dir     string `json:"dir,omitempty"` // a folder of the one project that it is for; empty means all
}
