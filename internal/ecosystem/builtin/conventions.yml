# How test suites look. The keys are explained at the type convention. Each example must be found by its own entry.

- name: ruby-tests
  what: Ruby
  extensions: [.rb]
  inTests: ["*_test", "test_*"]
  manifests: [Gemfile, Rakefile]
  run: bundle exec rake test
  runners: [rake test, rails test, bundle exec rake, minitest, testrb]
  interpreters: [ruby]
  example: test/models/user_test.rb
- name: rspec-tests
  what: RSpec
  extensions: [.rb]
  inTests: ["*_spec"]
  manifests: [Gemfile, .rspec]
  run: bundle exec rspec
  runners: [rspec, parallel_rspec, rake spec, bundle exec rake]
  interpreters: [ruby]
  example: spec/user_spec.rb
- name: bats-tests
  what: Bats
  extensions: [.bats]
  anywhere: ["*"]
  run: bats -r {folder}
  runners: [bats]
  example: test/cli.bats
- name: shell-tests
  what: shell
  extensions: [.sh, .bash, .zsh]
  anywhere: ["*.test", "*_spec"]
  inTests: ["test_*", "test-*", "*_test", "*-test", "*_tests"]
  loose: true
  run: bash {file}
  runners: [shellspec, shunit2, bashunit, bash_unit, zunit]
  interpreters: [sh, bash, dash, zsh]
  example: tests/test_cli.sh
- name: php-tests
  what: PHP
  extensions: [.php]
  inTests: ["*Test", "*Cest", "*Spec"]
  manifests: [composer.json, phpunit.xml, phpunit.xml.dist]
  run: vendor/bin/phpunit
  runners: [phpunit, pest, paratest, codecept, phpspec, artisan test, composer test]
  interpreters: [php]
  example: tests/Unit/UserTest.php
- name: cmake-tests
  what: CTest
  extensions: [.txt]
  anywhere: [CMakeLists]
  holds: ["enable_testing(", "enable_testing (", "ENABLE_TESTING(", "include(CTest", "include (CTest", "add_test(", "_discover_tests("]
  manifests: [CMakeLists.txt]
  run: cmake -B build && cmake --build build && cd build && ctest --output-on-failure
  runners: &native [ctest, meson test, ninja test, make check, bazel test]
  example: CMakeLists.txt
- name: meson-tests
  what: Meson
  extensions: [.build]
  anywhere: [meson]
  holds: ["\ntest(", " test(", "\ttest("]
  manifests: [meson.build]
  run: meson setup build && meson test -C build
  runners: *native
  example: meson.build
- name: c-tests
  what: C or C++
  extensions: [.c, .cc, .cpp, .cxx]
  anywhere: ["*_test", "*_unittest"]
  inTests: ["test_*", "test-*", "*-test", "*_tests", "*Test", "check_*"]
  loose: true
  yieldsTo: [cmake-tests, meson-tests]
  manifests: [configure.ac, CMakeLists.txt, meson.build]
  run: make check
  runners: *native
  interpreters: [cc, gcc, g++, c++, clang, clang++]
  example: tests/test_list.c
- name: dotnet-tests
  what: .NET
  extensions: [.csproj, .fsproj, .vbproj]
  anywhere: ["*Test", "*Tests", "*.Specs", "*.tests", tests]
  run: dotnet test {file}
  runners: [dotnet test]
  example: tests/Shop.Tests/Shop.Tests.csproj
- name: elixir-tests
  what: Elixir
  extensions: [.exs]
  anywhere: ["*_test"]
  manifests: [mix.exs]
  run: mix test
  runners: [mix test, mix coveralls]
  interpreters: [elixir]
  example: test/shop_test.exs
- name: erlang-tests
  what: Erlang
  extensions: [.erl]
  inTests: ["*_SUITE", "*_tests"]
  manifests: [rebar.config]
  run: rebar3 do eunit, ct
  runners: [eunit, rebar3 ct]
  example: test/shop_SUITE.erl
- name: swift-tests
  what: Swift
  extensions: [.swift]
  anywhere: ["*Tests", "*Test", "*Spec"]
  holds: [XCTAssert, "#expect", "expect("]
  manifests: [Package.swift]
  run: swift test
  runners: [swift test, xcodebuild, fastlane]
  example: Tests/ShopTests/CartTests.swift
- name: dart-tests
  what: Dart
  extensions: [.dart]
  inTests: ["*_test"]
  manifests: [pubspec.yaml]
  run: dart test
  runners: [dart test, flutter test, melos]
  example: test/cart_test.dart
