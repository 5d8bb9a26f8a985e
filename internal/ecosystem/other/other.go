// Package other describes the ecosystems that have no built-ins, so that their tests are not passed over in silence.
package other

import (
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{Name: "other", Conventions: conventions},
		Guard:     spec.Guard{Launchers: []string{"perl"}},
	}
}

var conventions = []detect.Convention{
	{
		Name: "elixir-tests", What: "Elixir", Extensions: []string{".exs"}, Anywhere: []string{"*_test"},
		Manifests: []string{"mix.exs"}, Run: "mix test", Runners: []string{"mix test", "mix coveralls"},
		Interpreters: []string{"elixir"}, Example: "test/shop_test.exs",
	},
	{
		Name: "erlang-tests", What: "Erlang", Extensions: []string{".erl"}, InTests: []string{"*_SUITE", "*_tests"},
		Manifests: []string{"rebar.config"}, Run: "rebar3 do eunit, ct", Runners: []string{"eunit", "rebar3 ct"},
		Example: "test/shop_SUITE.erl",
	},
	{
		Name: "swift-tests", What: "Swift", Extensions: []string{".swift"},
		Anywhere: []string{"*Tests", "*Test", "*Spec"}, Holds: []string{"XCTAssert", "#expect", "expect("},
		Manifests: []string{"Package.swift"}, Run: "swift test",
		Runners: []string{"swift test", "xcodebuild", "fastlane"}, Example: "Tests/ShopTests/CartTests.swift",
	},
	{
		Name: "dart-tests", What: "Dart", Extensions: []string{".dart"}, InTests: []string{"*_test"},
		Manifests: []string{"pubspec.yaml"}, Run: "dart test", Runners: []string{"dart test", "flutter test", "melos"},
		Example: "test/cart_test.dart",
	},
	{
		Name: "perl-tests", What: "Perl", Extensions: []string{".t"}, InTests: []string{"*"},
		Holds:     []string{"use Test", "use strict"},
		Manifests: []string{"Makefile.PL", "Build.PL", "dist.ini", "cpanfile"}, Run: "prove -lr {folder}",
		Runners: []string{"prove", "yath", "dzil test", "Build test"}, Interpreters: []string{"perl"},
		Example: "t/basic.t",
	},
	{
		Name: "lua-tests", What: "Lua", Extensions: []string{".lua"}, InTests: []string{"*_spec", "test_*", "*_test"},
		Manifests: []string{".busted"}, Run: "busted {folder}",
		Runners:      []string{"busted", "luarocks test", "vusted", "PlenaryBustedDirectory"},
		Interpreters: []string{"lua", "luajit", "nvim"}, Example: "spec/cart_spec.lua",
	},
	{
		Name: "haskell-tests", What: "Haskell", Extensions: []string{".hs"},
		InTests:   []string{"*Spec", "*Test", "*Tests", "Main"},
		Manifests: []string{"stack.yaml", "cabal.project", "package.yaml"}, Run: "cabal test",
		Runners: []string{"cabal test", "stack test"}, Example: "test/Spec.hs",
	},
	{
		Name: "clojure-tests", What: "Clojure", Extensions: []string{".clj", ".cljc", ".cljs"},
		InTests: []string{"*_test"}, Manifests: []string{"project.clj", "deps.edn"}, Run: "lein test",
		Runners: []string{"lein test", "kaocha", "bb test"}, Example: "test/shop/cart_test.clj",
	},
	{
		Name: "r-tests", What: "R", Extensions: []string{".R", ".r"}, InTests: []string{"test-*", "test_*", "testthat"},
		Manifests: []string{"DESCRIPTION"}, Run: "Rscript -e 'testthat::test_local()'",
		Runners: []string{"testthat", "CMD check", "devtools test"}, Example: "tests/testthat/test-cart.R",
	},
	{
		Name: "julia-tests", What: "Julia", Extensions: []string{".jl"}, InTests: []string{"runtests"},
		Manifests: []string{"Project.toml"}, Run: "julia --project -e 'using Pkg; Pkg.test()'",
		Runners: []string{"Pkg.test"}, Interpreters: []string{"julia"}, Example: "test/runtests.jl",
	},
	{
		Name: "zig-tests", What: "Zig", Extensions: []string{".zig"}, Anywhere: []string{"build"},
		Holds: []string{"addTest("}, Manifests: []string{"build.zig"}, Run: "zig build test",
		Runners: []string{"zig build test", "zig test"}, Example: "build.zig",
	},
	{
		Name: "crystal-tests", What: "Crystal", Extensions: []string{".cr"}, InTests: []string{"*_spec"},
		Manifests: []string{"shard.yml"}, Run: "crystal spec", Runners: []string{"crystal spec"},
		Example: "spec/cart_spec.cr",
	},
	{
		Name: "powershell-tests", What: "Pester", Extensions: []string{".ps1"},
		Anywhere: []string{"*.Tests", "*.tests"}, Run: "pwsh -Command Invoke-Pester -CI",
		Runners: []string{"Invoke-Pester"}, Example: "Cart.Tests.ps1",
	},
}
