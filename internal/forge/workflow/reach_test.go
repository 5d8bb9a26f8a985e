package workflow

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
)

const checkout = "    steps:\n      - uses: actions/checkout@v4\n"

func jobIn(source, name, event string, called map[string]string) check.WorkflowJob {
	job := check.WorkflowJob{
		Workflow: check.Workflow{File: "ci.yml", Job: name, Event: event, Repository: "acme/shop"},
		Content:  []byte(source), Called: map[string][]byte{}, SHA: "abc", Ref: "refs/heads/topic", Base: "main",
	}
	for file, content := range called {
		job.Called[file] = []byte(content)
	}
	return job
}

func TestWhatAJobCanReach(t *testing.T) {
	const both = "on: [push, pull_request]\njobs:\n  test:\n    runs-on: any\n" + checkout
	action := map[string]string{".github/greet/action.yml": `name: greet
inputs: {who: {default: world}, loud: {default: false}}
outputs: {said: {value: "${{ steps.say.outputs.text }}"}}
runs:
  using: composite
  steps:
    - {id: say, shell: bash, run: 'echo "text=${{ inputs.who }} $MOOD ${GITHUB_ACTION_PATH##*/}" >> $GITHUB_OUTPUT'}
    - {shell: bash, run: exit 4, if: "inputs.loud == 'true'"}
`}
	reusable := map[string]string{"unit.yml": `on: {workflow_call: {inputs: {n: {type: number, default: 2}, on: {type: boolean}}}}
jobs:
  first: {runs-on: any, outputs: {x: "${{ steps.a.outputs.x }}"}, steps: [{id: a, run: echo x=7 >> $GITHUB_OUTPUT}]}
  second:
    needs: first
    runs-on: any
    steps: [{uses: actions/checkout@v4}, {run: "echo ${{ toJSON(inputs.n) }} ${{ inputs.on }} ${{ needs.first.outputs.x }}"}]
`}
	const caller = "on: push\njobs:\n  call: {name: Unit, uses: ./unit.yml, with: {n: '3'}}\n"
	const dynamic = `on: push
jobs:
  plan: {runs-on: any, outputs: {all: "${{ steps.a.outputs.all }}"}, steps: [{id: a, run: 'echo all=[1,2] >> $GITHUB_OUTPUT'}]}
  unit:
    needs: plan
    runs-on: any
    strategy: {matrix: {part: "${{ fromJSON(needs.plan.outputs.all) }}"}}
` + checkout + "      - run: echo ${{ matrix.part }}\n"
	for name, c := range map[string]struct {
		job             check.WorkflowJob
		want            verdict.Verification
		output, summary string
	}{
		"steps that judge no code": {
			jobIn(both+"      - uses: dtolnay/rust-toolchain@stable\n      - run: sudo apt-get install -y jq\n      - run: echo a\n"+
				"      - {uses: codecov/codecov-action@v5, if: vars.X, with: {token: '${{ secrets.T }}'}}", "", "", nil),
			verdict.Pass, "a\n", "1 step",
		},
		"the command of an action": {
			jobIn(both+"      - {uses: nick-fields/retry@v3, with: {command: echo a; exit 1}}", "", "", nil), verdict.Fail, "a\n", "",
		},
		"a composite action": {
			jobIn(both+"      - {id: g, uses: ./.github/greet, env: {MOOD: glad}}\n      - run: echo ${{ steps.g.outputs.said }} [$MOOD]", "", "", action),
			verdict.Pass, "world glad greet []\n", "2 steps",
		},
		"its failure": {
			jobIn(both+"      - {uses: ./.github/greet, with: {loud: true}}\n      - run: echo a", "", "", action), verdict.Fail, "", "greet",
		},
		"a reusable workflow": {jobIn(caller, "Unit / second", "", reusable), verdict.Pass, "3 false 7\n", ""},
		"a computed matrix":   {jobIn(dynamic, "unit", "", nil), verdict.Pass, "1\n", ""},
		"its entry by name":   {jobIn(dynamic, "unit (2)", "", nil), verdict.Pass, "2\n", ""},
		"a checkout with a path": {
			jobIn(strings.Replace(both, "@v4", "@v4\n        with: {path: src/app}", 1)+"      - run: ls . src", "", "", nil),
			verdict.Pass, ".:\nsrc\n\nsrc:\napp\n", "",
		},
		"a step of another event": {
			jobIn(both+"      - run: echo a\n      - {run: exit 1, if: github.event.pull_request.base.ref}", "", "", nil),
			verdict.Pass, "a\n", "--event pull_request",
		},
		"one that names it": {
			jobIn(both+"      - run: echo a\n      - {run: exit 1, if: github.event_name == 'pull_request'}", "", "", nil),
			verdict.Pass, "a\n", "--event pull_request",
		},
		"a pull request": {
			jobIn(both+"      - run: echo $GITHUB_BASE_REF $GITHUB_HEAD_REF ${{ github.event.pull_request.head.sha }} $(grep -c draft $GITHUB_EVENT_PATH)", "", "pull_request", nil),
			verdict.Pass, "main topic abc 1\n", "",
		},
		"variables from an expression": {
			jobIn(both+"      - run: echo $A\n        env: ${{ fromJSON('{\"A\":1}') }}", "", "", nil), verdict.Pass, "1\n", "",
		},
		"newer syntax": {
			jobIn("description: d\nconcurrency: {group: g, queue: max}\n"+both+"      - {run: echo a, background: false}\n      - wait-all: true", "", "", nil),
			verdict.Pass, "a\n", "",
		},
		"a step in the background": {
			jobIn(both+"      - {run: echo a, background: true}\n      - run: echo b", "", "", nil), verdict.Unknown, "b\n", "background",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := Choose(c.job)
			if err != nil {
				t.Fatal(err)
			}
			result, output := runPlan(t, plan)
			if result.Verification != c.want || output != c.output || !strings.Contains(fmt.Sprint(result), c.summary) {
				t.Errorf("got %q, %+v", output, result)
			}
		})
	}
	if _, err := Choose(jobIn(caller, "call", "", reusable)); err == nil || !strings.Contains(err.Error(), "Unit / first") {
		t.Errorf("one of several called jobs stands for all: %v", err)
	}
}

