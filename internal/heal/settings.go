package heal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/heal/chain"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

const (
	maxAttempts     = 20
	maxDelayMinutes = 30 * 24 * 60
	maxSeconds      = maxDelayMinutes * 60
	minSeconds      = 0.05
)

// settings is config.json's "healing" under the environment and the stored overrides.
type settings struct{ config.Healing }

// A variable sets one of the settings from text, and checks it whatever its source.
type variable struct {
	name, key string
	parse     func(text string) error
	valid     func() bool
	want      string
}

func (s *settings) variables() []variable {
	text := func(name, key string, field *string) variable {
		return variable{name, key, func(text string) error { *field = text; return nil }, func() bool { return true }, ""}
	}
	whole := func(name, key string, field *int, most int) variable {
		return variable{name, key, func(text string) (err error) { *field, err = strconv.Atoi(text); return err },
			func() bool { return *field >= 0 && *field <= most }, fmt.Sprint("a whole number from 0 to ", most)}
	}
	seconds := func(name, key string, field *float64) variable {
		return variable{name, key, func(text string) (err error) { *field, err = strconv.ParseFloat(text, 64); return err },
			func() bool { return *field >= minSeconds && *field <= maxSeconds }, fmt.Sprintf("a number of seconds from %v to %d", minSeconds, maxSeconds)}
	}
	marker := text("SELF_HEAL_MARKER", "marker", &s.Marker)
	marker.valid, marker.want = func() bool { return strings.TrimSpace(s.Marker) != "" }, `a line such as "# self-heal: true"`
	return []variable{
		onOrOff(home.HealingVariable, "auto", &s.Auto),
		onOrOff("PUSH_AGENT_FIXES", "pushAgentFixes", &s.PushAgentFixes),
		{"RETRY_DELAYS_MIN", "retryDelaysMin", s.parseDelays, s.validDelays, fmt.Sprintf("1 to %d numbers of minutes, such as 15,30,60, none over 30 days", maxAttempts)},
		marker,
		whole("MAX_AGENT_RUNS_PER_DAY", "maxAgentRunsPerDay", &s.MaxAgentRunsPerDay, 100_000),
		seconds("FIX_TIMEOUT_S", "fixTimeoutS", &s.FixTimeoutS),
		seconds("CI_TIMEOUT_S", "ciTimeoutS", &s.CITimeoutS),
		seconds("SCHEDULER_TICK_S", "schedulerTickS", &s.SchedulerTickS),
		text("GH_API_BASE", "apiBase", &s.APIBase),
		text("WEBHOOK_SECRET", "webhookSecret", &s.WebhookSecret),
		text("WEBHOOK_HOST", "webhookHost", &s.WebhookHost),
		whole("WEBHOOK_PORT", "webhookPort", &s.WebhookPort, 65535),
	}
}

// Variables returns, for the manual, each variable that overrides a key of "healing", with that key.
func Variables() (pairs [][2]string) {
	for _, v := range new(settings).variables() {
		pairs = append(pairs, [2]string{v.name, v.key})
	}
	return pairs
}

func onOrOff(name, key string, field *bool) variable {
	parse := func(text string) error {
		i := slices.Index([]string{"true", "false", "1", "0", "yes", "no", "on", "off"}, strings.ToLower(text))
		if i < 0 {
			return strconv.ErrSyntax
		}
		*field = i%2 == 0
		return nil
	}
	return variable{name, key, parse, func() bool { return true }, "true or false"}
}

func (s *settings) parseDelays(text string) error {
	s.RetryDelaysMin = nil
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", []", r) }) {
		minutes, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return err
		}
		s.RetryDelaysMin = append(s.RetryDelaysMin, minutes)
	}
	return nil
}

func (s *settings) validDelays() bool {
	return len(s.RetryDelaysMin) > 0 && len(s.RetryDelaysMin) <= maxAttempts &&
		!slices.ContainsFunc(s.RetryDelaysMin, func(minutes float64) bool { return !(minutes >= 0 && minutes <= maxDelayMinutes) }) //nolint:staticcheck // so written for NaN
}

// with returns the settings under the variables that are set.
func (s settings) with(env environ.Env) (settings, error) {
	var errs []error
	for _, v := range s.variables() {
		switch text := strings.TrimSpace(env[v.name]); {
		case text != "" && (v.parse(text) != nil || !v.valid()):
			errs = append(errs, fault.New(fault.Usage, "%s must be %s, not %.40q", v.name, v.want, text))
		case !v.valid():
			errs = append(errs, fault.New(fault.Usage, "config.json: healing.%s must be %s", v.key, v.want))
		}
	}
	return s, errors.Join(errs...)
}

// overrideKeys are the variables, in lower case, that can be set while the service runs.
func overrideKeys() []string { return []string{"gh_oc_auto", "retry_delays_min"} }

func (s settings) overridden(overrides map[string]string) (settings, error) {
	env := environ.Env{}
	for key, value := range overrides {
		env[strings.ToUpper(key)] = value
	}
	return s.with(env)
}

// readSettings leaves the environment out while no repository is configured, as its names are common ones.
func readSettings(file config.Healing, env environ.Env) (settings, error) {
	s := settings{file}
	// gh reads GH_REPO too, so alone it is no wish to be healed.
	if repo := strings.TrimSpace(env["GH_REPO"]); env[home.HealingVariable] != "" && repo != "" {
		s.Repos = append(slices.Clone(s.Repos), repo)
	}
	if len(s.Repos) == 0 {
		return settings{config.Defaults().Healing}, nil
	}
	return s.with(env)
}

// halfConfigured says why an environment that looks meant for healing heals nothing.
func halfConfigured(env environ.Env) string {
	switch {
	case env[home.HealingVariable] != "":
		return home.HealingVariable + " is set, but no repository: set GH_REPO, or healing.repos in config.json"
	case env["GH_REPO"] != "" && cmp.Or(env["WEBHOOK_SECRET"], env["RETRY_DELAYS_MIN"]) != "":
		return "GH_REPO is healed only when " + home.HealingVariable + " is set too, to true or false"
	}
	return ""
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func (s settings) policy() chain.Policy {
	policy := chain.Policy{Auto: s.Auto, Patience: duration(s.CITimeoutS)}
	policy.Grace = min(time.Minute, policy.Patience/4)
	for _, minutes := range s.RetryDelaysMin {
		policy.Delays = append(policy.Delays, duration(minutes*60))
	}
	return policy
}
