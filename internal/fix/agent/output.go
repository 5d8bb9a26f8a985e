package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// maxEvent bounds the output that is kept in search of the end of a line or object.
const maxEvent = 4 << 20

const toolResult = `{"type":"user"`

// Usage is what an agent says that it spent. Zero means that it did not say.
type Usage struct {
	InputTokens  int     `json:"input_tokens,omitempty"` // cached ones included
	OutputTokens int     `json:"output_tokens,omitempty"`
	CostUSD      float64 `json:"cost_usd,omitempty"`
}

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.CostUSD += more.CostUSD
}

// Output reads the standard output of any of the agents. Nothing in it decides an outcome.
type Output struct {
	// Log, if not nil, gets all but what Claude Code's tools have printed: that may hold a key that only it knows.
	Log     io.Writer
	Usage   Usage
	Message string // its last words
	Error   string
	// Refusal is set once the model has refused the key twice. Claude Code would go on trying for minutes.
	Refusal   string
	OnRefusal func() // may be nil

	refusals int
	pending  []byte
}

// event has the fields of all four formats.
type event struct {
	Type string
	Part struct { // OpenCode
		Text   string
		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Result  string   // Claude Code
	Status  int      `json:"error_status"`
	IsError bool     `json:"is_error"`
	Cost    float64  `json:"total_cost_usd"`
	Usage   struct { // and Codex
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		CacheRead    int `json:"cache_read_input_tokens"`
		CacheCreated int `json:"cache_creation_input_tokens"`
	}
	Item     struct{ Type, Text string } // Codex
	Response string                      // Gemini
	Stats    struct {
		Models map[string]struct {
			Tokens struct{ Prompt, Tool, Candidates, Thoughts int }
		}
	}
	Error complaint
}

// complaint is an object, or for Claude Code a word.
type complaint struct {
	Code    any // for Gemini, the status that its model has answered with
	Message string
	Data    struct{ Message string }
}

func (c *complaint) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &c.Message) == nil {
		return nil
	}
	type fields complaint
	return json.Unmarshal(text, (*fields)(c))
}

func (o *Output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(o.pending) > maxEvent {
			o.pending = o.pending[:len(toolResult)]
		}
		if o.pending = append(o.pending, part...); o.Log != nil && !bytes.HasPrefix(o.pending, []byte(toolResult)) {
			if _, err := o.Log.Write(part); err != nil {
				return 0, err
			}
		}
		// Gemini prints one indented object; the others print one on each line.
		indented := bytes.HasPrefix(o.pending, []byte("{\n")) && !bytes.HasSuffix(o.pending, []byte("\n}\n"))
		if part[len(part)-1] == '\n' && !indented {
			o.Flush()
		}
	}
	return len(p), nil
}

// Flush reads what is left when the output has ended.
func (o *Output) Flush() {
	text := bytes.TrimSpace(o.pending)
	o.pending = o.pending[:0]
	var e event
	if !bytes.HasPrefix(text, []byte("{")) || json.Unmarshal(text, &e) != nil {
		o.Message = cmp.Or(string(text), o.Message)
		return
	}
	tokens := e.Part.Tokens
	o.Usage.Add(Usage{tokens.Input + tokens.Cache.Read + tokens.Cache.Write, tokens.Output + tokens.Reasoning, e.Part.Cost})
	o.Usage.Add(Usage{e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheCreated, e.Usage.Output, e.Cost})
	for _, model := range e.Stats.Models {
		o.Usage.Add(Usage{InputTokens: model.Tokens.Prompt + model.Tokens.Tool, OutputTokens: model.Tokens.Candidates + model.Tokens.Thoughts})
	}
	if e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden {
		// After the first it may have renewed its login.
		if o.refusals++; o.refusals == 2 && o.OnRefusal != nil {
			o.Refusal = fmt.Sprint(e.Status, " ", e.Error.Message)
			o.OnRefusal()
		}
	}
	if e.IsError {
		e.Error.Message = e.Result
	}
	if e.Item.Type == "agent_message" {
		e.Result = e.Item.Text
	}
	o.Message = cmp.Or(strings.TrimSpace(cmp.Or(e.Part.Text, e.Result, e.Response)), o.Message)
	if status, isNumber := e.Error.Code.(float64); isNumber && status >= http.StatusBadRequest {
		e.Error.Message = fmt.Sprint(status, " ", e.Error.Message)
	}
	o.Error = cmp.Or(e.Error.Data.Message, e.Error.Message, o.Error)
}
