package shell

import (
	"slices"
	"strings"
	"testing"
)

func show(calls []Call) string {
	var shown []string
	for _, call := range calls {
		text := strings.Join(call.Words, ",") + call.Then
		if assignments := call.Assignments(); len(assignments) > 0 {
			text = strings.Join(assignments, " ") + " " + text
		}
		if call.Redirected {
			text += ">"
		}
		shown = append(shown, "["+text+"]")
	}
	return strings.Join(shown, "")
}

func TestCallsAreReadAsTheShellReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		`a "b; c" 'd && e' f\ g # h; i`:        "[a,b; c,d && e,f g]",
		"A=1 a && b || c | d 2>&1; e":          "[A=1 a&&][b||][c|][d>][e]",
		"a \\\n  --b\r\nc":                     "[a,--b][c]",
		`"$DIR"/a.sh $(b c)`:                   "[$DIR/a.sh,$(b c)][b,c]",
		"for f in t/*.sh; do\n  sh $f\ndone":   "[for,f,in,t/*.sh][sh,$f]",
		"cat <<EOF\nrm -r x\nEOF\nb":           "[cat>][b]",
		"if a; then b; fi":                     "[a][b]",
		"if [ -d x ] && a 'b c'; then":         "[[,-d,x,]&&][a,b c]",
		"name: it's broken\nrun: a --b | c\n)": "[name:][s,broken][run:,a,--b|][c]",
		"a > b (c)":                            "[a>][b][c]",
		"":                                     "",
	} {
		if got := show(Calls(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestReachableEntersQuotedCommandsButNoMessages(t *testing.T) {
	got := show(Reachable(`echo "a b" && sh -c 'c; d "e f"' $(g h)`))
	if want := `[sh,-c,c; d "e f",$(g h)][c][d,e f][e,f][g,h]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyAPlaceholderOnlyPrints(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, `echo "Error: no test specified" && exit 1`: true, "echo 'a; b'; true # c": true,
		"echo a > b": false, "echo $(a)": false, "echo a | sh": false, "[[ -f a ]]": false, "echo '": false, "A=1": false,
	} {
		if got := OnlyPrints(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzCalls(f *testing.F) {
	for _, seed := range []string{"A=1 a 'b' \"c $(d)\" | e", "for a in b; do `c \\`d\\``", "a (b) ${{ c }} <<E\n'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, call := range Reachable(text) {
			if len(call.Written) == 0 || len(call.Written) < len(call.Words) {
				t.Fatalf("%q gives %+v", text, call)
			}
		}
		OnlyPrints(text)
		if strings.ContainsAny(text, "\x00\r\\") || strings.ToValidUTF8(text, "") != text {
			return // the parser changes or refuses these
		}
		calls := Calls("a " + Quote(text))
		if len(calls) != 1 || !slices.Equal(calls[0].Words, []string{"a", text}) {
			t.Fatalf("%q comes back as %+v", text, calls)
		}
	})
}
