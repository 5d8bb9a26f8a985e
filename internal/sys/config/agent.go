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
}
