package check

import (
	"strings"
	"testing"
)

func TestACheckIsSelectedExactlyWhenNothingSpeaksAgainstIt(t *testing.T) {
	suite, err := Load(".actiond.yml", []byte(`
detect: false
checks:
  off: {run: "true", enabled: false}
  tagged: {run: "true", on: tag}
  wide: {run: "true", profiles: full}
  approved: {run: "true", approval: true}
  elsewhere: {run: "true", refs: develop}
  here: {run: "true", refs: main}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	filter := Filter{Ref: "refs/heads/main", NoEffects: true}
	for name, want := range map[string]string{
		"off": "is disabled", "tagged": "runs only on a tag", "wide": "is only in another profile",
		"approved": "needs approval", "elsewhere": "runs only for", "here": "",
	} {
		if why := filter.WhyNot(*suite.Find(name)); !strings.HasPrefix(why, want) || want == "" && why != "" {
			t.Errorf("%s: %q", name, why)
		}
	}
	if selected, err := suite.Select(filter); err != nil || len(selected) != 1 || selected[0].Name != "here" {
		t.Errorf("selected %v, %v", selected, err)
	}
}
