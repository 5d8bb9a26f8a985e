package diagnose

import (
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/finding"
)

func TestGuessesPreferTheParticularToTheLastWord(t *testing.T) {
	progress := strings.Repeat("weighing the next parcel\n", 30)
	for name, c := range map[string]struct{ log, want string }{
		"a line of the project": {"error: the parcel is too heavy\n  in rules/weight.lua:12\n" + progress + "error: the depot gave up on this delivery\n", "too heavy"},
		"a vague closing line":  {"error: the parcel is too heavy\n" + progress + "Depot build failed\n", "too heavy"},
		"an empty error":        {"cannot lift the parcel\n" + progress + "error: build failed\n", "cannot lift"},
		"the first of a series": {"RangeError: too heavy\n    at weigh (a.js:1:1)\n" + progress + "TypeError: no weight\n    at ship (a.js:9:1)\n", "too heavy"},
	} {
		if s := cause(t, c.log, Options{Failed: true}); !strings.Contains(s.Text, c.want) {
			t.Errorf("%s: got %q", name, s.Text)
		}
	}
}

func TestTheLastOfALongSeriesIsStillReported(t *testing.T) {
	var log string
	for _, message := range strings.Fields("one two three four five last") {
		log += "TypeError: " + message + "\n    at ship (a.js:9:1)\nnext\n"
	}
	if job := analyze(t, log, Options{Failed: true}); !slices.ContainsFunc(job.Signatures, func(s finding.Signature) bool { return s.Text == "TypeError: last" }) {
		t.Error(summarize("", job))
	}
}
