package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// EditCalls returns the script with each simple command replaced by what edit makes of its words.
// The words are as written, with their quotes, and start with any assignments. A script that
// cannot be parsed is returned as it is.
func EditCalls(text string, edit func(words []string) []string) string {
	file, _, err := parse(text)
	if err != nil {
		return text
	}
	var edited strings.Builder
	copied := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		words, from, to := wordsOf(text, call)
		if words == nil || from < copied {
			return false
		}
		if before, after := strings.Join(words, " "), strings.Join(edit(words), " "); after != before {
			edited.WriteString(text[copied:from] + after)
			copied = to
		}
		return false
	})
	return edited.String() + text[copied:]
}

// wordsOf returns no words for a call that has a redirection between them.
func wordsOf(text string, call *syntax.CallExpr) (words []string, from, to int) {
	var nodes []syntax.Node
	for _, assignment := range call.Assigns {
		nodes = append(nodes, assignment)
	}
	for _, word := range call.Args {
		nodes = append(nodes, word)
	}
	from, to = offset(call.Pos()), offset(call.Pos())
	for _, node := range nodes {
		first, last := offset(node.Pos()), offset(node.End())
		if first < to || last < first || last > len(text) || strings.Trim(text[to:first], " \t\\\n") != "" {
			return nil, 0, 0
		}
		words, to = append(words, text[first:last]), last
	}
	return words, from, to
}
