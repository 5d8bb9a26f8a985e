package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// maxEvent bounds the output that is kept in search of the end of a line or object.
const maxEvent = 4 << 20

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
	Usage   Usage
	Message string // its last words
	Error   string

	pending []byte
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
			Tokens struct{ Prompt, Candidates int }
		}
	}
	Error struct {
		Message string
		Data    struct{ Message string }
	}
}

func (o *Output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(o.pending) > maxEvent {
			o.pending = o.pending[:0]
		}
		o.pending = append(o.pending, part...)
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
		o.Usage.Add(Usage{InputTokens: model.Tokens.Prompt, OutputTokens: model.Tokens.Candidates})
	}
	if e.IsError {
		e.Error.Message = e.Result
	}
	if e.Item.Type == "agent_message" {
		e.Result = e.Item.Text
	}
	o.Message = cmp.Or(strings.TrimSpace(cmp.Or(e.Part.Text, e.Result, e.Response)), o.Message)
	o.Error = cmp.Or(e.Error.Data.Message, e.Error.Message, o.Error)
}
