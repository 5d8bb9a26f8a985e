package diagnose

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// corpus returns real CI logs from beside the checkout, or skips.
func corpus(tb testing.TB, pattern string) [][]byte {
	tb.Helper()
	paths, _ := filepath.Glob("../../../shared/corpus/logs/" + pattern)
	if len(paths) == 0 {
		tb.Skip("the corpus is not beside the checkout")
	}
	logs := make([][]byte, len(paths))
	for i, path := range paths {
		packed, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		r, err := gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			logs[i], err = io.ReadAll(r)
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
	return logs
}

func TestRealPassingLogsRaiseFewFalseAlarms(t *testing.T) {
	logs := corpus(t, "*/*.pass.log.gz")
	framing := regexp.MustCompile(`(?m)^.*(?:##\[(?:end)?group\]|Post job cleanup|Cleaning up orphan|Finished: SUCCESS).*$`)
	alarms, unframed := 0, 0
	for _, log := range logs {
		alarms += min(1, len(analyze(t, string(log), Options{}).Signatures))
		unframed += min(1, len(analyze(t, string(framing.ReplaceAll(log, nil)), Options{}).Signatures))
	}
	t.Logf("false alarms in %d passing logs: %d; without the CI system's own lines: %d", len(logs), alarms, unframed)
	if alarms*20 >= len(logs) {
		t.Errorf("%d false alarms in %d logs", alarms, len(logs))
	}
}

func BenchmarkJoinedCorpus(b *testing.B) {
	joined := bytes.Join(corpus(b, "*/*.fail.log.gz"), nil)[:50e6]
	for name, opts := range map[string]Options{"framed": {}, "one command": {Command: "make"}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(joined)))
			for b.Loop() {
				if _, err := Analyze(bytes.NewReader(joined), opts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
