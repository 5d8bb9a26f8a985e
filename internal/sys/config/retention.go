package config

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

func defaultRetention() Retention {
	return Retention{Days: 30, OutputMB: 5 << 10, WorkspaceDays: 14, WorkspaceMB: 20 << 10, ChainDays: 90, MirrorDays: 30}
}

func (r Retention) negative() bool {
	return min(int64(r.Days), r.OutputMB, int64(r.WorkspaceDays), r.WorkspaceMB, int64(r.ChainDays), int64(r.MirrorDays)) < 0
}
