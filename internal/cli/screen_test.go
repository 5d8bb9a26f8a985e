package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/screens")

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

// A file in testdata/screens has a command line, the engine's replies, and the output when piped and on a terminal.
// ␛ stands for the escape character.
func TestScreens(t *testing.T) {
	paths, _ := filepath.Glob("testdata/screens/*.txtar") // the pattern is valid
	if len(paths) == 0 {
		t.Fatal("there are no screens")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			screen, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := string(txtar.Format(screen))
			screen.Files = slices.DeleteFunc(screen.Files, func(file txtar.File) bool { return file.Name != "reply" })
			var replies []reply
			for _, file := range screen.Files {
				replies = append(replies, answer(200, strings.ReplaceAll(string(file.Data), "␛", "\x1b")))
			}
			line := strings.TrimPrefix(string(screen.Comment), "actiond ")
			screen.Files = append(screen.Files,
				txtar.File{Name: "piped", Data: transcript(newSession(t, replies...), line)},
				txtar.File{Name: "terminal", Data: transcript(newSession(t, replies...).onTerminal(80, 24), line)})
			got := txtar.Format(screen)
			if *update {
				err = os.WriteFile(path, got, 0o644)
			} else if string(got) != want {
				t.Errorf("%s differs, and -update would make it:\n%s", path, got)
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func transcript(s *session, line string) []byte {
	code := s.exec(line)
	text := s.out.String()
	if s.err.String() != "" {
		text += "[stderr]\n" + s.err.String()
	}
	return fmt.Appendf(nil, "%s[%v]\n", strings.ReplaceAll(text, "\x1b", "␛"), code)
}
