// Package modelfake is a scripted language model on loopback, with which tests
// drive the real coding agents. It speaks the streamed protocol of each of them.
package modelfake

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The tokens that the model reports for each answer.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Step is one call of a tool, or the end of a turn.
type Step struct {
	stops                  bool
	command                string
	file, old, replacement string
}

// Edit replaces text in a file. Only OpenCode is given this step.
func Edit(file, old, replacement string) Step {
	return Step{file: file, old: old, replacement: replacement}
}

// Shell runs a command.
func Shell(command string) Step { return Step{command: command} }

// Stop ends the turn. The next step comes if the agent is sent back.
func Stop() Step { return Step{stops: true} }

// Model plays its steps in every conversation, and then says that it is done.
type Model struct {
	URL   string
	steps []Step

	mu       sync.Mutex
	requests []string
	headers  strings.Builder
}

// New starts a model that lives as long as the test.
func New(tb testing.TB, steps ...Step) *Model {
	m := &Model{steps: steps}
	server := httptest.NewServer(http.HandlerFunc(m.answer))
	tb.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Env returns the variables that make OpenCode use this model and no network.
func (m *Model) Env() []string {
	env := []string{"OPENCODE_MODEL=fake/m", fmt.Sprintf(`OPENCODE_CONFIG_CONTENT={"enabled_providers": ["fake"], `+
		`"provider": {"fake": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": "none"}, `+
		`"models": {"m": {}}}}}`, m.URL+"/v1")}
	for _, name := range []string{"MODELS_FETCH", "DEFAULT_PLUGINS"} {
		env = append(env, "OPENCODE_DISABLE_"+name+"=1")
	}
	return env
}

// Requests returns the body of each request for an answer so far.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Headers returns the headers of all requests so far, of whatever kind.
func (m *Model) Headers() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.headers.String()
}

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	spoken, known := protocolAt(r.URL.Path)
	m.mu.Lock()
	_ = r.Header.Write(&m.headers) // a Builder cannot fail
	if known {
		m.requests = append(m.requests, string(body))
	}
	m.mu.Unlock()
	if err != nil || !known {
		http.NotFound(w, r)
		return
	}
	var step *Step
	done := strings.Count(string(body), spoken.result) + strings.Count(string(body), LastWords)
	if done < len(m.steps) && !m.steps[done].stops {
		step = &m.steps[done]
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range spoken.events(step, fmt.Sprint("call", done)) {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
	fmt.Fprint(w, spoken.trailer)
}

func encode(value object) string {
	encoded, _ := json.Marshal(value) // it is made of strings and numbers
	return string(encoded)
}
