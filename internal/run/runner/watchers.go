package runner

import (
	"bytes"
	"cmp"

	"actiond/internal/logs/match"
)

const lastBytesKept = 1024

// notFound matches the complaints of dash, bash and env.
const notFound = `(?m): ['‘]?([^\s:'’]+)['’]?: (?:(?:command )?not found|No such file or directory)\s*$`

// lastBytes keeps the end of a stream.
type lastBytes struct{ kept []byte }

func (l *lastBytes) Write(p []byte) (int, error) {
	l.kept = append(l.kept, p[max(0, len(p)-lastBytesKept):]...)
	if excess := len(l.kept) - lastBytesKept; excess > 0 {
		l.kept = l.kept[:copy(l.kept, l.kept[excess:])]
	}
	return len(p), nil
}

// missingProgram names the program that a shell last failed to find.
func (l *lastBytes) missingProgram() string {
	if len(l.kept) == 0 {
		return ""
	}
	matches := match.Lazy(notFound).Regexp().FindAllSubmatch(l.kept, -1)
	if len(matches) == 0 {
		return ""
	}
	return string(matches[len(matches)-1][1])
}

// doubter watches a command's output for a line that makes a pass worthless.
type doubter struct {
	doubts []func(line []byte) string
	line   []byte // the start of the current one
	reason string
}

func (d *doubter) Write(p []byte) (int, error) {
	const longest = 1024
	if d.doubts == nil {
		return len(p), nil
	}
	for part := range bytes.Lines(p) {
		d.line = append(d.line, part[:min(len(part), longest-len(d.line))]...)
		if part[len(part)-1] == '\n' {
			for _, doubt := range d.doubts {
				d.reason = cmp.Or(d.reason, doubt(d.line))
			}
			d.line = d.line[:0]
		}
	}
	return len(p), nil
}
