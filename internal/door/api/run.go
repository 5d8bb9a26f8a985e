// Package api holds what the API sends and takes. Many of its shapes are ActionD's, and are made only here.
package api

import (
	"actiond/internal/core/verdict"
)

// Frame is one line of a followed run: its state, or why following ended.
type Frame struct {
	Run   *verdict.Run `json:"run,omitempty"`
	Error string       `json:"error,omitempty"`
}
