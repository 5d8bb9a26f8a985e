package golang

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/unit"
)

const (
	passOfA    = "=== RUN   TestA\nPASS\nok  \ta\t0.5s\n"
	failureOfB = "--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tb\t1s\n"
	eventsOfA  = `{"Action":"pass","Package":"a","Test":"TestA"}` + "\n" +
		`{"Action":"pass","Package":"a","Elapsed":2}` + "\n"
	imitationIn = `{"Action":"output","Package":"b","Output":"{\"Action\":\"pass\",\"Package\":\"b\"}"}` + "\n"
)

var printedResults = map[string]struct {
	output string
	want   []string
}{
	"text":            {passOfA + failureOfB + "FAIL\n", []string{"a true 500ms " + passOfA, "b false 1s "}},
	"no tests":        {"?   \ta\t[no test files]\n", []string{"a true 0s ?   \ta\t[no test files]\n"}},
	"no build":        {"FAIL\ta [build failed]\n", []string{"a false 0s "}},
	"cut short":       {"=== RUN   TestA\nPASS\n", nil},
	"another package": {"ok  \tc\t1s\n", nil},
	"an imitation":    {"ok  \tb\t1s\n" + failureOfB, []string{"b true 1s ok  \tb\t1s\n", "b false 1s "}},
	"events": {
		imitationIn + eventsOfA + `{"Action":"fail","Package":"b"}` + "\n",
		[]string{"a true 2s " + eventsOfA, "b false 0s "},
	},
}

func split(output string) (ended []unit.Done) {
	isJSON := strings.HasPrefix(output, "{")
	results := newSplitter(isJSON, []string{"a", "b"}, func(done unit.Done) { ended = append(ended, done) })
	for line := range strings.Lines(output) {
		results.read([]byte(line))
	}
	return ended
}

func TestEachPackageGetsItsResultAndOutput(t *testing.T) {
	for name, c := range printedResults {
		var got []string
		for _, done := range split(c.output) {
			got = append(got, fmt.Sprint(done.Name, " ", done.Passed, " ", done.Duration, " ", string(done.Output)))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	for _, c := range printedResults {
		f.Add(c.output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		hasEnded := map[string]bool{}
		for _, done := range split(output) {
			if done.Name != "a" && done.Name != "b" || done.Passed && hasEnded[done.Name] {
				t.Errorf("%q is no package, or passes after it has ended", done.Name)
			}
			for line := range strings.Lines(string(done.Output)) {
				if !strings.Contains(output, line) {
					t.Errorf("%q was never printed", line)
				}
			}
			hasEnded[done.Name] = true
		}
	})
}
