package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"actiond/internal/core/fault"
)

func TestLoadRefusesAValueOutOfRange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.json")
	for content, want := range map[string]string{
		`{"slots": -1}`:                      "slots cannot be negative",
		`{"retention": {"mirrorDays": -1}}`:  "retention takes no negative number",
		`{"retention": {"workspaceMB": -1}}`: "retention takes no negative number",
		`{"pollIntervalSeconds": 4}`:         "pollIntervalSeconds must be at least 5",
		`{"watchTimeoutMinutes": 0}`:         "watchTimeoutMinutes must be at least 1",
		`{"maxLogLines": 19}`:                "maxLogLines must be at least 20",
		`{"approvalTimeout": "24"}`:          `approvalTimeout "24" is not a duration`,
		`{"profile": "ful"}`:                 `unknown profile "ful"; did you mean "full"?`,
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := Load(path)
		if fault.KindOf(err) != fault.Usage || !strings.HasPrefix(err.Error(), path+": "+want) {
			t.Errorf("%s: %v", content, err)
		}
		if !reflect.DeepEqual(config, Defaults()) {
			t.Errorf("%s gave other settings than the defaults", content)
		}
	}
}
