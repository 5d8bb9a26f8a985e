package cycle

import (
	"strings"
	"testing"

	"actiond/internal/logs/redact"
)

func TestEnvFilesAreToldFromTheirTemplates(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".env api/.env.local .ENV.production prod.env .env_old examples/.env",
		false: ".env.example .env.local.sample .env.dist .env-template example.env .envrc env.go environment.md .env/lib.py",
	} {
		for name := range strings.FieldsSeq(names) {
			if isEnvFile(name) != want {
				t.Errorf("isEnvFile(%q) is not %v", name, want)
			}
		}
	}
}

func TestAKeyIsNewUnlessAllOfItWasCommitted(t *testing.T) {
	key := func(body string) string {
		return "-----BEGIN RSA " + "PRIVATE KEY-----\n" + strings.Repeat("MIIEowIBAAKCAQEA", 4) + "\n" + strings.Repeat(body, 16) + "\n-----END RSA PRIVATE KEY-----\n"
	}
	for content, want := range map[string]bool{"# a comment\n" + key("made"): false, strings.ReplaceAll(key("made"), "\n", "\r\n"): false, key("real"): true} {
		if _, _, found := redact.Find(added([]byte(content), []byte(key("made")))); found != want {
			t.Errorf("found is %v for %q", found, content)
		}
	}
}
