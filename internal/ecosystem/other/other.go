// Package other describes the ecosystems that have no built-ins, so that their tests are not passed over in silence.
package other

import (
	"strings"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "other", Conventions: conventions, Everywhere: []string{"CMakeLists.txt", "meson.build"},
		},
		Variables: spec.Variables{
			Passed: strings.Fields(`
				CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH
				PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR NIX_CFLAGS_COMPILE NIX_LDFLAGS GEM_HOME GEM_PATH RBENV_ROOT
				RBENV_VERSION DOTNET_ROOT`),
			SearchPaths: strings.Fields("CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH"),
		},
		Tools: toolchain.Signs{
			Pins: []string{".ruby-version"}, Managers: []string{"$RBENV_ROOT|~/.rbenv"},
			Versions:     map[string]string{"ruby": "-v"},
			Interpreters: []string{"ruby"}, Packages: []string{"lib/ruby/gems/*/gems"},
		},
		Files: spec.Files{LocalPaths: []string{"Gemfile", "composer.json"}},
		Diagnosis: spec.Diagnosis{
			ForeignFolders: []string{"/gems/"},
			Fields: map[string]func(spec.Failure) string{
				"phpTest": func(f spec.Failure) string { return f.Test[strings.LastIndexByte(f.Test, '\\')+1:] },
			},
		},
		Guard: spec.Guard{
			Settings:  []string{`\.shellcheckrc|CMakeLists\.txt|\.rspec|Rakefile|phpunit\.xml(\.dist)?`},
			Launchers: []string{"ruby", "perl"},
		},
	}
}

var native = []string{"ctest", "meson test", "ninja test", "make check", "bazel test"}

var conventions = []detect.Convention{
	{
		Name: "ruby-tests", What: "Ruby", Extensions: []string{".rb"}, InTests: []string{"*_test", "test_*"},
		Manifests: []string{"Gemfile", "Rakefile"}, Run: "bundle exec rake test",
		Runners:      []string{"rake test", "rails test", "bundle exec rake", "minitest", "testrb"},
		Interpreters: []string{"ruby"}, Example: "test/models/user_test.rb",
	},
	{
		Name: "rspec-tests", What: "RSpec", Extensions: []string{".rb"}, InTests: []string{"*_spec"},
		Manifests: []string{"Gemfile", ".rspec"}, Run: "bundle exec rspec",
		Runners: []string{"rspec", "parallel_rspec", "rake spec", "bundle exec rake"}, Interpreters: []string{"ruby"},
		Example: "spec/user_spec.rb",
	},
	{
		Name: "bats-tests", What: "Bats", Extensions: []string{".bats"}, Anywhere: []string{"*"},
		Run: "bats -r {folder}", Runners: []string{"bats"}, Example: "test/cli.bats",
	},
	{
		Name: "shell-tests", What: "shell", Extensions: []string{".sh", ".bash", ".zsh"},
		Anywhere: []string{"*.test", "*_spec"}, InTests: []string{"test_*", "test-*", "*_test", "*-test", "*_tests"},
		Loose: true, Run: "bash {file}", Runners: []string{"shellspec", "shunit2", "bashunit", "bash_unit", "zunit"},
		Interpreters: []string{"sh", "bash", "dash", "zsh"}, Example: "tests/test_cli.sh",
	},
	{
		Name: "php-tests", What: "PHP", Extensions: []string{".php"}, InTests: []string{"*Test", "*Cest", "*Spec"},
		Manifests: []string{"composer.json", "phpunit.xml", "phpunit.xml.dist"}, Run: "vendor/bin/phpunit",
		Runners:      []string{"phpunit", "pest", "paratest", "codecept", "phpspec", "artisan test", "composer test"},
		Interpreters: []string{"php"}, Example: "tests/Unit/UserTest.php",
	},
	{
		Name: "cmake-tests", What: "CTest", Extensions: []string{".txt"}, Anywhere: []string{"CMakeLists"},
		Holds: []string{
			"enable_testing(", "enable_testing (", "ENABLE_TESTING(", "include(CTest", "include (CTest", "add_test(",
			"_discover_tests(",
		},
		Manifests: []string{"CMakeLists.txt"},
		Run:       "cmake -B build && cmake --build build && cd build && ctest --output-on-failure", Runners: native,
		Example: "CMakeLists.txt",
	},
	{
		Name: "meson-tests", What: "Meson", Extensions: []string{".build"}, Anywhere: []string{"meson"},
		Holds: []string{"\ntest(", " test(", "\ttest("}, Manifests: []string{"meson.build"},
		Run: "meson setup build && meson test -C build", Runners: native, Example: "meson.build",
	},
	{
		Name: "c-tests", What: "C or C++", Extensions: []string{".c", ".cc", ".cpp", ".cxx"},
		Anywhere: []string{"*_test", "*_unittest"},
		InTests:  []string{"test_*", "test-*", "*-test", "*_tests", "*Test", "check_*"}, Loose: true,
		YieldsTo:  []string{"cmake-tests", "meson-tests"},
		Manifests: []string{"configure.ac", "CMakeLists.txt", "meson.build"}, Run: "make check", Runners: native,
		Interpreters: []string{"cc", "gcc", "g++", "c++", "clang", "clang++"}, Example: "tests/test_list.c",
	},
	{
		Name: "dotnet-tests", What: ".NET", Extensions: []string{".csproj", ".fsproj", ".vbproj"},
		Anywhere: []string{"*Test", "*Tests", "*.Specs", "*.tests", "tests"}, Run: "dotnet test {file}",
		Runners: []string{"dotnet test"}, Example: "tests/Shop.Tests/Shop.Tests.csproj",
	},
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
