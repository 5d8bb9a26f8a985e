package manual

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

const root = "../../.."

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestTheManualsGeneratedPagesAreUpToDate(t *testing.T) {
	for name, write := range map[string]func(*page){
		"commands.md":      writeCommands,
		"configuration.md": writeConfiguration,
		"environment.md":   writeEnvironment,
		"mcp-tools.md":     writeTools,
	} {
		t.Run(name, func(t *testing.T) {
			p := &page{t: t}
			write(p)
			p.block("<!-- Generated from the code by `go test ./internal/testing/manual -update`. Do not edit. -->")
			path, want := filepath.Join(root, "docs/reference", name), strings.Join(p.blocks, "\n\n")+"\n"
			if *update {
				must(t, os.WriteFile(path, []byte(want), 0o644))
			}
			got, err := os.ReadFile(path)
			must(t, err)
			if string(got) != want {
				t.Errorf("docs/reference/%s is out of date; run `go test ./internal/testing/manual -update`", name)
			}
		})
	}
}

// page collects the blocks of a Markdown file.
type page struct {
	t      *testing.T
	blocks []string
}

func (p *page) block(format string, args ...any) {
	p.blocks = append(p.blocks, fmt.Sprintf(format, args...))
}

// table writes nothing if there are no rows.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableLine(header), "|" + strings.Repeat("---|", len(header))}
	for _, row := range rows {
		lines = append(lines, tableLine(row))
	}
	p.block("%s", strings.Join(lines, "\n"))
}

func tableLine(cells []string) string {
	line := "|"
	for _, cell := range cells {
		line += strings.TrimRight(" "+strings.ReplaceAll(cell, "|", `\|`), " ") + " |"
	}
	return line
}

func code(text string) string { return "`" + text + "`" }

// codes puts each value in backquotes.
func codes[T any](values []T, separator string) string {
	var words []string
	for _, value := range values {
		words = append(words, code(fmt.Sprint(value)))
	}
	return strings.Join(words, separator)
}

// capital leaves a text alone that starts with a name, such as gh_oc_auto or owner/name.
func capital(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if text == "" || strings.ContainsAny(first, "_/") {
		return text
	}
	letters := []rune(text)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters)
}

// plain escapes text that was written for a terminal or a model. What it has in backquotes stays code.
func plain(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("*", `\*`, "<", `\<`, "$", `\$`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
