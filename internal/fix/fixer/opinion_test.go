package fixer

import (
	"strings"
	"testing"
	"time"

	"actiond/internal/testing/testkit"
)

// padding fails on a name with a space after it.
var padding = files{
	".actiond.yml": "detect: false\nchecks:\n  unit: python3 -m unittest\n",
	"names.py":     "def clean(name):\n    return name\n",
	"test_names.py": "import unittest\n\nfrom names import clean\n\n\nclass NamesTest(unittest.TestCase):\n" +
		"    def test_end(self):\n        self.assertEqual(clean('ab '), 'ab')\n",
}

const (
	halfFix  = `echo 'My private reasoning.'; sed -i 's/return name$/return name.rstrip()/' names.py`
	wholeFix = `sed -i 's/return name.*/return name.strip()/' names.py`
)

func testOf(call, want string) string {
	return `sed "s/clean('ab '), 'ab'/` + call + ", " + want + `/" test_names.py >test_more.py`
}

// opinionated has an agent that plays three parts: its first try, the second opinion, and its answer to that.
func opinionated(t *testing.T, first, opinion, again string) (project, Request) {
	testkit.Need(t, "python3")
	p := newProject(t, padding)
	request := p.request(`case $(cat) in *"Test another agent"*) ` + opinion + `;; *"A reviewer has added"*) ` + again + `;; *) ` + first + `;; esac`)
	request.Rounds = DefaultRounds
	return p, request
}

func TestASecondOpinionSendsAHalfFixBack(t *testing.T) {
	p, request := opinionated(t, halfFix, testOf("clean(' ab')", "'ab'"), "test -e test_more.py && "+wholeFix)
	result := p.fix(request, Fixed)
	if result.Evidence != SecondOpinion || result.AgentRuns() != 3 || strings.Join(result.Files, " ") != "names.py" {
		t.Errorf("got %+v", result)
	}
	contains(t, read(t, result.Patch), "name.strip()")
	briefing := read(t, result.Logs, "jobs/round1-opinion/briefing.md")
	contains(t, briefing, "test_end", "+    return name.rstrip()")
	lacks(t, briefing, "private reasoning")
}

func TestAPatchThatStillFailsTheSecondOpinionNeedsReview(t *testing.T) {
	for name, again := range map[string]string{
		"it gives up":        "true",
		"it edits the test":  "echo >test_more.py; echo 'VERSION = 2' >>names.py",
		"it breaks the rest": "echo 'def clean(name): pass' >names.py",
	} {
		t.Run(name, func(t *testing.T) {
			p, request := opinionated(t, halfFix, testOf("clean(' ab')", "'ab'"), again)
			result := p.fix(request, NeedsReview, "a test from the second opinion fails")
			contains(t, read(t, result.Opinion.Tests), "clean(' ab')")
			contains(t, read(t, result.Patch), "rstrip")
		})
	}
}

func TestAWrongTestFromTheSecondOpinionIsLeftToAPerson(t *testing.T) {
	p, request := opinionated(t, wholeFix, testOf("clean('ab')", "'AB'"), "echo 'CANNOT FIX: nothing asks for capitals'")
	result := p.fix(request, NeedsReview, "a test from the second opinion fails", "nothing asks for capitals")
	contains(t, read(t, result.Patch), "name.strip()")
}

func TestOnlyTestsThatRanAreASecondOpinion(t *testing.T) {
	for opinion, reason := range map[string]string{
		"echo 'Looks right to me.'":             "it wrote no test",
		"sleep 600":                             "it was stopped after",
		"echo 'broken' >names.py":               "it wrote no test",
		"mkdir tests; echo x >tests/notes":      "no check was seen to run",
		"echo 'def (' >test_more.py":            "its tests do not run",
		"echo 'import unittest' >test_names.py": "removed or skipped",
	} {
		t.Run(opinion, func(t *testing.T) {
			p, request := opinionated(t, wholeFix, opinion, "false")
			if strings.HasPrefix(opinion, "sleep") {
				request.AgentTimeout = 3 * time.Second
			}
			if result := p.fix(request, Fixed, "no second opinion", reason); result.Evidence != TestsAlone {
				t.Errorf("the evidence is %s", result.Evidence)
			}
		})
	}
}

func TestASecondOpinionCountsAgainstTheRoundsAndCanBeOff(t *testing.T) {
	p, request := opinionated(t, halfFix, testOf("clean(' ab')", "'ab'"), wholeFix)
	request.Rounds = 2
	if result := p.fix(request, NeedsReview, "second opinion fails"); result.AgentRuns() != 2 {
		t.Errorf("it ran %d times", result.AgentRuns())
	}
	request.Rounds = 1
	p.fix(request, Fixed, "rounds are spent")
	request.Rounds, request.Agent.SecondOpinion = 3, new(false)
	if result := p.fix(request, Fixed); result.Opinion != nil || result.Evidence != TestsAlone {
		t.Errorf("got %+v", result)
	}
}

func TestAnAgentMayAnswerInPlaceOfAFix(t *testing.T) {
	p, request := opinionated(t, halfFix+"; echo '**CANNOT FIX:** the rule is unclear'", "", "")
	if result := p.fix(request, Unfixed, "cannot fix this: the rule is unclear"); result.Answer != CannotFix || result.Patch != "" {
		t.Errorf("got %+v", result)
	}
	request.Agent.Command = wholeFix + "; echo 'TEST OUT OF DATE: spaces are kept now'"
	if result := p.fix(request, NeedsReview, "out of date: spaces are kept now"); result.Answer != TestOutdated {
		t.Errorf("got %+v", result)
	}
	request.Agent.Command = "cat" // the briefing's own offer is no answer
	if result := p.fix(request, Unfixed, "changed nothing"); result.Answer != "" {
		t.Errorf("got %+v", result)
	}
}

func TestTheBriefingsCommandRunsInTheAgentsShell(t *testing.T) {
	if testkit.Need(t, "go"); testing.Short() {
		t.Skip("runs Go")
	}
	content := files{}
	for name, text := range goProject {
		content["lib dir/"+name] = text
	}
	p := newProject(t, content)
	result := p.fix(p.request(`sed -n '/^## To run/,/^## Rec/p' | grep -v '^[#`+"`"+`]' | sh`), Unfixed)
	contains(t, read(t, result.Logs, "jobs/round1-agent/output.log"), "Add(2, 3) = -1")
	briefing := read(t, result.Logs, "jobs/round1-agent/briefing.md")
	contains(t, briefing, "likeliest first\n\n```text\nlib dir/calc.go\n")
	lacks(t, briefing, "--- PASS", "=== RUN", "ACTIOND_")
}
