package mcp

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestAPanicFailsOneCallOnly(t *testing.T) {
	s := New(Options{})
	protocol, err := s.protocol(t.Context(), Selection{Toolsets: []string{"checks"}})
	if err != nil {
		t.Fatal(err)
	}
	broken := define("broken", reads, "", func(*call, none) (any, error) { panic("oops") })
	protocol.AddTool(broken.Tool, s.handler(t.Context(), broken, time.Second))
	near, far := sdk.NewInMemoryTransports()
	if _, err := protocol.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for range 2 {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "broken"})
		if err != nil || !result.IsError || !strings.Contains(result.Content[0].(*sdk.TextContent).Text, "oops") {
			t.Fatalf("got %+v, %v", result, err)
		}
	}
}

func TestToolsSuitTheStrictestClients(t *testing.T) {
	var all []*sdk.Tool
	for name, set := range toolsets() {
		if name == codingSet { // whose tools are the others'
			continue
		}
		for _, tool := range set() {
			all = append(all, tool.Tool)
			if len(tool.Description) > 300 || tool.Annotations.ReadOnlyHint && *tool.Annotations.DestructiveHint {
				t.Errorf("%s has a long description, or annotations at odds", tool.Name)
			}
			if !strings.Contains(string(encode(tool.InputSchema)), `"properties":{`) {
				t.Errorf("%s has no properties", tool.Name)
			}
			for name, property := range tool.InputSchema.(*jsonschema.Schema).Properties {
				if kindOf(property) == "" {
					t.Errorf("%s of %s is not of one flat type: %s", name, tool.Name, encode(property))
				}
			}
		}
	}
	if size := len(encode(all)); len(all) > 40 || size > 20_000 || len(instructions) > 2000 {
		t.Errorf("%d tools take %d bytes, and the instructions %d", len(all), size, len(instructions))
	}
}

func TestAnyResultFitsAndKeepsItsVerdict(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringN(1, 8, -1).Draw(t, "text"), rapid.IntRange(0, 500).Draw(t, "repeats"))
		jobs := make([]map[string]any, rapid.IntRange(0, 40).Draw(t, "jobs"))
		for i := range jobs {
			jobs[i] = map[string]any{"reason": text, "hints": []string{text, text}}
		}
		value := map[string]any{"verification": "fail", "runId": int64(1)<<60 + 1, "summary": text, "jobs": jobs}
		content := fit(value, budget)
		var got struct {
			Verification string
			RunID        int64
			Truncated    bool
		}
		err := json.Unmarshal(content, &got)
		if err != nil || !utf8.Valid(content) || len(content) > budget || got.Verification != "fail" || got.RunID != 1<<60+1 || got.Truncated != (len(encode(value)) > budget) {
			t.Fatalf("%d bytes, %+v, %v", len(content), got, err)
		}
	})
}
