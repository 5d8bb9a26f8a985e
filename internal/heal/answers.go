package heal

// Answer answers a command about chains. A refusal is a result too.
type Answer struct {
	OK       bool   `json:"ok"`
	Reason   string `json:"reason,omitempty"`  // not_found, no_github_client, invalid_key, invalid_value, or a sentence
	Message  string `json:"message,omitempty"` // explains a reason that is a code
	IssueURL string `json:"issue_url,omitempty"`
}

// Setting overrides gh_oc_auto or retry_delays_min. An empty value drops the override.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Health says whether healing works, and with which settings.
type Health struct {
	OK          bool           `json:"ok"`
	DB          bool           `json:"db"`
	Tick        float64        `json:"tick"` // seconds between polls
	LatestEvent *string        `json:"latest_event"`
	Chains      map[string]int `json:"chains"` // by state

	Repos          []string          `json:"repos"` // empty while nothing is healed
	WebhookURL     string            `json:"webhook_url,omitempty"`
	Marker         string            `json:"marker"` // the line by which a workflow opts in
	Auto           bool              `json:"gh_oc_auto"`
	RetryDelaysMin []float64         `json:"retry_delays_min"`
	Overrides      map[string]string `json:"overrides"`
	AgentRunsLeft  int               `json:"agent_runs_left"` // under the daily cap
	Problems       []string          `json:"problems"`
}
