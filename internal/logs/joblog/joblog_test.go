package joblog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestALogIsWholeOrCutBetweenCharactersWithAnExactMark(t *testing.T) {
	mark := regexp.MustCompile(`… \((\d+) bytes cut: [^)]*\) …\n`)
	limits, dir, random := limits{head: 40, tail: 16}, t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var input strings.Builder
		pieces := []string{"a", "é", "日", "😀", "\n"}[:4+random.IntN(2)]
		for range 1 + random.IntN(80) {
			input.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, writer := input.String(), &Writer{dir: dir, limits: limits}
		for rest := text; rest != ""; {
			n := min(len(rest), 1+random.IntN(30))
			if _, err := writer.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := writer.Close(); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(Path(dir))
		stored := string(content)
		context := fmt.Sprintf("%q was stored as %q", text, stored)
		at := mark.FindStringSubmatchIndex(stored)
		if at == nil {
			if stored != text || len(text) > int(limits.head+2*limits.tail)+utf8.UTFMax {
				t.Fatal(context)
			}
			continue
		}
		cut, _ := strconv.Atoi(stored[at[2]:at[3]])
		tail := stored[at[1]:]
		head := text[:len(text)-len(tail)-cut]
		if !utf8.ValidString(stored) || !strings.HasSuffix(text, tail) || len(tail) < int(limits.tail/2) || stored[:at[0]] != strings.TrimSuffix(head, "\n")+"\n" {
			t.Fatal(context)
		}
	}
}
