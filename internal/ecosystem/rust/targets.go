package rust

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/ecosystem/helper"
)

// docTests names the target of all examples in documentation.
const docTests = "doc tests"

// target is what `cargo test` can be narrowed to. It is never narrowed to a package, which would change features.
type target struct {
	name     string   // its first source file
	selector []string // of cargo's
	headings []string // by which cargo announces its programs, as libtest names a unit
}

type metadata struct {
	Packages []struct {
		ID      string
		Path    string `json:"manifest_path"`
		Targets []struct {
			Name          string
			Kind          []string
			Source        string   `json:"src_path"`
			Features      []string `json:"required-features"`
			Test, Doctest bool
		}
	}
	Defaults []string `json:"workspace_default_members"`
}

// coversWorkspace reads the arguments of `cargo test`. It understands only those that leave the choice of tests open.
func coversWorkspace(args []string) (covers, understood bool) {
	switches := strings.Fields(`--workspace --all --locked --frozen --offline --no-fail-fast --all-features
		--no-default-features --release -r --verbose -v`)
	valued := strings.Fields("--features -F --profile --jobs -j --color")
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(switches, args[i]):
			covers = covers || name == "--workspace" || name == "--all"
		case !slices.Contains(valued, name):
			return false, false
		case !hasValue:
			i++
		}
	}
	return covers, true
}

// listTargets returns what `cargo test` would run, or nothing if that is not known.
func listTargets(s helper.Session, cargo string, args []string) (targets []*target) {
	isWhole, understood := coversWorkspace(args)
	if !understood {
		return nil
	}
	s.Out = io.Discard // `cargo test` has the same complaints
	var found metadata
	text, err := s.Output(nil, cargo, "metadata", "--no-deps", "--offline", "--format-version=1")
	if err != nil || json.Unmarshal([]byte(text), &found) != nil {
		return nil
	}
	add := func(name, heading string, selector ...string) {
		at := slices.IndexFunc(targets, func(t *target) bool { return slices.Equal(t.selector, selector) })
		if at < 0 {
			at, targets = len(targets), append(targets, &target{name: name, selector: selector})
		}
		targets[at].headings = append(targets[at].headings, heading)
	}
	for _, pkg := range found.Packages {
		if !isWhole && !slices.Contains(found.Defaults, pkg.ID) {
			continue
		}
		for _, t := range pkg.Targets {
			crate := strings.ReplaceAll(t.Name, "-", "_")
			source, _ := filepath.Rel(filepath.Dir(pkg.Path), t.Source) // both are absolute
			switch kind := strings.Join(t.Kind, " "); {
			case !t.Test || len(t.Features) > 0: // to name one whose features are off is an error
			case slices.Contains([]string{"bin", "test", "example", "bench"}, kind):
				add(t.Source, crate+" "+source, "--"+kind, t.Name)
			default:
				add(t.Source, crate+" "+source, "--lib")
			}
			if t.Doctest {
				add(docTests, crate+" Doc-tests", "--doc")
			}
		}
	}
	return targets
}
