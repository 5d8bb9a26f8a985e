package api

import (
	"time"

	"actiond/internal/sys/config"
)

// Plugin is a built-in, an installed plugin or a project's own check, in the shape that ActionD's clients read.
type Plugin struct {
	Name       string   `json:"name"`
	Triggers   []string `json:"triggers"`
	Languages  []string `json:"languages,omitempty"`
	Filter     string   `json:"filter,omitempty"` // of refs
	RepoFilter string   `json:"repoFilter,omitempty"`
	Enabled    bool     `json:"enabled"`
	Type       string   `json:"type"`     // "go" for what is part of actiond, else "exec"
	IsCustom   bool     `json:"isCustom"` // config.json defines it

	Description string   `json:"description,omitempty"`
	Version     string   `json:"version,omitempty"`
	Kind        string   `json:"kind"`
	Profiles    []string `json:"profiles"`
	Source      string   `json:"source"`            // SourceBuiltin, or the file that defines it
	Applies     *bool    `json:"applies,omitempty"` // to the project, when one was given
	Note        string   `json:"note,omitempty"`
}

// SourceBuiltin is the source of what comes with actiond.
const SourceBuiltin = "built-in"

// PluginDetail is a plugin with the keys of its entry in config.json.
type PluginDetail struct {
	Plugin
	Command    string   `json:"command,omitempty"`
	Args       []string `json:"args,omitempty"`
	Timeout    string   `json:"timeout,omitempty"`
	WorkingDir string   `json:"workingDir,omitempty"`
	RefFilter  string   `json:"refFilter,omitempty"`
}

// Toggle switches a plugin on or off.
type Toggle struct {
	Enabled *bool  `json:"enabled"`
	Dir     string `json:"dir,omitempty"`  // a folder of the one project that it is for; empty means all
	Name    string `json:"name,omitempty"` // replaces the one in the path, which cannot hold the "/" of a sub-project's check
}

// PluginChange confirms a change to a plugin.
type PluginChange struct {
	Status  string `json:"status"`
	Name    string `json:"name"`
	Enabled *bool  `json:"enabled,omitempty"`
	Project string `json:"project,omitempty"`
}

// Reload is the result of searching the plugin folders again.
type Reload struct {
	Status     string   `json:"status"`
	Message    string   `json:"message"`
	Count      int      `json:"count"`
	PluginList []string `json:"pluginList"`
}

// Profile is the stored default profile.
type Profile struct {
	Status      string `json:"status,omitempty"`
	Profile     string `json:"profile"`
	Description string `json:"description,omitempty"`
}

// Approved confirms an approval.
type Approved struct {
	Status  string `json:"status"`
	Message string `json:"message"`
	JobID   string `json:"job_id"`
	RunID   string `json:"run_id"`
}

// JobResult is what an ended job reported.
type JobResult struct {
	Status     string            `json:"status"` // success, failed, skipped, error or cancelled
	Summary    string            `json:"summary"`
	Decision   string            `json:"decision,omitempty"`
	FailedStep string            `json:"failed_step,omitempty"`
	Hints      []string          `json:"hints,omitempty"`
	Artifacts  []string          `json:"artifacts,omitempty"`
	Signals    map[string]any    `json:"signals,omitempty"`
	Details    map[string]string `json:"details,omitempty"`
	Metrics    struct {
		DurationMS int64 `json:"duration_ms"`
	} `json:"metrics"`
	ApprovedBy string    `json:"approved_by,omitempty"`
	ApprovedAt time.Time `json:"approved_at,omitzero"`
}

// Recommendations says which plugins suit a project.
type Recommendations struct {
	Project struct {
		Languages   []string `json:"detected_languages"`
		Frameworks  []string `json:"detected_frameworks"`
		Type        string   `json:"project_type"`
		Features    []string `json:"features"`
		ConfigFiles []string `json:"config_files_scanned"`
	} `json:"project_analysis"`
	Summary struct {
		Total       int `json:"total_plugins"`
		Recommended int `json:"recommended_plugins"`
		Enabled     int `json:"currently_enabled"`
		Suggestions struct {
			Enable  []string `json:"enable"`
			Disable []string `json:"disable"`
		} `json:"suggestions"`
	} `json:"summary"`
	Recommendations []Recommendation `json:"recommendations"`
	Workflow        string           `json:"workflow_suggestion"`
}

// Recommendation is the advice on one plugin.
type Recommendation struct {
	Name       string  `json:"name"`
	Category   string  `json:"category"`
	Reason     string  `json:"reason"`
	Priority   string  `json:"priority"` // high, medium or low
	Enabled    bool    `json:"enabled"`
	ShouldUse  bool    `json:"should_use"`
	Confidence float64 `json:"confidence"` // 1 where the project's files decide, 0.5 where only a manifest says so
}

// PluginEntry is an entry for config.json.
type PluginEntry struct {
	config.Plugin
	Name string `json:"name,omitempty"`
}
