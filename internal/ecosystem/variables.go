package ecosystem

import (
	"slices"
	"strings"

	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
)

// Standard returns those of a caller's variables that every check gets.
func Standard(caller environ.Env) environ.Env {
	env := Unsalted(caller.Select(Known().Variables.Passed...))
	env["CI"] = "true"
	return env
}

// Unsalted cuts from the variables what Prepare adds anew for each command.
func Unsalted(env environ.Env) environ.Env {
	for name, salt := range Known().Variables.Salts {
		if own, _, salted := strings.Cut(env[name], salt); salted {
			env[name] = strings.TrimSuffix(own, ",")
		}
	}
	return env
}

// Downloads returns the further variables that set-up gets.
func Downloads(caller environ.Env) environ.Env { return caller.Select(Known().Variables.Downloads...) }

// Prepare completes a command's environment, so that its tools judge the tree under test and nothing else.
func Prepare(launch *spec.Launch) error {
	for _, prepare := range Known().Prepare {
		if err := prepare(launch); err != nil {
			return err
		}
	}
	return nil
}

// SourceVariables names the variables that list sources outside a tree, from which these ecosystems are absent.
func SourceVariables(absent []string) (names []string) {
	for ecosystem, name := range Known().Variables.Sources {
		if !slices.Contains(absent, ecosystem) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
