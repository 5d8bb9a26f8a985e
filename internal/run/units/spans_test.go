package units

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASpanIsFoundWhereverItMovesAndNotOnceItIsEdited(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		lines := make(lineHashes, 2+random.IntN(30))
		for i := range lines {
			lines[i] = random.Uint64()
		}
		start := random.IntN(len(lines))
		count := 1 + random.IntN(len(lines)-start)
		wanted, _ := lines.span(start, count)
		if moved := slices.Insert(slices.Clone(lines), random.IntN(start+1), random.Uint64()); moved.lacks(wanted) {
			t.Fatalf("lines %d+%d were lost when one was added above", start, count)
		}
		if lines[start+random.IntN(count)]++; !lines.lacks(wanted) {
			t.Fatalf("lines %d+%d were found after an edit", start, count)
		}
	}
}
