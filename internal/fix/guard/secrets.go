package guard

import (
	"strings"

	"actiond/internal/logs/redact"
)

// shortestSecret keeps a placeholder such as "test" from matching ordinary code.
const shortestSecret = 12

// AddsSecret reports whether the patch holds a secret, and so must be masked before it is stored.
func AddsSecret(input Input) bool {
	in := &inspection{Input: input, Report: &Report{}}
	in.checkSecrets()
	return in.Ruling == Reject
}

func (in *inspection) checkSecrets() {
	for _, c := range in.Changes {
		var added strings.Builder
		for _, l := range c.addedText() {
			added.WriteString(l.text + "\n")
		}
		if kind, _, found := redact.Find([]byte(added.String())); found {
			in.object(Reject, c.Path, 0, "it adds a secret (%s)", kind)
		}
	}
	in.checkSecretValues()
}

func (in *inspection) checkSecretValues() {
	for _, c := range in.Changes {
		for _, value := range in.Secrets {
			if len(value) >= shortestSecret && strings.Contains(c.After.text(), value) && !strings.Contains(c.Before.text(), value) {
				in.object(Reject, c.Path, 0, "it adds the value of a secret variable")
			}
		}
	}
}
