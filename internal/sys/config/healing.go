package config

// Healing says which GitHub repositories the service heals, and how. It is read
// when the service starts, and each field has a variable that beats it.
type Healing struct {
	// Repos are written as [HOST/]OWNER/NAME. Without any, nothing is healed.
	Repos []string `json:"repos"`
	// Auto lets an agent run. Without it, a failure in the code gets an issue.
	Auto bool `json:"auto"`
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

func defaultHealing() Healing {
	return Healing{
		Auto: true, Marker: "# self-heal: true", RetryDelaysMin: []float64{15, 30, 60}, MaxAgentRunsPerDay: 30,
		FixTimeoutS: 1800, CITimeoutS: 7200, SchedulerTickS: 60, WebhookHost: "0.0.0.0", WebhookPort: 18080,
	}
}
