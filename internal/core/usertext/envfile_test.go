package usertext

import (
	"maps"
	"strings"
	"testing"
)

var onlyHome = map[string]string{"HOME": "/home/u"}

func TestEnvFileIsReadAsPeopleWriteIt(t *testing.T) {
	got, err := ParseEnv(".env", []byte("\ufeff# settings\r\n\r\n"+`export A=one
  B = two words  # why
C="say \"hi\" # here" # why
D='pa$$word $x\n'
MARKER=# self-heal: true
EMPTY= # nothing
BIN=~/bin/$A/${A}s
PRICE=5$
KEY="first
second"`+"\rLAST=a#b"), onlyHome)
	want := map[string]string{
		"A": "one", "B": "two words", "C": `say "hi" # here`, "D": `pa$$word $x\n`, "MARKER": "# self-heal: true", "EMPTY": "",
		"BIN": "/home/u/bin/one/ones", "PRICE": "5$", "KEY": "first\nsecond", "LAST": "a#b",
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAmbiguousEnvLineIsRefusedWithoutShowingItsValue(t *testing.T) {
	for _, line := range []string{"hunter2", `A="hunter2`, `A='hunter2' more`, "A=x$hunter2", "A=$(cat hunter2)", "export A=hunter2 B=2", "A=“hunter2”"} {
		_, err := ParseEnv(".env", []byte("OK=1\n"+line+"\n"), onlyHome)
		if err == nil || !strings.HasPrefix(err.Error(), ".env:2: ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func FuzzEnvValueSurvivesSingleQuotes(f *testing.F) {
	f.Add("A=\"$HOME\\\n#")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseEnv(".env", []byte(text), onlyHome) // it must end, without a panic
		value := strings.NewReplacer("'", "", "\r", "").Replace(text)
		if got, err := ParseEnv(".env", []byte("A='"+value+"'"), onlyHome); err != nil || got["A"] != value {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
