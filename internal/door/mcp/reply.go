package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/logline"
)

// budget bounds the text of a reply, and its structured content. Each client
// shows its model only one of the two, so each is complete alone.
const budget = 9800

// reply is a result whose text is not simply its JSON.
type reply struct {
	value  any
	text   string // empty means the JSON
	note   string // a second block of text
	budget int    // 0 means the usual one
}

func success(value any) *sdk.CallToolResult {
	r, ok := value.(reply)
	if !ok {
		r.value = value
	}
	structured := fit(r.value, cmp.Or(r.budget, budget))
	result := &sdk.CallToolResult{StructuredContent: structured, Content: []sdk.Content{&sdk.TextContent{Text: cmp.Or(r.text, string(structured))}}}
	if r.note != "" {
		result.Content = append(result.Content, &sdk.TextContent{Text: r.note})
	}
	return result
}

func failure(err error) *sdk.CallToolResult {
	// An agent has our tools, but may not have our command line.
	text := strings.NewReplacer("`actiond list`", "actiond_actions_list", "`actiond watch list`", "ci_watch_control", "`actiond show ", "`actiond_action_get ",
		"the work with --force", "the work with force", "--repo and --run", "repo and runId", "pass --repo", "give repo as", "with --repo", "with repo").Replace(logline.Clean(err.Error()))
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: shorten(text, budget)}}}
}

// list answers with as many of the first items as fit: a bare array as text, and under key in the structured result.
func list[T any](key string, items []T) reply {
	shown := fitting(items)
	return listOf(key, shown, len(items)-len(shown))
}

// listEnd is list for items whose last are the newest.
func listEnd[T any](key string, items []T) reply {
	slices.Reverse(items)
	shown := fitting(items)
	slices.Reverse(shown)
	return listOf(key, shown, len(items)-len(shown))
}

func fitting[T any](items []T) []T {
	const room = budget - 200
	count := sort.Search(len(items), func(n int) bool { return len(encode(items[:n+1])) > room })
	return append([]T{}, items[:count]...)
}

func listOf[T any](key string, shown []T, omitted int) reply {
	value := map[string]any{key: shown}
	r := reply{value: value, text: string(encode(shown))}
	if omitted > 0 {
		value["omitted"], r.note = omitted, fmt.Sprintf("%d more did not fit.", omitted)
	}
	return r
}

func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // our results are plain data
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// fit is the last resort of a result that is too large: it cuts long strings and
// the ends of long lists, keeps every field, and says so.
func fit(value any, room int) json.RawMessage {
	content := encode(value)
	if len(content) <= room {
		return content
	}
	var tree map[string]any
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		panic(err) // every result is an object
	}
	tree["truncated"] = true
	for _, limit := range []limits{{4000, 100}, {4000, 40}, {2000, 20}, {1000, 15}, {500, 10}, {300, 7}, {200, 5}, {200, 3}, {150, 2}, {100, 1}} {
		if content = encode(limit.apply(tree)); len(content) <= room {
			break
		}
	}
	return content
}

type limits struct{ bytes, items int }

func (l limits) apply(node any) any {
	switch node := node.(type) {
	case string:
		return shorten(node, l.bytes)
	case []any:
		node = node[:min(len(node), l.items)]
		for i := range node {
			node[i] = l.apply(node[i])
		}
		return node
	case map[string]any:
		for key := range node {
			node[key] = l.apply(node[key])
		}
	}
	return node
}

// shorten cuts text to a number of bytes, between characters.
func shorten(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}
