package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/russross/blackfriday/v2"
	"mvdan.cc/sh/v3/syntax"

	"actiond/internal/sys/disk"
)

// manualPage is what can be checked in a Markdown file.
type manualPage struct {
	path     string
	examples []example
	links    []string
	anchors  []string
}

// example is a fenced block, or inline code with the language "inline".
type example struct{ language, text string }

func manual(t *testing.T) (pages []manualPage) {
	paths := disk.Glob("../../../docs", "*.md", "reference/*.md", "guides/*.md")
	for _, path := range append(paths, "../../../README.md", "../../../CONTRIBUTING.md") {
		pages = append(pages, readManualPage(t, path))
	}
	return pages
}

func (p manualPage) isGuide() bool { return filepath.Base(filepath.Dir(p.path)) == "guides" }

func readManualPage(t *testing.T, path string) manualPage {
	content, err := os.ReadFile(path)
	must(t, err)
	page := manualPage{path: path}
	blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode | blackfriday.NoIntraEmphasis)).Parse(content).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch {
		case !entering:
		case node.Type == blackfriday.CodeBlock:
			page.examples = append(page.examples, example{string(node.Info), string(node.Literal)})
		case node.Type == blackfriday.Code:
			page.examples = append(page.examples, example{"inline", string(node.Literal)})
		case node.Type == blackfriday.Link, node.Type == blackfriday.Image:
			page.links = append(page.links, string(node.Destination))
		case node.Type == blackfriday.Heading:
			page.anchors = append(page.anchors, anchorOf(node))
		}
		return blackfriday.GoToNext
	})
	return page
}

// anchorOf follows GitHub's rule.
func anchorOf(heading *blackfriday.Node) string {
	var text []byte
	heading.Walk(func(node *blackfriday.Node, _ bool) blackfriday.WalkStatus {
		text = append(text, node.Literal...)
		return blackfriday.GoToNext
	})
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, string(text))
}

// script returns an example's shell commands, without prompts and output.
func (e example) script() (script string) {
	switch e.language {
	case "sh", "bash", "shell":
		return e.text
	case "console":
		for line := range strings.Lines(e.text) {
			if command, typed := strings.CutPrefix(line, "$ "); typed {
				script += command
			}
		}
	}
	return script
}

// commandsIn returns the words of each simple command. What the shell would expand becomes "$".
func commandsIn(script string) (commands [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, textOf(word.Parts))
			}
			if len(words) > 2 && slices.Equal(words[:3], []string{"go", "run", "./cmd/actiond"}) {
				words = append([]string{"actiond"}, words[3:]...)
			}
			commands = append(commands, words)
		}
		return true
	})
	return commands, nil
}

func textOf(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += textOf(part.Parts)
		default:
			text += "$"
		}
	}
	return text
}
