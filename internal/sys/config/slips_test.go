package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesInTheFileAreNamedAndOtherKeysAreLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		`{"profle": "full"}`:            `unknown key "profle"; did you mean "profile"?`,
		`{"ledger_enabled": false}`:     `did you mean "ledgerEnabled"?`,
		`{"healing": {"atuo": false}}`:  `unknown key "healing.atuo"; did you mean "healing.auto"?`,
		`{"healing": {"repos": "a/b"}}`: `:1: "healing.repos" should be a list in [ ]`,
		`{"slots": "2"}`:                `"slots" should be a whole number without quotes`,
		`[]`:                            `the file should be an object in { }`,
		"{\n“slots”: 2}":                `:2: this is not JSON; retype the curly quotes`,
		"```json\n{}\n```":              "remove the ``` lines",
		`{"slots": 2`:                   `unexpected end`,
		`{"Profile": "full", "comment": "", "": 1, "agent": {"_command": "old"}, "plugins": {"slot": {}}}`: "<nil>",
	} {
		path := filepath.Join(t.TempDir(), "config.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}
