package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
)

const (
	// maxMessage is the most bytes that an agent is sent back with.
	maxMessage = 1900
	// maxLine bounds a line of that, so that the first failure always fits.
	maxLine = 400
)

func oneLine(text string) string {
	text = strings.Join(strings.Fields(logline.Clean(text)), " ")
	if len(text) > maxLine {
		text = strings.ToValidUTF8(text[:maxLine-len("…")], "") + "…"
	}
	return text
}

func (f failure) line() string { return oneLine(f.job.Name + ": " + f.OneLine()) }

// sendBack gives the first failure in full, and then a line for as many others as fit.
func sendBack(run verdict.Run, failures []failure) string {
	const details, endRoom = 4, 120
	var text strings.Builder
	text.WriteString("actiond: your changes fail these checks. Fix that, then stop.\n")
	add := func(line string) bool {
		fits := text.Len()+len(line) < maxMessage-endRoom
		if fits {
			text.WriteString(line + "\n")
		}
		return fits
	}
	if command := run.MendCommand(); command != "" {
		add(oneLine("To have the project's own tools mend " + phrase.List(run.Mendable()) + ": " + command + " --no-agent"))
	}
	shown := 0
	for i, f := range failures {
		if !add(f.line()) {
			break
		}
		if shown++; i > 0 && failures[i-1].job.ID == f.job.ID {
			continue
		}
		if f.Rerun != "" && len(f.Rerun) <= maxLine { // a part of a command is of no use
			add("  rerun: " + logline.Clean(f.Rerun))
		}
		for _, detail := range f.Details(details) {
			add("  | " + detail)
		}
	}
	if len(run.Base.Flaky) > 0 {
		add(oneLine(flakyRemark(run)))
	}
	if rest := len(failures) - shown; rest > 0 {
		fmt.Fprintf(&text, "And %d more. ", rest)
	}
	return text.String() + "Log: actiond log " + phrase.ShortID(failures[0].job.ID)
}

// inPassing is for an agent that is still at work.
func inPassing(failures []failure) string {
	text := "actiond: since an earlier edit of yours, this fails: " + failures[0].line()
	if len(failures) > 1 {
		text += fmt.Sprintf("\nAnd %d more.", len(failures)-1)
	}
	return text
}

func askAbout(weakened []guard.Finding) string {
	return "actiond: nothing new fails, but your changes weaken the tests:\n" + listed(weakened, "\n") +
		"\nIf the task does not call for that, restore them and fix the code. If it does, tell the user why."
}

func listed(findings []guard.Finding, separator string) string {
	const shown = 3
	var lines []string
	for _, f := range findings[:min(shown, len(findings))] {
		lines = append(lines, oneLine(f.String()))
	}
	if len(findings) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(findings)-shown))
	}
	return strings.Join(lines, separator)
}

func flakyRemark(run verdict.Run) string {
	return "Known to be flaky, and so run once more: " + phrase.List(run.Base.Flaky) + "."
}

// remarks has what the user must know of a stop that is let through. It is empty for a plain pass.
func remarks(run verdict.Run, weakened []guard.Finding) string {
	var said []string
	switch more := fmt.Sprintf(". `actiond show %s` has more.", phrase.ShortID(run.RunID)); {
	case run.Base.Result == verdict.Undecided:
		said = append(said, "The agent's work is NOT verified: "+oneLine(run.Base.Summary)+more)
	case run.Verification != verdict.Pass:
		said = append(said, "The agent's changes add "+oneLine(run.Base.Summary)+more)
	}
	if len(weakened) > 0 {
		said = append(said, "The agent has weakened the tests: "+listed(weakened, "; ")+".")
	}
	if len(run.Base.Flaky) > 0 {
		said = append(said, oneLine(flakyRemark(run)))
	}
	if len(said) == 0 {
		return ""
	}
	return "actiond: " + strings.Join(said, " ")
}

// unchecked tells the user why there is no verdict.
func unchecked(run verdict.Run, cause error, event Event) string {
	const start = "actiond: the agent's work is NOT verified: "
	if !errors.Is(cause, context.DeadlineExceeded) || run.RunID == "" {
		return start + oneLine(cause.Error())
	}
	text := start + fmt.Sprintf("the checks took longer than %s", phrase.Duration(time.Duration(event.Wait*float64(time.Second))))
	if at := slices.IndexFunc(run.Jobs, func(job verdict.Job) bool { return job.Diagnosis != nil }); at >= 0 {
		text += ", and " + run.Jobs[at].Name + " has failed"
	}
	return text + fmt.Sprintf(". `actiond wait %s` gives the verdict.", phrase.ShortID(run.RunID))
}
