package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/cycle"
)

// mcpClient is a coding agent's connection, through the SDK's own client.
type mcpClient struct {
	*sdk.ClientSession
	t        *testing.T
	progress chan string
	called   map[string]bool
	process  *os.Process // nil over HTTP
}

type arguments map[string]any

// mcp starts `actiond mcp` in the shell's folder. The SDK's client ends the
// session at the first line on stdout that is not the protocol.
func (s shell) mcp(flags ...string) mcpClient {
	s.t.Helper()
	command := exec.Command(program, append([]string{"mcp"}, flags...)...)
	command.Dir, command.Env = s.dir, s.env
	c := connectMCP(s.t, &sdk.CommandTransport{Command: command})
	c.process = command.Process
	return c
}

func connectMCP(t *testing.T, transport sdk.Transport) mcpClient {
	t.Helper()
	c := mcpClient{t: t, progress: make(chan string, 1000), called: map[string]bool{}}
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, notice *sdk.ProgressNotificationClientRequest) {
			c.progress <- notice.Params.Message
		},
	})
	var err error
	c.ClientSession, err = client.Connect(context.Background(), transport, nil)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func (c mcpClient) toolNames() (names []string) {
	c.t.Helper()
	for tool, err := range c.Tools(c.t.Context(), nil) {
		must(c.t, err)
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// toolReply is what a model is shown: by some clients the text, by others the JSON.
type toolReply struct {
	t          *testing.T
	text, json string
	isError    bool
}

// send requires of every reply that it keeps to its budget.
func (c mcpClient) send(params *sdk.CallToolParams) toolReply {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	c.called[params.Name] = true
	result, err := c.CallTool(ctx, params)
	must(c.t, err)
	var structured strings.Builder
	encoder := json.NewEncoder(&structured)
	encoder.SetEscapeHTML(false)
	must(c.t, encoder.Encode(result.StructuredContent))
	reply := toolReply{c.t, result.Content[0].(*sdk.TextContent).Text, structured.String(), result.IsError}
	if len(reply.text) > 10_000 || len(reply.json) > 10_000 || !reply.isError && reply.json[0] != '{' {
		c.t.Fatalf("%s gave %d bytes of text and %d of JSON: %.2000s", params.Name, len(reply.text), len(reply.json), reply.json)
	}
	return reply
}

func (c mcpClient) call(tool string, args arguments) toolReply {
	c.t.Helper()
	reply := c.send(&sdk.CallToolParams{Name: tool, Arguments: args})
	if reply.isError {
		c.t.Fatalf("%s %v: %s", tool, args, reply.text)
	}
	return reply
}

// refuses requires a tool error that says the texts.
func (c mcpClient) refuses(tool string, args arguments, texts ...string) toolReply {
	c.t.Helper()
	reply := c.send(&sdk.CallToolParams{Name: tool, Arguments: args})
	if !reply.isError {
		c.t.Fatalf("%s %v: want an error, got %s", tool, args, reply.text)
	}
	contains(c.t, reply.text, texts...)
	return reply
}

// says requires each text in both forms of the reply.
func (r toolReply) says(texts ...string) toolReply {
	r.t.Helper()
	contains(r.t, r.text, texts...)
	contains(r.t, r.json, texts...)
	return r
}

func structured[T any](r toolReply) (value T) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.json), &value))
	return value
}

// toolRun is the result of actiond_check, of dev_cycle_run, and of waiting for a run.
type toolRun struct {
	cycle.Result
	Next       string `json:"next"`
	PathSource string `json:"path_source"`
	Truncated  bool   `json:"truncated"`
}

func (r toolReply) verdict(want verdict.Verification) toolRun {
	r.t.Helper()
	run := structured[toolRun](r)
	if run.Verification != want || run.Success != (want == verdict.Pass) {
		r.t.Fatalf("want %s, got %s", want, r.text)
	}
	return run
}

func (r toolRun) job(t *testing.T, name string) verdict.Job {
	t.Helper()
	return jobOf(t, r.Run, name)
}
