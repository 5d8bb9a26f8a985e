// Package agenthook speaks the hook protocols of coding agents, and knows in which repositories their user wants them.
package agenthook

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"actiond/internal/fix/turn"
)

// MaxMessage is the size of the largest message that is read. One holds all that a tool was given and has answered.
const MaxMessage = 64 << 20

// Moment is a point in a turn at which a hook runs.
type Moment int

// The moments. An event that is none of them is Other.
const (
	Other Moment = iota
	Prompt
	Tool
	Stop
)

// Moments lists those that have a hook.
func Moments() []Moment { return []Moment{Prompt, Tool, Stop} }

// Timeout is how long a client is asked to wait for the hook.
func (m Moment) Timeout() time.Duration {
	if m == Stop {
		return 10 * time.Minute
	}
	return 30 * time.Second
}

// EventName is what a client calls a moment.
func EventName(client string, moment Moment) string {
	names := map[string]string{
		"gemini": "BeforeAgent AfterTool AfterAgent", "cursor": "beforeSubmitPrompt postToolUse stop",
		"opencode": "chat.message tool.execute.after session.idle",
	}[client]
	return strings.Fields(cmp.Or(names, "UserPromptSubmit PostToolUse Stop"))[moment-Prompt]
}

// Message is what any client tells a hook.
type Message struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Tool    string `json:"tool_name"`

	CursorVersion string   `json:"cursor_version"`
	Conversation  string   `json:"conversation_id"`
	Roots         []string `json:"workspace_roots"`
	Status        string   `json:"status"`
	Followups     int      `json:"loop_count"`

	Client string `json:"-"`
}

// Read returns the first message of the input, without waiting for its end.
func Read(client string, input io.Reader) (m Message, err error) {
	limited := &io.LimitedReader{R: input, N: MaxMessage}
	buffered := bufio.NewReader(limited)
	if mark, _, _ := buffered.ReadRune(); mark != '\uFEFF' { // which Cursor has been seen to send
		_ = buffered.UnreadRune() // there may be none
	}
	err = json.NewDecoder(buffered).Decode(&m)
	switch {
	case err != nil && limited.N == 0:
		err = fmt.Errorf("it has more than %d MB", MaxMessage>>20)
	case err == nil && m.Event == "":
		err = errors.New("it names no event")
	}
	if m.Client = client; err != nil {
		return Message{Client: client}, fmt.Errorf("the hook's message cannot be read: %w", err)
	}
	return m, nil
}

// Moment returns Other for a message that calls for nothing.
func (m Message) Moment() Moment {
	const reading = "read grep glob ls list webfetch websearch todowrite toolsearch read_file read_many_files " +
		"list_directory grep_search web_fetch google_web_search update_plan view_image"
	at := slices.IndexFunc(Moments(), func(moment Moment) bool { return EventName(m.Client, moment) == m.Event })
	switch {
	case at < 0, m.Client != "cursor" && m.CursorVersion != "": // Cursor runs Claude Code's hooks too
		return Other
	case Moments()[at] == Tool && slices.Contains(strings.Fields(reading), strings.ToLower(m.Tool)):
		return Other
	case m.Client == "cursor" && Moments()[at] == Stop && m.Status != "completed":
		return Other
	}
	return Moments()[at]
}

// Dirs returns the folders in which the agent works.
func (m Message) Dirs() []string {
	if m.Client == "cursor" {
		return m.Roots
	}
	return []string{m.Dir}
}

// SessionKey tells the conversation from all others.
func (m Message) SessionKey() string { return m.Client + " " + cmp.Or(m.Conversation, m.Session) }

// Answer puts a reply into the client's form, or returns nil if there is nothing to say.
// Codex drops a reply that has any key which it does not know.
func (m Message) Answer(reply turn.Reply) any {
	switch {
	case m.Client == "cursor":
		return m.answerCursor(reply)
	case reply == turn.Reply{}:
		return nil
	case m.Client == "opencode":
		return reply
	case reply.ToAgent == "":
		return map[string]string{"systemMessage": reply.ToUser}
	case m.Moment() == Stop:
		return map[string]string{"decision": "block", "reason": reply.ToAgent}
	}
	return map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": m.Event, "additionalContext": reply.ToAgent}}
}

func (m Message) answerCursor(reply turn.Reply) any {
	switch {
	case m.Moment() == Prompt:
		return map[string]bool{"continue": true}
	case m.Moment() == Tool && reply.ToAgent != "":
		return map[string]string{"additional_context": reply.ToAgent}
	case m.Moment() == Stop && reply != turn.Reply{}:
		return map[string]string{"followup_message": AsHeard(m.Client, reply).ToAgent}
	}
	return struct{}{}
}

// AsHeard returns a reply as a client's agent and user get it. A stop hook of Cursor reaches only the agent.
func AsHeard(client string, reply turn.Reply) turn.Reply {
	if client == "cursor" && reply.ToAgent == "" && reply.ToUser != "" {
		return turn.Reply{ToAgent: "Change nothing more, and tell the user this: " + reply.ToUser}
	}
	return reply
}

// Failure is the reply when nothing could be checked. Only at a stop does the user need to hear of it.
func (m Message) Failure(cause error) turn.Reply {
	if m.Event != "" && m.Moment() != Stop || m.Followups > 0 { // in Cursor, each would be followed by another
		return turn.Reply{}
	}
	return turn.Reply{ToUser: "actiond: the agent's work is NOT verified: " + cause.Error()}
}
