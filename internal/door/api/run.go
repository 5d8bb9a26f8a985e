// Package api holds the types that the daemon and all its doors exchange.
package api

import (
	"actiond/internal/core/verdict"
)

// Frame is one line of a followed run: its state, or why following ended.
type Frame struct {
	Run   *verdict.Run `json:"run,omitempty"`
	Error string       `json:"error,omitempty"`
}
