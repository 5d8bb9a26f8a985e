package plan

import (
	"slices"
	"testing"
)

func TestPnpmsOwnSetUpStrandsNoTest(t *testing.T) {
	files := with(nil, "a.test.js", "", "package.json", `{"scripts": {"unit": "jest"}}`, workflowFile,
		workflowOf("{uses: pnpm/setup@v1, with: {runtime: node@26}}", "pnpm ci", "npm run unit"))
	suite := suiteOf(t, files)
	if got := detectIn(t, files); !slices.Equal(got, []string{"web-test: npm run unit"}) {
		t.Errorf("got %q", got)
	}
	if len(suite.Pins) != 1 || suite.Pins[0].Program != "node" || suite.Pins[0].Version != "26" {
		t.Errorf("got the pins %+v", suite.Pins)
	}
}
