package repository

import (
	"bytes"
	"slices"
	"strings"

	"actiond/internal/ecosystem/helper"
	"actiond/internal/logs/redact"
)

// allowMark, on a line, says that its secret is not a real one.
const allowMark = "actiond:allow-secret"

// scanSecrets reports providers' tokens and private keys by place and kind, never by value.
func scanSecrets(s helper.Session, _ []string) error {
	names, err := s.Files()
	if err != nil {
		return err
	}
	scanned, found := 0, 0
	for _, name := range slices.DeleteFunc(names, holdsSamples) {
		content, err := s.Read(name)
		if err != nil {
			return err
		}
		if bytes.IndexByte(content, 0) >= 0 {
			continue
		}
		scanned++
		found += reportSecrets(s, name, content)
	}
	if s.Printf("scanned %d files for secrets, and found %d\n", scanned, found); found > 0 {
		return helper.ErrFailed
	}
	return nil
}

func reportSecrets(s helper.Session, name string, content []byte) (found int) {
	for number := 0; ; {
		kind, ahead, ok := redact.Find(content)
		if !ok {
			return found
		}
		var line []byte
		for range ahead {
			line, content, _ = bytes.Cut(content, []byte("\n"))
		}
		if number += ahead; !bytes.Contains(line, []byte(allowMark)) {
			s.Printf("%s:%d: error: committed secret (%s); revoke and remove it, or mark the line %s\n", name, number,
				kind, allowMark)
			found++
		}
	}
}

// holdsSamples names the places where made-up keys belong, and other people's code.
func holdsSamples(name string) bool {
	isTestKey := strings.Contains(name, "test") && (strings.HasSuffix(name, ".pem") || strings.HasSuffix(name, ".key"))
	return isTestKey || slices.ContainsFunc([]string{"/testdata/", "fixtures/", "/vendor/", "/node_modules/"},
		func(part string) bool { return strings.Contains("/"+name, part) })
}
