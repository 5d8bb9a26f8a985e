package workflow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
)

const header = "on: push\njobs:\n  test:\n    runs-on: self-hosted\n"

func planOf(source, job string, want map[string]string) (*Plan, error) {
	return Choose(check.WorkflowJob{
		Workflow: check.Workflow{File: "ci.yml", Job: job, Matrix: want}, Content: []byte(source), Ref: "refs/heads/main",
	})
}

// run returns the result and what the commands printed.
func run(t *testing.T, source string) (Result, string) {
	t.Helper()
	plan, err := planOf(source, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return runPlan(t, plan)
}

func runPlan(t *testing.T, plan *Plan) (Result, string) {
	t.Helper()
	var log, output bytes.Buffer
	result, err := plan.Run(t.Context(), Host{
		Workspace: t.TempDir(), Temp: t.TempDir(), Log: &log,
		Env: []string{"PATH=" + os.Getenv("PATH"), "GH_TOKEN=made-up"},
		Exec: func(ctx context.Context, command Command) (int, error) {
			cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = command.Dir, command.Env, &output, &output
			err := cmd.Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return exit.ExitCode(), nil
			}
			return 0, err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, output.String()
}

func TestStepsShareEnvOutputsAndPath(t *testing.T) {
	source := `on:
  push:
    branches:
env: {A: workflow, B: workflow, C: workflow}
defaults: {run: {working-directory: sub}}
jobs:
  test:
    runs-on: self-hosted
    strategy: {matrix: {v: ["3.10", 4]}}
    env: {B: job, C: job}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
      - {uses: actions/cache@v4, id: cache}
      - id: first
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: .
        run: |
          mkdir -p sub bin
          printf '#!/bin/sh\necho tool' > bin/tool; chmod +x bin/tool
          echo "$PWD/bin" >> "$GITHUB_PATH"
          printf 'D<<END\none\ntwo=2\nEND\n' >> "$GITHUB_ENV"
          echo 'answer=a<<b' >> "$GITHUB_OUTPUT"
      - env: {C: "step-${{ env.C }}"}
        run: echo $A $B $C $D '${{ steps.first.outputs.answer }}' ${{ matrix.v }} $(tool) ${PWD##*/} $GITHUB_REF_NAME "[$GH_TOKEN]"
`
	for name, variant := range map[string]string{"plain": source, "CR": strings.ReplaceAll(source, "\n", "\r"), "saved on Windows": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		result, output := run(t, variant)
		if want := "workflow job step-job one two=2 a<<b 3.10 tool sub main []\n"; output != want || result.Verification != verdict.Pass {
			t.Errorf("%s: got %q, %+v", name, output, result)
		}
	}
}

func TestConditionsFollowTheJobsStatus(t *testing.T) {
	result, output := run(t, header+`    steps:
      - {id: soft, run: exit 9, continue-on-error: true}
      - {run: echo soft, if: "steps.soft.outcome == 'failure' && steps.soft.conclusion == 'success'"}
      - {run: echo early, if: failure()}
      - {name: Tests, run: exit 3}
      - {run: echo implied, if: "${{ true }}"}
      - {run: echo failure, if: failure()}
      - {run: "echo ${{ job.status }}; exit 4", if: "${{ !cancelled() }}"}
`)
	if output != "soft\nfailure\nfailure\n" || result.Verification != verdict.Fail || result.ExitCode != 3 || !strings.Contains(result.Summary, "Tests") {
		t.Errorf("got %q, %+v", output, result)
	}
}

func TestVerdicts(t *testing.T) {
	const steps = "    steps:\n      - uses: actions/checkout@v4\n      - run: 'true'\n      - "
	for _, c := range []struct {
		job     string
		want    verdict.Verification
		summary string
	}{
		{steps + "run: false | cat", verdict.Pass, "2 steps"},
		{steps + "{run: false | cat, shell: bash}", verdict.Fail, "failed"},
		{steps + "{run: exit 2, shell: 'sh -u {0}'}", verdict.Fail, "failed"},
		{steps + "{run: ls, working-directory: absent}", verdict.Fail, "failed"},
		{steps + "run: echo nonsense >> $GITHUB_ENV", verdict.Fail, "failed"},
		{steps + "{run: exec sleep 60, timeout-minutes: 0.001}", verdict.Fail, "failed"},
		{"    timeout-minutes: 0.001\n" + steps + "run: exec sleep 60", verdict.Fail, "timed out"},
		{steps + "uses: example/lint@v1", verdict.Unknown, "action example/lint@v1 (line 8)"},
		{steps + "uses: ./.github/setup-all", verdict.Unknown, "action ./"},
		{steps + "{uses: example/deploy@v1, if: github.ref == 'refs/heads/release'}", verdict.Pass, "1 step"},
		{steps + "{uses: actions/checkout@v4, with: {repository: a/b}}", verdict.Unknown, "actions/checkout"},
		{steps + "{run: dir, shell: cmd}", verdict.Unknown, "shell cmd"},
		{steps + "{run: exit 1, if: vars.GO == 'true'}", verdict.Unknown, "vars.go"},
		{steps + "{run: exit 1, if: github.event.head_commit.message}", verdict.Unknown, "github.event"},
		{steps + `{run: 'test -z "$K"', env: {K: "${{ secrets.K }}"}}`, verdict.Unknown, "secrets.k"},
		{steps + `{run: exit 1, if: "env.K != ''", env: {K: "${{ secrets.K }}"}}`, verdict.Unknown, "secrets.k"},
		{steps + `{run: exit 1, if: false, env: {K: "${{ secrets.K }}"}}`, verdict.Pass, "1 step"},
		{steps + "run: echo '::set-output name=a::b'", verdict.Unknown, "set-output"},
		{"    container: alpine\n    services: {db: {image: postgres}}\n" + steps + "run: ls", verdict.Unknown, "container alpine; service db"},
		{"    strategy: {matrix: '${{ fromJSON(vars.m) }}'}\n" + steps + "run: ls", verdict.Unknown, "the matrix depends on"},
		{"    if: github.event_name == 'schedule'\n" + steps + "run: ls", verdict.Unknown, "`if` is false"},
		{"    steps: [{run: ls}]", verdict.Unknown, "no actions/checkout step ran"},
		{"    steps: [{uses: actions/checkout@v4}]", verdict.Unknown, "no `run:` step ran"},
	} {
		if result, _ := run(t, header+c.job); result.Verification != c.want || !strings.Contains(result.Summary, c.summary) {
			t.Errorf("%s\ngot %+v", c.job, result)
		}
	}
}

func TestStepFilesDoNotFollowLinksOutOfTheJob(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "private")
	if err := os.WriteFile(outside, []byte("LEAK=yes\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	result, output := run(t, header+"    steps:\n      - run: ln -sf "+outside+" $GITHUB_ENV\n      - {run: echo $LEAK, if: always()}")
	if output != "\n" || result.Verification != verdict.Fail {
		t.Errorf("got %q, %+v", output, result)
	}
}

func TestMatrixIsExpandedAsOnGitHub(t *testing.T) {
	w, err := Parse("ci.yml", []byte(header+`    strategy:
      matrix:
        size: [1, 2]
        db: ${{ fromJSON('["pg", "my"]') }}
        exclude: [{size: 2, db: my}]
        include: [{fast: false}, {db: pg, fast: true}, {tag: "3.10", size: 3.10}]
    steps: [{run: ls}]`))
	if err != nil {
		t.Fatal(err)
	}
	plans, err := w.Plans("TEST", Origin{})
	var got []string
	for _, plan := range plans {
		got = append(got, fmt.Sprintf("%s %#v %#v", plan.Name, member(plan.matrix, "fast"), member(plan.matrix, "tag")))
	}
	want := []string{"test (1, pg) true <nil>", "test (1, my) false <nil>", "test (2, pg) true <nil>", `test (3.10, 3.1) <nil> "3.10"`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMatrixMayUseAliasesExpressionsAndCapitals(t *testing.T) {
	w, err := Parse("ci.yml", []byte(`on: push
jobs:
  first:
    runs-on: self-hosted
    strategy: &shared
      matrix:
        Python: [&old "3.10", 2026-01-02]
        include: [{Tag: *old, python: 4}, "${{ fromJSON('{\"python\": 5, \"a\": 6}') }}"]
    steps: [{run: ls}]
  Second: {runs-on: self-hosted, strategy: *shared, steps: [{run: ls}]}
`))
	if err != nil {
		t.Fatal(err)
	}
	plans, err := w.Plans("second", Origin{})
	var got []string
	for _, plan := range plans {
		got = append(got, plan.Name)
	}
	want := []string{"Second (3.10)", "Second (2026-01-02)", "Second (3.10, 4)", "Second (6, 5)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPlanPrefersThisOperatingSystem(t *testing.T) {
	const source = "on: push\njobs:\n  test:\n    runs-on: ${{ matrix.os }}\n" +
		"    strategy: {matrix: {os: [windows-latest, macos-15, ubuntu-latest]}}\n    steps: [{run: ls}]"
	if plan, err := planOf(source, "", nil); err != nil || systemOf(plan.Name) != runtime.GOOS || len(plan.NotCovered) > 0 {
		t.Errorf("got %+v, %v", plan, err)
	}
	if plan, err := planOf(source, "", map[string]string{"os": "windows-latest"}); err != nil || len(plan.NotCovered) != 1 {
		t.Errorf("got %+v, %v", plan, err)
	}
	if _, err := planOf(source, "", map[string]string{"os": "beos"}); err == nil || !strings.Contains(err.Error(), "test (macos-15)") {
		t.Errorf("got %v", err)
	}
}

func TestInvalidWorkflowGivesItsLine(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	const valid = header + "    steps: [{run: ls}]\n"
	for _, c := range []struct{ source, job, want string }{
		{"", "", "ci.yml:1: "},
		{header + "    steps:\n      - run: a: b\n", "", "ci.yml:6: "},
		{header + "    steps:\n      - run: ls\n        shel: sh\n", "", `ci.yml:7: unexpected key "shel"`},
		{header + "    steps:\n      - run: ls\n      - run: echo ${{ a = b }}\n", "", "ci.yml:7: invalid expression"},
		{header + "    strategy: {matrix: {a: [1], exclude: [{a: 1}]}}\n    steps: [{run: ls}]", "", "ci.yml:5: the matrix has no entries"},
		{valid, "tset", `did you mean "test"?`},
		{valid + "  lint: {runs-on: x, steps: [{run: ls}]}", "", "choose one of test, lint"},
		{aliases, "", "aliases expand too far"},
	} {
		if _, err := planOf(c.source, c.job, nil); err == nil || !strings.Contains(err.Error(), c.want) || fault.KindOf(err) != fault.Usage {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func evaluate(expression string) (string, error) {
	e := &evaluator{
		workflow: &Workflow{file: "ci.yml"},
		contexts: object{"matrix": object{"Items": []any{object{"n": 1.0}, object{"n": 2.5}}}},
		files:    fstest.MapFS{"a/go.sum": {Data: []byte("x")}},
	}
	value := e.text(&actionlint.String{Value: "${{ " + expression + " }}", Pos: &actionlint.Pos{Line: 1}})
	return value, e.err
}

var expressions = map[string]string{
	"'Abc' == 'aBC'": "true", "null == 0": "true", "'1' == true": "true", "'x' != 0": "true", "'x' < 1 || 'x' >= 1": "false",
	"'' || 0 || 'last'": "last", "'a' && 0": "0", "!'false'": "false", "'it''s }}'": "it's }}",
	"matrix.items[1].n": "2.5", "matrix.items[7].n": "", "join(matrix.items.*.n, '+')": "1+2.5", "contains(matrix.items.*.n, '1')": "true",
	"contains('Hello', 'ELL')": "true", "startsWith('refs/tags/v1', 'refs/TAGS')": "true", "endsWith('a', 'b')": "false",
	"format('{{{0}}} {1}', 'a', 2)": "{a} 2", `toJSON(fromJSON('["<"]'))`: "[\n  \"<\"\n]", "case(false, 'a', true, 'b', 'c')": "b", "case(false, 'a', 'c')": "c",
	"hashFiles('**/go.sum') == hashFiles('a') && hashFiles('a') != ''": "true", "hashFiles('**', '!a')": "",
}

func TestExpressions(t *testing.T) {
	for expression, want := range expressions {
		if got, err := evaluate(expression); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
		}
	}
	for _, expression := range []string{"nope()", "contains('a')", "matrx.a", "fromJSON('{')"} {
		if _, err := evaluate(expression); err == nil {
			t.Errorf("%s was accepted", expression)
		}
	}
}

func FuzzBadInputIsAUsageError(f *testing.F) {
	for expression := range expressions {
		f.Add(expression)
	}
	f.Add("{a: [1, {b: x}], include: [{a: 1, c: '${{ 1 }}'}]}")
	f.Fuzz(func(t *testing.T, input string) {
		_, expressionErr := evaluate(input)
		_, planErr := planOf(header+"    steps: [{run: ls}]\n    strategy:\n      matrix: "+input, "", nil)
		for _, err := range []error{expressionErr, planErr} {
			if err != nil && fault.KindOf(err) != fault.Usage {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestScriptsHaveTheFolderThatTheyRunIn(t *testing.T) {
	plan, err := planOf("defaults: {run: {working-directory: api}}\n"+header+"    steps: [{run: ./a}, {run: ./b, working-directory: web}]", "", nil)
	if err != nil || !slices.Equal(plan.Scripts(), []Script{{"api", "./a"}, {"web", "./b"}}) {
		t.Errorf("got %v, %v", plan.Scripts(), err)
	}
}
