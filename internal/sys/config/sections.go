package config

// Agent is the "agent" object of config.json. The zero value is OpenCode.
type Agent struct {
	Name    string `json:"name,omitempty"`    // opencode, claude, codex or gemini
	Command string `json:"command,omitempty"` // for sh -c, in place of a named agent
	Model   string `json:"model,omitempty"`
	// PassEnv names further variables for the agent. GitHub credentials are never passed.
	PassEnv []string `json:"passEnv,omitempty"`
	// AllowUnconfined lets an agent run on a system that has no sandbox.
	AllowUnconfined bool `json:"allowUnconfined,omitempty"`
	// Readable names further files and folders in the home folder that a fix may read.
	Readable []string `json:"readable,omitempty"`
	// SecondOpinion, unless false, has a fresh run of the agent try to expose a patch. That takes one of the rounds.
	SecondOpinion *bool `json:"secondOpinion,omitempty"`
}

// Healing says which GitHub repositories the service heals, and how. It is read
// when the service starts, and each field has a variable that beats it.
type Healing struct {
	// Repos are written as [HOST/]OWNER/NAME. Without any, nothing is healed.
	Repos []string `json:"repos"`
	// Auto lets an agent run. Without it, a failure in the code gets an issue.
	Auto bool `json:"auto"`
	// PushAgentFixes lets an agent's proved patch go to the failing branch unreviewed, as a mechanical one does.
	PushAgentFixes bool `json:"pushAgentFixes"`
	// Marker is the line by which a workflow opts in.
	Marker string `json:"marker"`
	// RetryDelaysMin has the wait before each attempt, so its length is the budget.
	RetryDelaysMin []float64 `json:"retryDelaysMin"`
	// MaxAgentRunsPerDay bounds the cost of all chains together, over any 24 hours.
	MaxAgentRunsPerDay int `json:"maxAgentRunsPerDay"`
	// FixTimeoutS is for one run of the agent.
	FixTimeoutS float64 `json:"fixTimeoutS"`
	// CITimeoutS is how long CI may take to judge a commit.
	CITimeoutS float64 `json:"ciTimeoutS"`
	// SchedulerTickS is the time between polls. One that finds nothing new costs no quota.
	SchedulerTickS float64 `json:"schedulerTickS"`
	// APIBase is that of a GitHub Enterprise Server.
	APIBase string `json:"apiBase"`
	// WebhookSecret opens the webhook's listener.
	WebhookSecret string `json:"webhookSecret"`
	WebhookHost   string `json:"webhookHost"`
	WebhookPort   int    `json:"webhookPort"`
}

// Retention says how long, and up to what size, the daemon keeps what it made.
// Zero switches a limit off.
type Retention struct {
	// Days is the age at which a run goes, with its logs, artifacts and snapshot.
	Days int `json:"days"`
	// OutputMB bounds all logs and artifacts. Past it the oldest runs go early.
	OutputMB int64 `json:"outputMB"`
	// WorkspaceDays is how long an unused workspace stays. Losing it costs one cold run.
	WorkspaceDays int `json:"workspaceDays"`
	// WorkspaceMB bounds all workspaces. Past it the longest idle go early.
	WorkspaceMB int64 `json:"workspaceMB"`
	// ChainDays is how long a chain stays after its end, with its diagnosis and attempts.
	ChainDays int `json:"chainDays"`
	// MirrorDays is how long a mirror stays that no chain has used. Losing it costs one full fetch.
	MirrorDays int `json:"mirrorDays"`
}

// Entry is an entry of "plugins". Its keys override those of a built-in or an
// installed plugin; with a command or with Run it defines a plugin.
type Entry struct {
	Plugin
	// Run is a shell command that runs in the tree under test. Its exit code is the verdict.
	Run string `json:"run,omitempty"`
	// Project is the folder of the only repository that the plugin runs in.
	Project string `json:"project,omitempty"`
}

// Plugin has the keys that an entry shares with a manifest.
type Plugin struct {
	Enabled    *bool             `json:"enabled,omitempty"`
	Type       string            `json:"type,omitempty"`
	Command    string            `json:"command,omitempty"`
	Args       []string          `json:"args,omitempty"`
	Triggers   []string          `json:"triggers,omitempty"`
	Languages  []string          `json:"languages,omitempty"`
	Timeout    string            `json:"timeout,omitempty"`
	WorkingDir string            `json:"workingDir,omitempty"`
	RefFilter  string            `json:"refFilter,omitempty"`
	RepoFilter string            `json:"repoFilter,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
}

// Project is the settings of one repository.
type Project struct {
	Plugins map[string]struct {
		Enabled *bool `json:"enabled"`
	} `json:"plugins"`
}
