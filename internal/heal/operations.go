package heal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/heal/chain"
	"actiond/internal/store"
)

// firstPollPatience lets Health, just after the start, tell whether GitHub lets us in.
const firstPollPatience = 5 * time.Second

// Chains lists the chains by id; with a state, only those in it.
func (h *Healer) Chains(ctx context.Context, state chain.State) ([]chain.View, error) {
	var states []string
	for _, known := range chain.States() {
		states = append(states, string(known))
	}
	if state != "" && !slices.Contains(states, string(state)) {
		return nil, fault.New(fault.Usage, "%.40q is not a chain's state; %s", state, usertext.Suggest(string(state), states))
	}
	chains, err := h.outlines(ctx, store.ChainFilter{State: string(state)})
	views := make([]chain.View, len(chains))
	for i, c := range chains {
		views[i] = c.View(time.Now())
	}
	return views, err
}

// Chain returns a chain with its evidence.
func (h *Healer) Chain(ctx context.Context, id int64) (chain.Detail, error) {
	c, err := h.load(ctx, id)
	if err != nil {
		return chain.Detail{}, err
	}
	current, _ := h.settings(ctx) // Health reports broken settings, which hide no chain
	return c.Detail(current.policy(), time.Now()), nil
}

// Command applies chain.Pause, chain.Resume or chain.Retry.
func (h *Healer) Command(ctx context.Context, id int64, command chain.Event) (Answer, error) {
	h.changing.Lock() // until it has answered, so that the chain's own attempt is not counted against the cap
	defer h.changing.Unlock()
	c, err := h.applyLocked(ctx, id, command)
	if _, isRetry := command.(chain.Retry); isRetry && err == nil {
		return h.explainRetry(ctx, c), nil
	}
	return resultOf(err)
}

func resultOf(err error) (Answer, error) {
	if _, refused := errors.AsType[refusal](err); refused {
		return Answer{Reason: err.Error()}, nil
	}
	if fault.KindOf(err) == fault.NotFound {
		return Answer{Reason: "not_found", Message: err.Error()}, nil
	}
	return Answer{OK: err == nil}, err
}

// CreateIssue gives a chain its issue now. The chain goes on.
func (h *Healer) CreateIssue(ctx context.Context, id int64) (Answer, error) {
	c, err := h.load(ctx, id)
	if err != nil {
		return resultOf(err)
	}
	if c.IssueURL == "" {
		repo := h.setup.Load().repository(c.Repo)
		if repo == nil {
			return Answer{Reason: "no_github_client", Message: notHealed(c.Repo)}, nil
		}
		url, err := repo.report(ctx, c)
		if err != nil {
			return Answer{Reason: repo.setup.mask(err.Error())}, nil
		}
		if c, err = h.apply(ctx, id, chain.Reported{Turn: c.Turn, URL: url}); err != nil {
			return resultOf(err)
		}
	}
	return Answer{OK: true, IssueURL: c.IssueURL}, nil
}

func notHealed(repo string) string {
	return "no running service heals " + repo + ": configure it, and run `actiond start -d`"
}

// Override stores a setting that beats the environment and config.json. It holds from each chain's next decision.
func (h *Healer) Override(ctx context.Context, setting Setting) (Answer, error) {
	key, value := strings.ToLower(strings.TrimSpace(setting.Key)), strings.TrimSpace(setting.Value)
	if !slices.Contains(overrideKeys(), key) {
		return Answer{Reason: "invalid_key", Message: fmt.Sprintf("%.40q cannot be overridden; %s", key, usertext.Suggest(key, overrideKeys()))}, nil
	}
	if _, err := h.setup.Load().overridden(map[string]string{key: value}); err != nil {
		return Answer{Reason: "invalid_value", Message: err.Error()}, nil
	}
	return resultOf(h.store.Write(ctx, func(tx store.Tx) error { return tx.OverrideChainSetting(ctx, key, value) }))
}

// Health counts the chains, and lists what keeps healing from working.
func (h *Healer) Health(ctx context.Context) (Health, error) {
	s := h.setup.Load()
	current, settingsErr := h.settings(ctx)
	health := Health{
		Tick: s.SchedulerTickS, Repos: []string{}, Auto: current.Auto, RetryDelaysMin: append([]float64{}, current.RetryDelaysMin...),
		Problems: s.localProblems(current.Auto), WebhookURL: s.webhookURL, Marker: s.Marker,
	}
	starting, cancel := context.WithTimeout(ctx, firstPollPatience)
	defer cancel()
	for _, repo := range s.repos {
		select {
		case <-repo.polled:
		case <-starting.Done():
		}
		health.Repos = append(health.Repos, repo.name)
		if problem := repo.problem.Load(); problem != nil {
			health.Problems = append(health.Problems, *problem)
		}
	}
	err := errors.Join(settingsErr, h.count(ctx, s, &health))
	if err != nil {
		health.Problems = append(health.Problems, err.Error())
	}
	health.DB, health.OK = err == nil, len(health.Problems) == 0
	return health, nil
}

func (h *Healer) count(ctx context.Context, s *Setup, health *Health) error {
	var countErr, overridesErr, capErr error
	health.Chains, countErr = h.store.ChainCounts(ctx)
	health.Overrides, overridesErr = h.store.ChainOverrides(ctx)
	health.AgentRunsLeft, _, capErr = h.agentRunsLeft(ctx)
	latest, latestErr := h.store.LatestRunEvent(ctx)
	if !latest.IsZero() {
		health.LatestEvent = new(latest.Format(chain.TimeLayout))
	}
	active, activeErr := h.outlines(ctx, store.ChainFilter{Active: true})
	for _, c := range active {
		if problem := notHealed(c.Repo); s.repository(c.Repo) == nil && !c.Paused && !slices.Contains(health.Problems, problem) {
			health.Problems = append(health.Problems, problem)
		}
	}
	return cmp.Or(countErr, overridesErr, capErr, latestErr, activeErr)
}

// Answer answers a command about chains. A refusal is a result too.
type Answer struct {
	OK       bool   `json:"ok"`
	Reason   string `json:"reason,omitempty"`  // not_found, no_github_client, invalid_key, invalid_value, or a sentence
	Message  string `json:"message,omitempty"` // explains a reason that is a code, or what a retry has done
	IssueURL string `json:"issue_url,omitempty"`

	Superseded *chain.PullLink `json:"superseded,omitempty"` // by a retry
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
