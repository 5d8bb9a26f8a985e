package agenthook

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"actiond/internal/fix/turn"
)

func TestEachClientIsAnsweredInItsOwnForm(t *testing.T) {
	toAgent, toUser := turn.Reply{ToAgent: "a"}, turn.Reply{ToUser: "u"}
	const cursor = "\uFEFF" + `{"cursor_version": "3", "status": "completed", "hook_event_name": `
	for _, c := range []struct {
		client, message string
		reply           turn.Reply
		want            string
	}{
		{"codex", `{"hook_event_name": "Stop"}`, toAgent, `{"decision":"block","reason":"a"}`},
		{"gemini", `{"hook_event_name": "AfterAgent"}`, toUser, `{"systemMessage":"u"}`},
		{"claude", `{"hook_event_name": "Stop"}`, turn.Reply{}, `null`},
		{"claude", `{"hook_event_name": "PostToolUse"}`, toAgent, `{"hookSpecificOutput":{"additionalContext":"a","hookEventName":"PostToolUse"}}`},
		{"opencode", `{"hook_event_name": "session.idle"}`, toAgent, `{"to_agent":"a"}`},
		{"cursor", cursor + `"stop"}`, toAgent, `{"followup_message":"a"}`},
		{"cursor", cursor + `"postToolUse"}`, toAgent, `{"additional_context":"a"}`},
		{"cursor", cursor + `"beforeSubmitPrompt"}`, turn.Reply{}, `{"continue":true}`},
	} {
		message, err := Read(c.client, strings.NewReader(c.message))
		if got, _ := json.Marshal(message.Answer(c.reply)); err != nil || string(got) != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestSomeMessagesCallForNothing(t *testing.T) {
	for _, c := range [][2]string{
		{"claude", `{"hook_event_name": "SubagentStop"}`},
		{"claude", `{"hook_event_name": "PostToolUse", "tool_name": "Read"}`},
		{"claude", `{"hook_event_name": "Stop", "cursor_version": "3"}`},
		{"cursor", `{"hook_event_name": "stop", "status": "aborted"}`},
	} {
		if message, err := Read(c[0], strings.NewReader(c[1])); err != nil || message.Moment() != Other {
			t.Errorf("%s: got %v, %v", c, message.Moment(), err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnEndlessMessageIsRefused(t *testing.T) {
	_, err := Read("claude", io.MultiReader(strings.NewReader(`{"tool_response": "`), endless{}))
	if err == nil || !strings.Contains(err.Error(), "more than 64 MB") {
		t.Error(err)
	}
}

func FuzzAFailureNeverSendsAnAgentBack(f *testing.F) {
	f.Add(`{"hook_event_name": "Stop", "cwd": "/"}`)
	f.Add(`{"hook_event_name": "stop", "status": "completed", "loop_count": 1}`)
	f.Add(`[`)
	f.Fuzz(func(t *testing.T, input string) {
		for _, client := range []string{"claude", "cursor"} {
			message, _ := Read(client, strings.NewReader(input))
			answer, err := json.Marshal(message.Answer(message.Failure(errors.New("no daemon"))))
			isLoop := message.Followups > 0 && strings.Contains(string(answer), "followup_message")
			if err != nil || strings.Contains(string(answer), "decision") || isLoop {
				t.Errorf("%s: got %s, %v", client, answer, err)
			}
		}
	})
}
