package rust

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// retain keeps what cargo has built of the dependencies between runs.
func retain(tree *git.Tree, suite *check.Suite) {
	var targets, crates []string
	for _, file := range tree.Files {
		dir, name := path.Split(file.Path)
		if name != "Cargo.toml" {
			continue
		}
		if crates = append(crates, dir); mayHaveCargoTarget(tree, dir) {
			targets = append(targets, dir+"target")
			suite.Caches = append(suite.Caches, cargoCaches("/"+dir+"target")...)
		}
	}
	if len(targets) == 0 {
		return
	}
	followed := []string{"!**/{src,tests,benches,examples}/**/*.rs"} // by cargo itself
	if !slices.ContainsFunc(crates, func(dir string) bool { return runsWhileCompiling(tree, dir) }) {
		followed = append(followed, "!**/*.md")
	}
	forget := check.Setup{Name: "cargo-forget", SelfContained: true, OnlyTidies: true, Command: check.Command{
		Run: detect.HelperCommand + "cargo-forget" + detect.Prefixed(" ", targets), Timeout: check.DefaultTimeout,
		Inputs: followed,
	}}
	suite.Setups = slices.Insert(suite.Setups, 0, forget)
	for i := range suite.Checks {
		if c := &suite.Checks[i]; c.HasCommand() {
			c.Setups = append([]string{forget.Name}, c.Setups...)
		}
	}
}

// runsWhileCompiling reports whether a crate has a build script or is a macro. Either may read any file.
func runsWhileCompiling(tree *git.Tree, dir string) bool {
	const maxManifestSize = 1 << 20
	if tree.Has(dir + "build.rs") {
		return true
	}
	var manifest struct {
		Package struct{ Build any } // a path, or false
		Lib     map[string]any
	}
	content, err := tree.Read(context.Background(), dir+"Cargo.toml", maxManifestSize)
	if err != nil || toml.Unmarshal(content, &manifest) != nil {
		return true
	}
	hasScript := manifest.Package.Build != nil && manifest.Package.Build != false
	return hasScript || manifest.Lib["proc-macro"] == true || manifest.Lib["proc_macro"] == true
}

// mayHaveCargoTarget leaves out the members of a workspace, which build in its folder.
func mayHaveCargoTarget(tree *git.Tree, dir string) bool {
	isCrate := func(above string) bool { return tree.Has(path.Join(above, "Cargo.toml")) }
	isMember := slices.ContainsFunc(detect.Upward(strings.TrimSuffix(dir, "/"))[1:], isCrate)
	return !isMember || tree.Has(dir+"Cargo.lock")
}

// cargoCaches names the files whose names hold a hash. The programs beside them would outlive
// their sources, and cargo links them anew at no cost.
func cargoCaches(target string) (patterns []string) {
	for _, profile := range []string{"/*/", "/*/*/"} { // the latter under --target
		for _, cache := range []string{".fingerprint/", "build/", "deps/", "incremental/",
			"examples/*-????????????????*"} {
			patterns = append(patterns, target+profile+cache)
		}
	}
	return append(patterns, target+"/.rustc_info.json", target+"/CACHEDIR.TAG", "!"+target+"/tmp/**")
}

// forgetCrates has cargo build the tree's own packages again, and keeps their dependencies. Cargo
// does not know what a macro or build script reads, and never empties the folder that a script writes.
func forgetCrates(s helper.Session, targets []string) error {
	files, err := s.Files()
	for _, file := range files {
		if path.Base(file) != "Cargo.toml" {
			continue
		}
		var manifest struct{ Package struct{ Name string } }
		content, _ := s.Read(file)
		if toml.Unmarshal(content, &manifest) != nil || manifest.Package.Name == "" {
			continue // cargo says what is wrong with it
		}
		for _, target := range targets {
			err = errors.Join(err, forgetCrate(filepath.Join(s.Dir, target), manifest.Package.Name))
		}
	}
	return err
}

func forgetCrate(target, name string) (err error) {
	const hash = "-????????????????"
	for _, folder := range []string{"*/.fingerprint/", "*/build/", "*/*/.fingerprint/", "*/*/build/"} {
		found, _ := fs.Glob(os.DirFS(target), folder+name+hash) // no valid name spoils the pattern
		for _, dir := range found {
			if dir = filepath.Join(target, dir); disk.LeadsWithin(dir, target) {
				err = errors.Join(err, disk.RemoveAll(dir))
			}
		}
	}
	return err
}
