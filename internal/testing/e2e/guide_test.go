package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// guideStep is one thing that the reader of a guide does or sees.
type guideStep struct {
	language string // of its block
	text     string // a command of a console block, or the whole of another block
	output   string // below the command
}

func stepsOf(page manualPage) (steps []guideStep) {
	for _, block := range page.examples {
		switch block.language {
		case "inline":
		case "console":
			for _, typed := range strings.Split("\n"+block.text, "\n$ ")[1:] {
				command, output, _ := strings.Cut(typed, "\n")
				steps = append(steps, guideStep{block.language, command, output})
			}
		default:
			steps = append(steps, guideStep{language: block.language, text: block.text})
		}
	}
	return steps
}

// edit applies a diff block, whose first line is "@@ FILE @@".
func (s shell) edit(diff string) {
	s.t.Helper()
	header, body, _ := strings.Cut(diff, "\n")
	file, before, after := strings.Trim(header, "@ "), "", ""
	for line := range strings.Lines(body) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	contains(s.t, s.read(file), before)
	s.write(files{file: strings.Replace(s.read(file), before, after, 1)})
}

var (
	idPattern       = regexp.MustCompile(`\b([0-9a-f]{7,}|\d{8}-\d{6}-\d+)\b`)
	durationPattern = regexp.MustCompile(`\b(\d+m)?\d+(\.\d+)?(µs|ms|s| s)\b`)
	earlyFailure    = regexp.MustCompile(`(?s)\n(✗ .*?whole log: [^\n]*\n)\n(.*?)\S+: see above[^\n]*\n`)
)

// inFinalOrder puts a failure where a run that ends at once prints it. A slower run prints it first.
func inFinalOrder(output string) string { return earlyFailure.ReplaceAllString(output, "$2$1") }

// steady leaves out what differs from run to run: ids, durations, and so the widths of columns.
func steady(text string) (lines []string) {
	text = durationPattern.ReplaceAllString(idPattern.ReplaceAllString(text, "ID"), "TIME")
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.Join(strings.Fields(line), " ")+"\n")
	}
	return lines
}

// shows reports whether a guide's output is the one printed. A … stands for any text, and on its own for any lines.
func shows(shown, printed string) bool {
	pattern := ""
	for _, line := range steady(shown) {
		if line == "…\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		}
	}
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.Join(steady(printed), ""))
}

func TestAGuideMayDifferOnlyInIDsTimesAndWhatItElides(t *testing.T) {
	const printed = "✓ passed  lint  1.2s\n✓ passed  test  310ms  2 tests\n\nrun 0a1b2c3d\n"
	for shown, want := range map[string]bool{
		"✓ passed lint 20ms\n✓ passed test 3.0s 2 tests\n\nrun ffff0000": true,
		"✓ passed lint …\n…\nrun ffff0000":                               true,
		"✓ passed lint 20ms\n✓ passed test 3.0s 3 tests\n\nrun ffff0000": false,
		"✓ passed lint …\nrun ffff0000":                                  false,
		"✓ passed lint 20ms":                                             false,
		"…\n✗ failed test …\n…":                                          false,
		"":                                                               false,
	} {
		equal(t, fmt.Sprint(shown, shows(shown, printed)), fmt.Sprint(shown, want))
	}
}
