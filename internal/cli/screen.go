package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"actiond/internal/core/logline"
	"actiond/internal/core/verdict"
)

// style is the parameter of a colour escape.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// output is standard output or standard error. A child process gets the WriteCloser, to share a real file.
type output struct {
	io.WriteCloser
	terminal, colour bool
	size             func() (width, height int, err error)
}

// screen writes text for people.
type screen struct {
	*bufio.Writer
	colour bool
}

func (o output) screen() *screen { return &screen{Writer: bufio.NewWriter(o), colour: o.colour} }

// paint also strips control codes, so all outside text should pass through it.
func (s *screen) paint(style style, text string) string {
	text = logline.Clean(text)
	if !s.colour || style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

func (s *screen) printf(format string, args ...any) { fmt.Fprintf(s, format, args...) }

// cell is one field of a table.
type cell struct {
	text  string
	style style
}

// table prints rows in aligned columns. With a width, no line is longer.
func (s *screen) table(rows [][]cell, width int) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i].text = logline.Clean(strings.ReplaceAll(row[i].text, "\n", " "))
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i].text))
		}
	}
	for _, row := range rows {
		line, column := "", 0
		for i, field := range row {
			if width > 0 {
				field.text = fmt.Sprintf("%.*s", max(0, width-column), field.text)
			}
			line += s.paint(field.style, field.text) + strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(field.text))
			column += widths[i] + 2
		}
		s.printf("%s\n", strings.TrimRight(line, " "))
	}
}

// stateOf names a job's state with a sign and a word, never by colour alone.
func stateOf(status verdict.Status, outcome verdict.Outcome) cell {
	switch outcome {
	case verdict.Passed:
		return cell{"✓ passed", green}
	case verdict.Failed:
		return cell{"✗ failed", red}
	case verdict.Error:
		return cell{"! error", yellow}
	case verdict.Skipped, verdict.Cancelled:
		return cell{"- " + string(outcome), faint}
	}
	if status == verdict.StatusRunning {
		return cell{"● running", plain}
	}
	return cell{"○ " + strings.ReplaceAll(string(status), "_", " "), faint}
}

func ago(moment time.Time) string {
	switch age := time.Since(moment); {
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", int(age.Seconds()))
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(age.Hours()))
	}
	return moment.Local().Format(time.DateOnly)
}
