package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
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
	width  int // if set, no line of a table is longer
}

func (o output) screen() *screen { return &screen{Writer: bufio.NewWriter(o), colour: o.colour} }

func (s *screen) paint(field cell) string {
	text := logline.Clean(field.text)
	if !s.colour || field.style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(field.style) + "m" + text + "\x1b[0m"
}

// printf paints the cells among its arguments. It strips control codes from them and from strings, so that outside
// text cannot steer the terminal.
func (s *screen) printf(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = logline.Clean(arg)
		case cell:
			args[i] = s.paint(arg)
		}
	}
	fmt.Fprintf(s, format, args...)
}

func (s *screen) line(style style, text string) { s.printf("%s\n", cell{text, style}) }

// cell is text in one style.
type cell struct {
	text  string
	style style
}

// table prints rows in aligned columns.
func (s *screen) table(rows [][]cell) {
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
			if s.width > 0 {
				field.text = fmt.Sprintf("%.*s", max(0, s.width-column), field.text)
			}
			line += s.paint(field) + strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(field.text))
			column += widths[i] + 2
		}
		fmt.Fprintln(s, strings.TrimRight(line, " "))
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

func header(titles string) (row []cell) {
	for title := range strings.FieldsSeq(titles) {
		row = append(row, cell{title, faint})
	}
	return row
}

// facts prints pairs of a label and a value, leaving out those without a value.
func (s *screen) facts(pairs ...string) {
	var rows [][]cell
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			rows = append(rows, []cell{{pair[0], faint}, {pair[1], plain}})
		}
	}
	s.table(rows)
}
