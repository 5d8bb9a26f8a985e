package explain

import (
	"strings"
	"testing"
)

func TestOnlyAPathOrAComplaintNamesWhatWasLeftOut(t *testing.T) {
	absent := []string{"docs/", "packages/web/", "api/schema.json"}
	for text, want := range map[string]string{
		"cat: docs/guide.md: No such file or directory":              "docs/",
		"sh: 1: cd: can't cd to docs":                                "docs/",
		"test -f ./api/schema.json":                                  "api/schema.json",
		"Error: Cannot find module '/w/app/packages/web/index.js'":   "packages/web/",
		"first line\nopen ../../docs/index.md failed":                "docs/",
		"FAIL: the docs are wrong":                                   "",
		"see https://example.com/docs/errors":                        "",
		"packages/webhook/main.js:3: cannot add a number and a list": "",
	} {
		if got := firstNamed(strings.NewReader(text), absent); got != want {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}