- name: perl-tests
  what: Perl
  extensions: [.t]
  inTests: ["*"]
  holds: ["use Test", "use strict"]
  manifests: [Makefile.PL, Build.PL, dist.ini, cpanfile]
  run: prove -lr {folder}
  runners: [prove, yath, dzil test, Build test]
  interpreters: [perl]
  example: t/basic.t
- name: lua-tests
  what: Lua
  extensions: [.lua]
  inTests: ["*_spec", "test_*", "*_test"]
  manifests: [.busted]
  run: busted {folder}
  runners: [busted, luarocks test, vusted, PlenaryBustedDirectory]
  interpreters: [lua, luajit, nvim]
  example: spec/cart_spec.lua
- name: haskell-tests
  what: Haskell
  extensions: [.hs]
  inTests: ["*Spec", "*Test", "*Tests", Main]
  manifests: [stack.yaml, cabal.project, package.yaml]
  run: cabal test
  runners: [cabal test, stack test]
  example: test/Spec.hs
- name: clojure-tests
  what: Clojure
  extensions: [.clj, .cljc, .cljs]
  inTests: ["*_test"]
  manifests: [project.clj, deps.edn]
  run: lein test
  runners: [lein test, kaocha, bb test]
  example: test/shop/cart_test.clj
- name: r-tests
  what: R
  extensions: [.R, .r]
  inTests: ["test-*", "test_*", testthat]
  manifests: [DESCRIPTION]
  run: Rscript -e 'testthat::test_local()'
  runners: [testthat, CMD check, devtools test]
  example: tests/testthat/test-cart.R
- name: julia-tests
  what: Julia
  extensions: [.jl]
  inTests: [runtests]
  manifests: [Project.toml]
  run: julia --project -e 'using Pkg; Pkg.test()'
  runners: [Pkg.test]
  interpreters: [julia]
  example: test/runtests.jl
- name: zig-tests
  what: Zig
  extensions: [.zig]
  anywhere: [build]
  holds: [addTest(]
  manifests: [build.zig]
  run: zig build test
  runners: [zig build test, zig test]
  example: build.zig
- name: crystal-tests
  what: Crystal
  extensions: [.cr]
  inTests: ["*_spec"]
  manifests: [shard.yml]
  run: crystal spec
  runners: [crystal spec]
  example: spec/cart_spec.cr
- name: powershell-tests
  what: Pester
  extensions: [.ps1]
  anywhere: ["*.Tests", "*.tests"]
  run: pwsh -Command Invoke-Pester -CI
  runners: [Invoke-Pester]
  example: Cart.Tests.ps1

# Tests in a language that has built-ins, outside every project that those test.
- name: go-tests
  what: Go
  language: go
  extensions: [.go]
  anywhere: ["*_test"]
  run: go test ./...
  runners: [go test, gotestsum, ginkgo]
  example: cart/cart_test.go
- name: python-tests
  what: Python
  language: python
  extensions: [.py]
  anywhere: ["test_*", "*_test"]
  holds: ["def test", TestCase]
  run: python3 -m pytest {folder}
  runners: [pytest, unittest, tox, nox, manage.py test]
  interpreters: [python, python3]
  example: tests/test_cart.py
- name: javascript-tests
  what: JavaScript or TypeScript
  language: node
  extensions: [.js, .mjs, .cjs, .jsx, .ts, .mts, .cts, .tsx]
  anywhere: ["*.test", "*.spec", "*_test"]
  holds: ["test(", "it(", "describe(", assert]
  manifests: [package.json, deno.json, deno.jsonc]
  run: node --test
  runners: [jest, vitest, mocha, ava, jasmine, karma, node --test, bun test, deno test, playwright test, npm test, pnpm test, yarn test]
  interpreters: [node, tsx, deno, bun]
  example: web/cart.test.js
- name: jvm-tests
  what: Java, Kotlin or Scala
  language: java
  extensions: [.java, .kt, .scala, .groovy]
  inTests: ["*Test", "*Tests", "*Spec", "*Suite"]
  manifests: [build.sbt, build.xml, build.mill, build.sc]
  run: sbt test
  runners: [sbt, mill, ant, mvn, mvnw, gradle, gradlew, bazel test]
  example: src/test/scala/com/example/CartSpec.scala
- name: rust-tests
  what: Rust
  language: rust
  extensions: [.rs]
  inTests: ["*"]
  holds: ["#[test]"]
  run: cargo test
  runners: [cargo test, nextest, bazel test]
  example: tests/cart.rs
