package check

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/fault"
)

func detected() (Suite, error) {
	lint := New("go-lint", Lint, "go vet ./...")
	lint.Reader, lint.Tools = "go", []Tool{{Name: "go"}}
	return Suite{Checks: []Check{lint, New("go-test-fast", Test, "go test ./...")}}, nil
}

func load(t *testing.T, content string) Suite {
	t.Helper()
	suite, err := Load("f.yml", []byte(content), detected)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

const everyKey = `
detect: false
setup:
  run: ./scripts/bootstrap
  inputs: [deps.lock]
keep: [third_party/cache]
checks:
  generate: make generate
  api:
    run: |
      go vet ./...
      go test ./...
    dir: ./services/api/
    inputs: ["services/api/**", go.work]
    needs: generate
    env: {TZ: UTC, GO: 1.20}
    pass_env: [DATABASE_URL]
    timeout: 5m
    profiles: [fast, full]
    on: [push, tag]
    refs: ["refs/tags/v*", main]
    cache: no
    approval: true
    artifacts: [reports/*.xml]
`

func TestEveryKeyIsRead(t *testing.T) {
	suite := load(t, everyKey)
	want := Check{
		Name: "api", Kind: Custom, Needs: []string{"generate"}, Setups: []string{"setup"}, Profiles: []string{"fast", "full"}, On: []string{"push", "tag"},
		Refs: []string{"refs/tags/v*", "refs/{heads,tags}/main"}, Approval: true, Artifacts: []string{"reports/*.xml"},
		Source: "f.yml:10",
		Command: Command{
			Run: "go vet ./...\ngo test ./...", Dir: "services/api", Inputs: []string{"services/api/**", "go.work"},
			Env: map[string]string{"TZ": "UTC", "GO": "1.20"}, PassEnv: []string{"DATABASE_URL"}, Timeout: 5 * time.Minute,
		},
	}
	if got := *suite.Find("api"); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := fmt.Sprint(suite.Names(), suite.Keep, suite.Setups[0].Inputs); got != "[generate api] [/third_party/cache] [deps.lock]" {
		t.Error(got)
	}
}

func TestFilesAsEditorsSaveThemReadAlike(t *testing.T) {
	utf16 := []byte{0xff, 0xfe}
	for _, c := range []byte(everyKey) {
		utf16 = append(utf16, c, 0)
	}
	for name, content := range map[string]string{
		"CRLF": strings.ReplaceAll(everyKey, "\n", "\r\n"), "BOM": "\ufeff" + everyKey, "UTF-16": string(utf16), "markers": "---" + everyKey + "---\n",
	} {
		if !reflect.DeepEqual(load(t, content), load(t, everyKey)) {
			t.Errorf("%s reads differently", name)
		}
	}
}

func TestDetectedChecksCanBeAdjustedReplacedAndDisabled(t *testing.T) {
	suite := load(t, "checks:\n  go-lint: &slow {timeout: 1h}\n  go-test-fast: {enabled: false}\n  own: {<<: *slow, run: x}")
	if lint := suite.Find("go-lint"); lint.Reader != "go" || lint.Timeout != time.Hour || suite.Find("own").Timeout != time.Hour || !suite.Find("go-test-fast").Disabled {
		t.Errorf("%+v", suite)
	}
	suite = load(t, "checks: {go-lint: my-linter}")
	if lint := suite.Find("go-lint"); lint.Reader != "" || lint.Tools != nil || lint.Run != "my-linter" {
		t.Errorf("%+v", lint)
	}
}

func TestMistakesGiveTheLineAndAWayOut(t *testing.T) {
	for content, want := range map[string]string{
		"Checks: {}":                                                `f.yml:1: unknown key "Checks"; did you mean "checks"?`,
		"checks:\n  a: {run: x, timeout: 5}":                        `f.yml:2: "5" is not a duration; write a number with its unit`,
		"checks:\n  a: {run: x, timeout: -1s}":                      `is not a duration`,
		"checks:\n  a:\n    run: x\n    needs: [go-lnt]":            `f.yml:4: "a" needs unknown check "go-lnt"; did you mean "go-lint"?`,
		"checks:\n  a: {run: x, needs: b}\n  b: {run: x, needs: a}": `f.yml:3: needs form a cycle: a -> b -> a`,
		"checks:\n  a: {run: x, needs: b}\n  b: {enabled: false}":   `f.yml:2: "a" needs "b", which is disabled`,
		"checks:\n  go-lnt: {timeout: 1m}":                          `f.yml:2: check "go-lnt" has no command`,
		"checks:\n  a: x\n  a: y":                                   `f.yml:3: "a" is already set on line 2`,
		"checks:\n\ta: x":                                           `f.yml:2: found character that cannot start any token; indent with spaces`,
		"checks:\n  - a":                                            "f.yml:2: expected `name: value` lines",
		"checks:\n  a: false":                                       `f.yml:2: "false" is ambiguous`,
		"checks:\n  a: {run: [x, y]}":                               `f.yml:2: expected one piece of text`,
		"checks:\n  a:\n    run: ! grep -r secret .":                `f.yml:3: YAML drops the leading "!"`,
		"checks:\n  a:\n    run: x\n    inputs:\n    - !docs":       `f.yml:5: YAML drops the leading "!docs"`,
		"checks:\n  a: {run: x, dir: ../up}":                        `lies outside the repository`,
		"checks:\n  a: {run: x, inputs: ['src\\**']}":               `separate folders with /`,
		"checks:\n  a: {run: x, inputs: ['[a']}":                    `not a valid pattern`,
		"checks:\n  a: {run: x, on: [pushh]}":                       `did you mean "push"?`,
		"checks:\n  a: {run: x, cache: maybe}":                      `not a boolean`,
		"checks:\n  a: {run: x, pass_env: 'A, B'}":                  `not a variable name`,
		"checks:\n  a:\n    run:\n      echo a\n      exit 1":       `f.yml:4: YAML joins these lines`,
		"checks:\n  a:\n    run:\n    - x\n    - y":                 "write `run: |`",
		"checks:\n  a: make test &&":                                "f.yml:2: the command has a syntax error: && must be followed",
		"setup: |\n\n  a\n  echo 'b\n  c":                           "f.yml:4: the command has a syntax error",
		"checks:\n  a: {run: x, refs: 'main, next'}":                `list several in brackets`,
		"checks:\n  a:\n    run:make":                               `f.yml:3: put a space after "run:"`,
		"checks:\n  a:\n    run: x\n  timeout: 5m":                  `f.yml:4: "timeout" is a setting; indent it`,
		"checks:\n  a: “make test”":                                 `straight quotes`,
		"checks:\n  a： make":                                        `full-width colon`,
		"checks:\n\u00a0\u00a0a: make":                              `no-break space`,
		"detect:\u00a0no\nchecks:\n  a: x":                          `no-break space`,
		"```yaml\nchecks: {}\n```":                                  "remove the ``` lines",
		"checks:\n  a:\n    run: \"./x\" -y":                        `quote all of it`,
		"keep: ['**']":                                              `name the folders to keep`,
		"setup: {inputs: [a]}":                                      `setup has no command`,
		"checks: {a: x}\n---\nchecks: {b: x}":                       `f.yml:2: a second YAML document`,
		"checks: &loop {<<: *loop}":                                 `f.yml:1:`,
		"# caf\xe9\nchecks: {}":                                     `save the file as UTF-8`,
	} {
		_, err := Load("f.yml", []byte(content), detected)
		if fault.KindOf(err) != fault.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestCommandsThatOnlyResembleMistakesAreRead(t *testing.T) {
	for _, checks := range []string{
		"a:\n    run: >\n      make\n      test", "a:\n    run:\n      make test", "a: &x\n    make test\n  b: *x", "a: make # comment",
		"a: make | tee log", "a: echo “x”",
		"cache: ./test-cache", "a: x\n  timeout: {run: x}", "a: {run: x, refs: '{main,next}'}", "тест: x\n  测试 一: x",
	} {
		if suite := load(t, "detect: no\nchecks:\n  "+checks); suite.Checks[0].Run == "" {
			t.Errorf("%q has no command", checks)
		}
	}
}

func TestSelectOrdersNeedsFirstAndAppliesFilters(t *testing.T) {
	suite := load(t, `
detect: false
checks:
  test: {run: x, needs: generate}
  generate: {run: x, profiles: full}
  slow: {run: x, profiles: full}
  trunk: {run: x, refs: main}
  publish: {run: x, on: tag}
  deploy: {run: x, approval: true}
  smoke: {run: x, needs: deploy}
`)
	for want, filter := range map[string]Filter{
		"generate test deploy smoke": {},
		"generate test trunk":        {Ref: "refs/heads/main", NoEffects: true},
		"generate test slow":         {Profile: "full", NoEffects: true},
		"publish":                    {Event: OnTag},
		"slow":                       {Names: []string{"slow", "slow"}},
	} {
		checks, err := suite.Select(filter)
		if got := strings.Join((&Suite{Checks: checks}).Names(), " "); err != nil || got != want {
			t.Errorf("%+v: got %q, %v; want %q", filter, got, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	f.Add("checks: {a: &a {run: x, needs: [b]}, b: {<<: [*a], needs: []}}")
	f.Fuzz(func(t *testing.T, content string) {
		suite, err := Load("f.yml", []byte(content), detected)
		if err != nil {
			if fault.KindOf(err) != fault.Usage || !strings.HasPrefix(err.Error(), "f.yml") {
				t.Fatal(err)
			}
			return
		}
		checks, err := suite.Select(Filter{})
		if err != nil {
			t.Fatal(err)
		}
		for i, c := range checks {
			for _, need := range c.Needs {
				if (&Suite{Checks: checks[:i]}).Find(need) == nil {
					t.Fatalf("%s comes before %s, which it needs", c.Name, need)
				}
			}
		}
	})
}

func TestAFileMayMentionEcho(t *testing.T) {
	for _, entry := range []string{"", "echo: {enabled: false}", "echo: {on: [tag]}"} {
		suite := load(t, "checks:\n  a: {run: make, needs: [echo]}\n  "+entry)
		if suite.Find("echo") != nil || len(suite.Find("a").Needs) > 0 {
			t.Errorf("%q left %+v", entry, suite.Checks)
		}
	}
	if own := load(t, "checks: {echo: make, a: {run: make, needs: [echo]}}"); len(own.Find("a").Needs) != 1 {
		t.Error("a check of the user's own that is named echo is no longer needed")
	}
}
