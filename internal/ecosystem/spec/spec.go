// Package spec is the form in which a folder describes its ecosystem.
package spec

import (
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/reading"
)

// Ecosystem is all that is known of one language or family of tools. Any part may be left out.
type Ecosystem struct {
	Detection detect.Rules
	// Readers holds formats by the name that a check gives. What several ecosystems say under one name adds up.
	Readers map[string]reading.Format
	Helpers []helper.Command
}
