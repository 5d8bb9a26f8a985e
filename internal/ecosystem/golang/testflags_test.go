package golang

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const asItIs = "runs as it is"

var testCommands = map[string]string{
	"./...":                       "[] [] [./...]",
	"-short -json ./a ./b":        "[-short -json] [] [./a ./b]",
	"./a --run X -tags=e2e -race": "[-run=X -tags=e2e -race] [-tags=e2e -race] [./a]",
	"-count 1 -p 1 -run -v .":     "[-count=1 -p=1 -run=-v] [-p=1] [.]",
	"-v":                          "[-v] [] []",
	"-count=2 .":                  asItIs,
	"-coverprofile=c.out .":       asItIs,
	"-shuffle=on .":               asItIs,
	"-exec sudo .":                asItIs,
	"-mod=mod .":                  asItIs,
	"-buildvcs .":                 asItIs,
	". -args -v":                  asItIs,
	". -v word":                   asItIs,
	". -- -v":                     asItIs,
	". -run":                      asItIs,
	"a_test.go a.go":              asItIs,
}

func TestOnlyFlagsThatWeKnowAreUnderstood(t *testing.T) {
	for args, want := range testCommands {
		got := asItIs
		if command, understood := parseTestCommand(strings.Fields(args)); understood {
			got = fmt.Sprint(command.flags, command.buildFlags, command.patterns)
		}
		if got != want {
			t.Errorf("go test %s: got %s, want %s", args, got, want)
		}
	}
}

func TestTheLastOfAFlagCounts(t *testing.T) {
	for args, want := range map[string]bool{
		".": true, "-json .": false, "-json -json=false .": true, "-json -p 1 .": true, "-json -p=1 -p=4 .": false,
	} {
		if command, _ := parseTestCommand(strings.Fields(args)); command.keepsOrder() != want {
			t.Errorf("go test %s: want %v for keeping the order", args, want)
		}
	}
}

// The command that we pass on to Go must mean what the user's does.
func FuzzParseTestCommand(f *testing.F) {
	for args := range testCommands {
		f.Add(args)
	}
	f.Fuzz(func(t *testing.T, args string) {
		command, understood := parseTestCommand(strings.Split(args, " "))
		if !understood {
			return
		}
		again, understood := parseTestCommand(slices.Concat(command.flags, command.patterns))
		if !understood || fmt.Sprint(again) != fmt.Sprint(command) {
			t.Errorf("%q became %q, and then %q", args, command, again)
		}
	})
}
