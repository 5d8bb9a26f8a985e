package redact

import (
	"io"
	"slices"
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

// WithPasswords adds the passwords that URLs and connection strings among the values hold, unless they are mere words.
func WithPasswords(values []string) []string {
	all := slices.Clone(values)
	for _, value := range values {
		for _, p := range partsOf(value) {
			if p.inner && slices.Contains(p.random, true) {
				all = append(all, p.text)
			}
		}
	}
	return all
}

// Secrets is a set of values, made ready once to be masked in many texts. The zero value is the empty set.
type Secrets struct{ index *index }

// NewSecrets ignores values that are too short or too common to be secrets.
func NewSecrets(values []string) Secrets { return Secrets{newIndex(values)} }

// Writer returns a Writer that masks the values, long enough pieces of them in any
// usual escaping or encoding, and whatever has the shape of a secret.
func (s Secrets) Writer(dst io.Writer) *Writer {
	return &Writer{dst: dst, scanner: newScanner(s.index)}
}

// XMLWriter is Writer for a document that must stay well-formed.
func (s Secrets) XMLWriter(dst io.Writer) *Writer {
	w := s.Writer(dst)
	w.xml = &xmlText{}
	return w
}

// Mask returns what a Writer makes of text.
func (s Secrets) Mask(text string) string {
	var masked strings.Builder
	writer := s.Writer(&masked)
	_, _ = io.WriteString(writer, text) // a Builder cannot fail
	_ = writer.Close()
	return masked.String()
}

// Mask is String that also masks the given values.
func Mask(text string, secrets []string) string {
	if text == "" {
		return ""
	}
	return NewSecrets(secrets).Mask(text)
}
