package fixer

import "testing"

func TestAPatchThatHoldsThePasswordOfAURLIsRejectedAndMasked(t *testing.T) {
	const password = "Pw9xQ2mZ7vLk4Rt"
	p := newProject(t, files{".actiond.yml": "detect: false\nchecks:\n  unit: {run: test -e done, pass_env: [DATABASE]}\n"})
	p.env["DATABASE"] = "postgres://app:" + password + "@db/app"
	result := p.fix(p.request(`echo "$DATABASE" | cut -d: -f3 | cut -d@ -f1 | tee done`), Rejected, "value of a secret variable")
	lacks(t, read(t, result.Patch)+result.Rounds[0].Message, password)
}
