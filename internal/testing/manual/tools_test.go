package manual

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/door/mcp"
)

func writeTools(p *page) {
	server := httptest.NewServer(mcp.New(mcp.Options{}))
	defer server.Close()
	p.block("# MCP tools")
	p.block("This page lists the %d tools of `actiond mcp` and their arguments, as a client sees them.\n"+
		"[MCP](mcp.md) explains how to connect a client, choose toolsets and read the replies.",
		len(listTools(p.t, server.URL, "all")))
	var rows [][]string
	var sets []string
	for _, set := range mcp.Toolsets() {
		if set == "all" {
			continue
		}
		var links []byte
		for _, tool := range listTools(p.t, server.URL, set) {
			links = fmt.Appendf(links, ", [`%s`](#%[1]s)", tool.Name)
		}
		rows = append(rows, []string{code(set), string(links[len(", "):])})
		if set != "coding" { // whose tools are the others'
			sets = append(sets, set)
		}
	}
	p.table([]string{"Toolset", "Tools"}, rows)
	for _, set := range sets {
		p.block("## Toolset %s", set)
		for _, tool := range listTools(p.t, server.URL, set) {
			writeTool(p, tool)
		}
	}
}

func listTools(t *testing.T, url, set string) []*sdk.Tool {
	transport := &sdk.StreamableClientTransport{Endpoint: url + "?toolsets=" + set}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "manual"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	defer session.Close()
	list, err := session.ListTools(t.Context(), nil)
	must(t, err)
	return list.Tools
}

func writeTool(p *page, tool *sdk.Tool) {
	p.block("### %s", tool.Name)
	description := plain(tool.Description)
	switch {
	case tool.Annotations.ReadOnlyHint:
		description += " *Read-only.*"
	case *tool.Annotations.DestructiveHint:
		description += " *Destructive.*"
	}
	p.block("%s", description)
	encoded, err := json.Marshal(tool.InputSchema)
	must(p.t, err)
	var input schema
	must(p.t, json.Unmarshal(encoded, &input))
	var required, optional [][]string
	for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
		argument := input.Properties[name]
		row := []string{code(name), argument.kind(nil) + argument.bounds(), plain(argument.Description)}
		if argument.Enum != nil { // the values often say it all
			row[1], row[2] = "string", strings.TrimSuffix("One of "+row[1]+". "+row[2], ". ")
		}
		if slices.Contains(input.Required, name) {
			row[0] += " (required)"
			required = append(required, row)
		} else {
			optional = append(optional, row)
		}
	}
	p.table([]string{"Argument", "Type", "Meaning"}, append(required, optional...))
}

func (s schema) bounds() (text string) {
	if s.Minimum != nil {
		text += fmt.Sprint(" from ", *s.Minimum)
	}
	if s.Maximum != nil {
		text += fmt.Sprint(" to ", *s.Maximum)
	}
	return text
}
