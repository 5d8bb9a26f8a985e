// Package modelfake is a scripted language model on loopback, with which tests
// drive the real OpenCode. It speaks the streamed form of OpenAI's chat completions.
package modelfake

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// The tokens that the model reports for each answer.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Step is one call of one of OpenCode's tools.
type Step struct {
	tool      string
	arguments map[string]string
}

// Edit replaces text in a file.
func Edit(file, old, replacement string) Step {
	return Step{"edit", map[string]string{"filePath": file, "oldString": old, "newString": replacement}}
}

// Shell runs a command.
func Shell(command string) Step {
	return Step{"bash", map[string]string{"command": command, "description": "scripted"}}
}

// Model plays its steps in every conversation, and then says that it is done.
type Model struct {
	url   string
	steps []Step

	mu       sync.Mutex
	requests []string
}

// New starts a model that lives as long as the test.
func New(tb testing.TB, steps ...Step) *Model {
	m := &Model{steps: steps}
	server := httptest.NewServer(http.HandlerFunc(m.answer))
	tb.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// Env returns the variables that make OpenCode use this model and no network.
func (m *Model) Env() []string {
	env := []string{"OPENCODE_MODEL=fake/m", fmt.Sprintf(`OPENCODE_CONFIG_CONTENT={"lsp": false, "formatter": false, "enabled_providers": ["fake"], `+
		`"provider": {"fake": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": "none"}, "models": {"m": {}}}}}`, m.url+"/v1")}
	for _, name := range []string{"DISABLE_MODELS_FETCH", "DISABLE_DEFAULT_PLUGINS", "DISABLE_CLAUDE_CODE", "DISABLE_EXTERNAL_SKILLS", "PURE"} {
		env = append(env, "OPENCODE_"+name+"=1")
	}
	return env
}

// Requests returns the body of each request so far.
func (m *Model) Requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	type object = map[string]any
	var request struct{ Messages []struct{ Role string } }
	body, err := io.ReadAll(r.Body)
	if err != nil || r.URL.Path != "/v1/chat/completions" || json.Unmarshal(body, &request) != nil {
		http.Error(w, "not a chat completion", http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	m.requests = append(m.requests, string(body))
	m.mu.Unlock()
	done := 0
	for _, message := range request.Messages {
		if message.Role == "tool" {
			done++
		}
	}
	delta, finish := object{"role": "assistant", "content": "Done."}, "stop"
	if done < len(m.steps) {
		arguments, _ := json.Marshal(m.steps[done].arguments) // strings always encode
		call := object{"index": 0, "id": fmt.Sprint("call", done), "type": "function", "function": object{"name": m.steps[done].tool, "arguments": string(arguments)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, chunk := range []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}, "usage": object{"prompt_tokens": InputTokens, "completion_tokens": OutputTokens}},
	} {
		encoded, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", encoded)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
