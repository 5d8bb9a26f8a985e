package config

// Agent is the "agent" object of config.json. The zero value is OpenCode.
type Agent struct {
	// Name is the agent to run: `opencode`, `claude`, `codex` or `gemini`. Default: `opencode`.
	Name string `json:"name,omitempty"`
	// Command is a script for `sh -c` that runs in place of a named agent.
	Command string `json:"command,omitempty"`
	// Model is the model that the agent uses.
	Model string `json:"model,omitempty"`
	// PassEnv names further variables to pass to the agent. GitHub credentials are never passed.
	PassEnv []string `json:"passEnv,omitempty"`
	// AllowUnconfined lets an agent run on a system that has no sandbox.
	AllowUnconfined bool `json:"allowUnconfined,omitempty"`
	// Readable names further files and folders in the home folder that a fix may read.
	Readable []string `json:"readable,omitempty"`
	// SecondOpinion has a fresh run of the agent look for flaws in a patch. That takes one of the rounds. Default:
	// `true`.
	SecondOpinion *bool `json:"secondOpinion,omitempty"`
}

// Healing says which GitHub repositories the service heals, and how. It is read
// when the service starts, and each field has a variable that beats it.
type Healing struct {
	// Repos are the repositories to heal, each as `[HOST/]OWNER/NAME`. Without any, nothing is healed.
	Repos []string `json:"repos"`
	// Auto allows automatic fixes. Without it, a failure in the code gets an issue.
	Auto bool `json:"auto"`
	// PushAgentFixes pushes an agent's proved patch to the failing branch without review, like a mechanical fix.
	PushAgentFixes bool `json:"pushAgentFixes"`
	// Marker is the line by which a workflow opts in.
	Marker string `json:"marker"`
	// RetryDelaysMin are the minutes to wait before each attempt. Their number, at most 20, is the number of attempts.
	RetryDelaysMin []float64 `json:"retryDelaysMin"`
	// MaxAgentRunsPerDay limits the agent runs of all chains together, over any 24 hours.
	MaxAgentRunsPerDay int `json:"maxAgentRunsPerDay"`
	// FixTimeoutS is the time limit for one run of the agent, in seconds.
	FixTimeoutS float64 `json:"fixTimeoutS"`
	// CITimeoutS is how many seconds CI may take to judge a commit.
	CITimeoutS float64 `json:"ciTimeoutS"`
	// SchedulerTickS is the time between polls, in seconds. A poll that finds nothing new costs no quota.
	SchedulerTickS float64 `json:"schedulerTickS"`
	// APIBase is the API URL of a GitHub Enterprise Server.
	APIBase string `json:"apiBase"`
	// WebhookSecret is the secret that GitHub signs webhook deliveries with. Setting it opens the listener.
	WebhookSecret string `json:"webhookSecret"`
	// WebhookHost is the address that the webhook listens on.
	WebhookHost string `json:"webhookHost"`
	// WebhookPort is the port that the webhook listens on.
	WebhookPort int `json:"webhookPort"`
}

// Retention says how long, and up to what size, the daemon keeps what it made.
// Zero switches a limit off.
type Retention struct {
	// Days is the age in days at which a run is deleted, with its logs, artifacts and snapshot.
	Days int `json:"days"`
	// OutputMB limits the size of all logs and artifacts. Above it, the oldest runs are deleted early.
	OutputMB int64 `json:"outputMB"`
	// WorkspaceDays is how many days an unused workspace is kept. Losing it costs one cold run.
	WorkspaceDays int `json:"workspaceDays"`
	// WorkspaceMB limits the size of all workspaces. Above it, those idle the longest are deleted early.
	WorkspaceMB int64 `json:"workspaceMB"`
	// ChainDays is how many days a chain is kept after its end, with its diagnosis and attempts.
	ChainDays int `json:"chainDays"`
	// MirrorDays is how many days a mirror is kept after a chain last used it. Losing it costs one full fetch.
	MirrorDays int `json:"mirrorDays"`
}

// Entry is an entry of "plugins". Its keys override those of a built-in or an
// installed plugin; with a command or with Run it defines a plugin.
type Entry struct {
	Plugin
	// Run defines a shell check. The command runs in the tree under test, and its exit code is the verdict.
	Run string `json:"run,omitempty"`
	// Project limits the entry to the repository in this folder.
	Project string `json:"project,omitempty"`
}

// Plugin has the keys that an entry shares with a manifest.
type Plugin struct {
	// Enabled switches the check on or off.
	Enabled *bool `json:"enabled,omitempty"`
	// Type has no effect. It is accepted for compatibility with ActionD.
	Type string `json:"type,omitempty"`
	// Command defines a plugin. It is a program on `PATH` or a path, not a shell line.
	Command string `json:"command,omitempty"`
	// Args are the first arguments of the command. They do not apply to a built-in.
	Args []string `json:"args,omitempty"`
	// Triggers are the events that start it: `git.push`, `git.tag`. A plugin defined here runs on pushes by default.
	Triggers []string `json:"triggers,omitempty"`
	// Languages limits it to projects in these languages, as in a manifest.
	Languages []string `json:"languages,omitempty"`
	// Timeout is its time limit, such as `90s`.
	Timeout string `json:"timeout,omitempty"`
	// WorkingDir is the folder that the command runs in. It does not apply to a built-in.
	WorkingDir string `json:"workingDir,omitempty"`
	// RefFilter limits it to the refs that match this glob, such as `refs/tags/v*`.
	RefFilter string `json:"refFilter,omitempty"`
	// RepoFilter limits it to the repositories whose name matches this glob, in any folder.
	RepoFilter string `json:"repoFilter,omitempty"`
	// Env are further variables to set.
	Env map[string]string `json:"env,omitempty"`
}

// Project is the settings of one repository.
type Project struct {
	// Plugins switches checks on or off for this repository, by name.
	Plugins map[string]Switch `json:"plugins"`
}

// Switch turns a check on or off for one repository.
type Switch struct {
	// Enabled overrides the machine's switch. A check that `.actiond.yml` disables stays off.
	Enabled *bool `json:"enabled"`
}
