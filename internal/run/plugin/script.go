package plugin

import (
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/shell"
	"actiond/internal/sys/config"
)

// inTree runs the script in $0. A plugin is called with "--repo TREE", which puts the tree in $2.
const inTree = `cd "$2" && eval "$0"`

// scriptInTree returns the arguments of sh for a plugin that runs a script in the tree under test.
func scriptInTree(script string) []string { return []string{"-c", inTree, script} }

// Script returns the shell command that the plugin runs in the tree under test, if that is all it does.
func (p Plugin) Script() string {
	if n := len(p.Args); p.Command == "sh" && n > 0 && slices.Equal(p.Args, scriptInTree(p.Args[n-1])) {
		return p.Args[n-1]
	}
	return ""
}

// Expand returns the keys of an entry, with `run` written as a command and its arguments.
func Expand(entry config.Entry) config.Plugin {
	if entry.Run != "" {
		entry.Command, entry.Args = "sh", scriptInTree(entry.Run)
	}
	return entry.Plugin
}

// argv returns the plugin's command line. A script that it hands to a shell is made strict, like a check's `run`.
func argv(keys config.Plugin) ([]string, error) {
	args := slices.Clone(keys.Args)
	if i := scriptIndex(keys.Command, args); i >= 0 {
		script, err := shell.Strict(args[i])
		if err != nil {
			return nil, fault.New(fault.Usage, "its script has a syntax error on %v", err)
		}
		args[i] = script
	}
	return append([]string{keys.Command}, args...), nil
}

// scriptIndex finds the script of `sh -c SCRIPT` among the arguments, or returns -1.
func scriptIndex(command string, args []string) int {
	if !slices.Contains([]string{"sh", "dash", "bash"}, filepath.Base(command)) {
		return -1
	}
	takesScript := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"):
			takesScript = takesScript || strings.Contains(arg, "c")
			i += strings.Count(strings.ToLower(arg), "o") // each takes an option's name
		case !takesScript:
			return -1
		case arg == inTree && i+1 < len(args):
			return i + 1
		default:
			return i
		}
	}
	return -1
}