func TestAFailureNamesWhatWasLackingBeforeIt(t *testing.T) {
	for steps, want := range map[string]string{
		"[{uses: actions/checkout@v4}, {run: exit 1}, {uses: a/b@v1, if: always()}]":     "",
		"[{uses: a/b@v1}, {run: exit 1}]":                                                "action a/b@v1",
		"[{uses: actions/checkout@v4}, {run: exit 1, env: {K: '${{ secrets.K }}'}}]":     "secrets.k",
		"[{uses: actions/checkout@v4}, {run: exit 1, env: {T: '${{ github.token }}'}}]":  "",
		"[{uses: actions/checkout@v4}, {run: test $T, env: {T: '${{ github.token }}'}}]": "github.token",
	} {
		if result, _ := run(t, header+"    steps: "+steps); !strings.HasPrefix(result.Lacked, want) || want == "" && result.Lacked != "" {
			t.Errorf("%s: got %+v", steps, result)
		}
	}
}

func TestJobsAreNamedAsByTheRunner(t *testing.T) {
	long := strings.Repeat("x", 120)
	w, err := Parse("ci.yml", []byte(header+"    strategy: {matrix: {with: [{os: linux, cc: [gcc, 9]}], flags: ['', -race, "+long+"]}}\n    steps: [{run: ls}]"))
	if err != nil {
		t.Fatal(err)
	}
	plans, _ := w.Plans("", Origin{})
	var got []string
	for _, plan := range plans {
		got = append(got, plan.Name)
	}
	want := []string{"test (linux, gcc, 9)", "test (linux, gcc, 9, -race)", ("test (linux, gcc, 9, " + long)[:97] + "..."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
