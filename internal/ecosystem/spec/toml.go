package spec

import (
	"strings"

	"actiond/internal/logs/match"
)

// Tables returns a Manifest.Checking for the tables of a TOML file whose names start with the pattern.
func Tables(pattern string) func(text string) string {
	return func(text string) string {
		var kept strings.Builder
		inside := true // dotted keys above the first table can set anything
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "[") {
				line = strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(line)
				inside = match.Groups(`^\[+\s*(?:`+pattern+`)`, line) != nil
			}
			if inside && !strings.HasPrefix(line, "#") {
				kept.WriteString(line)
			}
		}
		return kept.String()
	}
}
