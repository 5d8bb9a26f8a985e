package diagnose

import (
	"bytes"
	"slices"
	"strings"

	"actiond/internal/logs/match"
)

// introduction stands for a message that starts on the next line.
const introduction = ":"

// completeMessage adds what follows a message that only introduces it, such as the values that were compared.
func (a *analysis) completeMessage(f *failure) {
	const reach, most = 6, 4 // lines after the headline; parts of the message
	var parts []string
	switch message := f.fields["msg"]; message {
	case introduction, "|-":
	case "":
		parts = append(parts, a.words(f.headline))
	default:
		parts = append(parts, message)
	}
	listsCauses := false // "Caused by:" stood alone, and the last line under it goes deepest
	cause, inDiff := "", f.fields["test"] != "" && len(parts) > 0 && strings.HasSuffix(parts[0], ":")
	for n, i := range f.passage[slices.Index(f.passage, f.headline)+1:] {
		l := &a.lines[i]
		text := bytes.TrimLeft(l.body, " \t")
		introduced := len(parts) == 0 || len(parts) < most && strings.HasSuffix(parts[len(parts)-1], ":")
		introduced = introduced || n == 0 && strings.HasSuffix(parts[0], ",") && l.indent() > a.lines[f.headline].indent()
		switch {
		case !hasLetter(l.body) && !bytes.ContainsAny(l.body, "0123456789") || isFrame(l.body):
		case string(bytes.TrimSpace(text)) == "E": // an empty line in pytest's margin
		case string(text) == "Caused by:":
			listsCauses = true
		case listsCauses && l.indent() > 0:
			cause = match.Lazy(`^\d+: `).Replace(a.words(i), "")
			listsCauses = a.follows(i+1) && a.lines[i+1].matches(`^\s+\d+: `)
		case hasAnyPrefix(text, "╰─▶ "):
			cause = strings.TrimPrefix(a.words(i), "╰─▶ ")
		case hasAnyPrefix(text, "- Expected", "+ Received", "- Snapshot", "+ actual - expected", "+ expected - actual", "--- expected", "+++ actual", "@@ -"):
			inDiff = true
		case n < reach && (introduced || len(parts) < most && isComparison(l)),
			n < 2*reach && inDiff && len(parts) < most && hasAnyPrefix(text, "- ", "+ ", "-\t", "+\t"),
			n < 2*reach && inDiff && len(parts) < most && hasAnyPrefix(l.body, "-", "+") && !hasAnyPrefix(l.body, "--"):
			if len(parts) == 0 {
				f.headline = i
			}
			parts = append(parts, a.words(i))
		case hasAnyPrefix(text, "Caused by: ", "Cause: ", "cause: ", "[cause]: ", "what(): "):
			_, cause, _ = strings.Cut(a.words(i), ": ")
		}
	}
	f.fields["msg"] = squeeze(strings.Join(parts, " "))
	f.addCause(cause)
}

// addCause appends a deeper reason to the message, unless it says so already.
func (f *failure) addCause(cause string) {
	if cause = squeeze(cause); !strings.Contains(f.fields["msg"], cause) {
		f.fields["msg"] += "; caused by " + cause
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// words returns line i without the margin that pytest, TAP or Gradle gives it.
func (a *analysis) words(i int) string {
	text := bytes.TrimSpace(a.mask(i).body)
	if hasAnyPrefix(text, "E  ", "# ", "> ") {
		text = bytes.TrimSpace(text[1:])
	}
	return string(text)
}

// isComparison reports whether a line shows one side of a comparison.
func isComparison(l *line) bool {
	return l.matches(`^\s*(?:E\s+|# +)?(?:[Ee]xpected|[Rr]eceived|[Aa]ctual|left|right|got|want|symbol)(?: \w+)? *:(?: +\S|$)|^\s*(?:Snapshot|Number of calls): |^\s*Received function did`)
}
