package heal

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/fix/fixer"
	"actiond/internal/forge/github"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
)

// Setup is the healing that one service does. It does not change once it runs.
type Setup struct {
	settings
	// Listener is the webhook's, or nil if there is none.
	Listener net.Listener

	env        environ.Env
	configPath string
	webhookURL string
	repos      []*repository
	secrets    []string
	problem    string // why it heals nothing, although it seems meant to
}

// Prepare checks a service's settings and opens the webhook's port. It asks nothing of GitHub.
func (h *Healer) Prepare(env environ.Env) (*Setup, error) {
	s := &Setup{env: env, configPath: config.Path(h.home, env)}
	file, err := config.Load(s.configPath)
	if err != nil {
		s.settings, s.problem = settings{file.Healing}, "nothing is healed: "+err.Error()
		return s, nil
	}
	if s.settings, err = readSettings(file.Healing, env); err != nil {
		return nil, err
	}
	if len(s.Repos) == 0 {
		s.problem = halfConfigured(env)
		return s, nil
	}
	s.env = env.With(environ.Env{"GH_API_BASE": s.APIBase, "WEBHOOK_SECRET": s.WebhookSecret})
	s.secrets = redact.SecretValues(s.env)
	for _, text := range s.Repos {
		name, err := github.ParseRepo(text)
		if err != nil {
			return nil, err
		}
		if s.repository(name.String()) != nil {
			continue
		}
		repo, err := h.openRepository(s, name, file.GHBin)
		if err != nil {
			return nil, err
		}
		s.repos = append(s.repos, repo)
	}
	if s.WebhookSecret != "" {
		host := strings.Trim(s.WebhookHost, "[]")
		address := func(port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
		if s.Listener, err = net.Listen("tcp", address(s.WebhookPort)); err != nil {
			return nil, fault.New(fault.Usage, "the webhook cannot %v; correct WEBHOOK_HOST or WEBHOOK_PORT", err)
		}
		s.webhookURL = "http://" + address(s.Listener.Addr().(*net.TCPAddr).Port) + "/webhook/github"
	}
	return s, nil
}

// Close frees the port of a setup that will not be used.
func (s *Setup) Close() {
	if s.Listener != nil {
		s.Listener.Close()
	}
}

// Use makes the healer act on a setup. The function that it returns heals until its context ends.
func (h *Healer) Use(s *Setup) (run func(context.Context)) {
	h.setup.Store(s)
	return func(ctx context.Context) {
		var watchers sync.WaitGroup
		for _, repo := range s.repos {
			watchers.Go(func() { repo.watch(ctx) })
		}
		if current, err := h.settings(ctx); err == nil {
			for _, problem := range s.localProblems(current.Auto) {
				h.log.Warn("healing: " + problem)
			}
		}
		watchers.Wait()
	}
}

// repository finds a configured one. GitHub's names ignore case.
func (s *Setup) repository(name string) *repository {
	if i := slices.IndexFunc(s.repos, func(r *repository) bool { return strings.EqualFold(r.name, name) }); i >= 0 {
		return s.repos[i]
	}
	return nil
}

// agent reads the agent's settings afresh, and checks that it can run. If not, the project's own tools may still.
func (s *Setup) agent() (_ config.Agent, toolsCan bool, _ error) {
	file, err := config.Load(s.configPath)
	if err == nil {
		var ready fixer.Readiness
		ready, err = fixer.Preflight(file.Agent, s.env)
		toolsCan = ready.CanConfine(file.Agent)
	}
	if err != nil {
		err = fmt.Errorf("no agent can run: %w", err)
	}
	return file.Agent, toolsCan, err
}

func (s *Setup) localProblems(auto bool) []string {
	if s.problem != "" {
		return []string{s.problem}
	}
	if len(s.repos) > 0 && auto {
		if _, _, err := s.agent(); err != nil {
			return []string{err.Error()}
		}
	}
	return []string{}
}

// mask hides the service's own secrets, and whatever looks like one.
func (s *Setup) mask(text string) string { return redact.Mask(text, s.secrets) }
