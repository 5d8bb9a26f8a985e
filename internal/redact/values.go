package redact

import (
	"io"
	"strings"
)

// SecretValues returns the values of the variables that look secret.
func SecretValues(env map[string]string) (values []string) {
	for name, value := range env {
		if IsSecret(name, value) {
			values = append(values, value)
		}
	}
	return values
}

// Mask is String that also masks the given values.
func Mask(text string, secrets []string) string {
	if text == "" {
		return ""
	}
	var masked strings.Builder
	writer := NewWriter(&masked, secrets)
	_, _ = io.WriteString(writer, text) // a Builder cannot fail
	_ = writer.Close()
	return masked.String()
}
