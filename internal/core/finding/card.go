package finding

import (
	"fmt"
	"net/url"
	"strings"

	"actiond/internal/core/logline"
)

// detail is how much of a diagnosis a card shows.
type detail struct {
	jobs, signatures, evidence int
	excerpt                    bool
}

// Card renders the diagnosis as Markdown of at most maxBytes (0: no limit),
// giving up detail to fit. All text from outside stands in code spans or
// fences, where it is neither Markdown, HTML nor a mention.
func (d Diagnosis) Card(maxBytes int) string {
	all := len(d.Jobs)
	levels := []detail{{all, 10, 3, true}, {all, 10, 3, false}, {all, 3, 1, false}, {all, 1, 1, false}}
	for jobs := all; jobs > 0; jobs /= 2 {
		levels = append(levels, detail{jobs, 1, 0, false})
	}
	for _, level := range append(levels, detail{}) {
		if card := d.card(level); maxBytes <= 0 || len(card) <= maxBytes {
			return card
		}
	}
	return ""
}

func (d Diagnosis) card(level detail) string {
	var b strings.Builder
	b.WriteString("## CI diagnosis")
	if d.Repo != "" {
		b.WriteString(": " + Code(d.Repo))
	}
	b.WriteString("\n")
	if d.RunID != 0 {
		fmt.Fprintf(&b, "\nRun %d", d.RunID)
		if d.Conclusion != "" {
			b.WriteString(": " + Code(d.Conclusion))
		}
		if u, err := url.Parse(d.RunURL); err == nil && (u.Scheme == "https" || u.Scheme == "http") && !strings.ContainsAny(d.RunURL, "<> ") {
			fmt.Fprintf(&b, " <%s>", u)
		}
		b.WriteString("\n")
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&b, "\nNote: %s\n", Code(note))
	}
	if len(d.Jobs) == 0 && len(d.Notes) == 0 {
		b.WriteString("\n" + noFailure + "\n")
	}
	for _, job := range d.Jobs[:level.jobs] {
		job.card(&b, level)
	}
	if more := len(d.Jobs) - level.jobs; more > 0 {
		fmt.Fprintf(&b, "\n… and %d more jobs\n", more)
	}
	return b.String()
}

func (j Explanation) card(b *strings.Builder, level detail) {
	if j.Name != "" {
		fmt.Fprintf(b, "\n### %s\n", Code(j.Name))
	}
	if n := len(j.SameCause); n > 0 {
		fmt.Fprintf(b, "\nSame cause in %d more, such as %s\n", n, codeList(j.SameCause[:min(n, 3)]))
	}
	if len(j.FailedSteps) > 0 {
		fmt.Fprintf(b, "\nFailed step: %s\n", codeList(j.FailedSteps))
	}
	switch {
	case j.LogError != "":
		fmt.Fprintf(b, "\nThe log could not be read: %s\n", Code(j.LogError))
	case len(j.Signatures) == 0:
		b.WriteString("\n" + noFailure + "\n")
	}
	for i, s := range j.Signatures {
		if i == level.signatures {
			fmt.Fprintf(b, "\n… and %d more\n", len(j.Signatures)-i)
			break
		}
		s.card(b, i+1, i < level.evidence)
	}
	if j.Transient {
		b.WriteString("\n" + transientNote + "\n")
	}
	if len(j.SuspectFiles) > 0 {
		fmt.Fprintf(b, "\nSuspect files: %s\n", codeList(j.SuspectFiles))
	}
	if level.excerpt && j.LogExcerpt != "" {
		b.WriteString("\nLog excerpt:\n\n" + Fence(j.LogExcerpt))
	}
}

func (s Signature) card(b *strings.Builder, rank int, withEvidence bool) {
	fmt.Fprintf(b, "\n**%d.** %s\n\n- %s · id %s\n", rank, Code(s.Text), strings.Join(s.facts(), " · "), Code(s.ID))
	for _, field := range [][2]string{{"At", s.Location()}, {"Test", s.Test}, {"Rerun", s.Rerun}} {
		if field[1] != "" {
			fmt.Fprintf(b, "- %s: %s\n", field[0], Code(field[1]))
		}
	}
	if !withEvidence {
		return
	}
	for _, hint := range s.Hints {
		fmt.Fprintf(b, "- Hint: %s\n", Code(hint))
	}
	if s.Evidence != "" && s.Evidence != s.Text {
		b.WriteString("\n" + Fence(s.Evidence))
	}
}

// Code returns text as a Markdown code span on one line, which it cannot leave.
func Code(text string) string {
	text = strings.Join(strings.Fields(logline.Clean(text)), " ")
	if text == "" {
		return ""
	}
	ticks := backticksAround(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Fence returns text as a fenced Markdown block, which it cannot leave.
func Fence(text string) string {
	text = strings.TrimRight(logline.Clean(text), "\n")
	ticks := backticksAround(text, 3)
	return ticks + "text\n" + text + "\n" + ticks + "\n"
}

func backticksAround(text string, least int) string {
	run := 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func codeList(items []string) string {
	spans := make([]string, len(items))
	for i, item := range items {
		spans[i] = Code(item)
	}
	return strings.Join(spans, ", ")
}
