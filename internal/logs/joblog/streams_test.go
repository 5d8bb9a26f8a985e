package joblog

import (
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestStderrIsMarkedWhileALogGrowsAndNotPastItsHead(t *testing.T) {
	const head = 60
	random := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		dir := t.TempDir()
		log, marks, seen := NewStreams(dir), NewStderrMarks(dir), 0
		log.log.limits = limits{head: head, tail: 100}
		follow := func() {
			text, _ := os.ReadFile(Path(dir))
			for ; seen < len(text); seen++ {
				if got, want := marks.At(int64(seen)), text[seen] == 'e' && seen < head; got != want {
					t.Fatalf("byte %d of %q: stderr is %v", seen, text, got)
				}
			}
		}
		for range 1 + random.IntN(20) {
			i := random.IntN(2)
			if _, err := io.WriteString([]io.Writer{log.Stdout(), log.Stderr()}[i], strings.Repeat("oe"[i:i+1], 1+random.IntN(9))); err != nil {
				t.Fatal(err)
			}
			follow()
		}
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
		if follow(); seen == 0 {
			t.Fatal("the log is empty")
		}
		marks.Close()
	}
}
