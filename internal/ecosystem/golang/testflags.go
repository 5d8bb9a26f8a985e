package golang

import (
	"slices"
	"strings"
)

// testCommand is the arguments of a `go test` whose packages can be reused one by one.
type testCommand struct {
	flags      []string // each as one word
	buildFlags []string // those of them that `go list` and `go build` take too
	patterns   []string
}

// The flags that we understand: they change what a package's tests do, and nothing else.
var (
	buildSwitches = strings.Fields("race trimpath buildvcs modcacherw msan asan")
	buildSettings = strings.Fields("tags mod p ldflags gcflags asmflags")
	testSwitches  = strings.Fields("short v json failfast fullpath")
	testSettings  = strings.Fields("run skip timeout parallel cpu vet count")
)

// parseTestCommand reports false for a command that must run as it is.
func parseTestCommand(args []string) (command testCommand, understood bool) {
	for i, listsPackages := 0, true; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			// A word after the packages and a further flag is for the tests.
			if !listsPackages || strings.HasSuffix(args[i], ".go") {
				return command, false
			}
			command.patterns = append(command.patterns, args[i])
			continue
		}
		listsPackages = len(command.patterns) == 0
		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		isSetting := slices.Contains(buildSettings, name) || slices.Contains(testSettings, name)
		isBuilds := slices.Contains(buildSettings, name) || slices.Contains(buildSwitches, name)
		if isSetting && !hasValue && i+1 < len(args) {
			i++
			value, hasValue = args[i], true
		}
		isKnown := isSetting && hasValue || slices.Contains(buildSwitches, name) || slices.Contains(testSwitches, name)
		if !isKnown || defeatsReuse(name, value) {
			return command, false
		}
		flag := "-" + name
		if hasValue {
			flag += "=" + value
		}
		if command.flags = append(command.flags, flag); isBuilds {
			command.buildFlags = append(command.buildFlags, flag)
		}
	}
	return command, true
}

// has reports whether the last of the flags with that name is one of these.
func (c testCommand) has(name string, spellings ...string) bool {
	for _, flag := range slices.Backward(c.flags) {
		if start, _, _ := strings.Cut(flag, "="); start == name {
			return slices.Contains(spellings, flag)
		}
	}
	return false
}

// defeatsReuse reports whether a value asks for more runs, lets Go edit go.mod, or builds the commit in.
func defeatsReuse(name, value string) bool {
	switch name {
	case "count":
		return value != "1"
	case "mod":
		return value == "mod"
	case "buildvcs":
		return value != "false"
	}
	return false
}

func (c testCommand) printsJSON() bool { return c.has("-json", "-json", "-json=true", "-json=1") }

// keepsOrder reports whether packages must come in Go's order: for whoever reads the text, or as they take turns.
func (c testCommand) keepsOrder() bool { return !c.printsJSON() || c.has("-p", "-p=1") }
