package config

import "actiond/internal/core/fault"

// Defaults and minimums of the settings for GitHub Actions.
const (
	DefaultPollIntervalSeconds = 30
	MinPollIntervalSeconds     = 5
	DefaultWatchTimeoutMinutes = 60
	MinWatchTimeoutMinutes     = 1
	DefaultMaxLogLines         = 200
	MinMaxLogLines             = 20
	DefaultGHBin               = "gh"
)

func (c Config) checkGitHub(path string) error {
	for _, setting := range []struct {
		name           string
		value, minimum int
	}{
		{"pollIntervalSeconds", c.PollIntervalSeconds, MinPollIntervalSeconds},
		{"watchTimeoutMinutes", c.WatchTimeoutMinutes, MinWatchTimeoutMinutes},
		{"maxLogLines", c.MaxLogLines, MinMaxLogLines},
	} {
		if setting.value < setting.minimum {
			return fault.New(fault.Usage, "%s: %s must be at least %d", path, setting.name, setting.minimum)
		}
	}
	return nil
}
