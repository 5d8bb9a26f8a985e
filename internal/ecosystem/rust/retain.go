package rust

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/sys/git"
)

// retain keeps what cargo has built of the dependencies between runs.
func retain(tree *git.Tree, suite *check.Suite) {
	var targets []string
	for _, file := range tree.Files {
		if dir, name := path.Split(file.Path); name == "Cargo.toml" && mayHaveCargoTarget(tree, dir) {
			targets = append(targets, dir+"target")
			suite.Caches = append(suite.Caches, cargoCaches("/"+dir+"target")...)
		}
	}
	if len(targets) == 0 {
		return
	}
	forget := check.Setup{Name: "cargo-forget", SelfContained: true, OnlyTidies: true, Command: check.Command{
		Run: detect.HelperCommand + "cargo-forget" + detect.Prefixed(" ", targets), Timeout: check.DefaultTimeout,
		Inputs: []string{"!**/{src,tests,benches,examples}/**/*.rs", "!**/*.md"}, // cargo follows these itself
	}}
	suite.Setups = slices.Insert(suite.Setups, 0, forget)
	for i := range suite.Checks {
		if c := &suite.Checks[i]; c.HasCommand() {
			c.Setups = append([]string{forget.Name}, c.Setups...)
		}
	}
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
