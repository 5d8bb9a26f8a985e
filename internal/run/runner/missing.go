package runner

import (
	"regexp"
	"sync"
)

const lastBytesKept = 1024

// notFound matches the complaints of dash, bash and env.
var notFound = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m): ['‘]?([^\s:'’]+)['’]?: (?:(?:command )?not found|No such file or directory)\s*$`)
})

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
	matches := notFound().FindAllSubmatch(l.kept, -1)
	if len(matches) == 0 {
		return ""
	}
	return string(matches[len(matches)-1][1])
}
