// Package fault classes errors, so that every door answers alike: the CLI with
// an exit code, HTTP with a status.
package fault

import (
	"errors"
	"fmt"
)

// Kind says whose mistake an error is.
type Kind string

// The kinds of error. An unclassed error is Internal.
const (
	Usage    Kind = "usage" // wrong arguments or configuration
	NotFound Kind = "not_found"
	Conflict Kind = "conflict" // right request, wrong moment
	Internal Kind = "internal"
)

// Error is a classed error.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns an error of the given kind.
func New(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of err.
func KindOf(err error) Kind {
	if classed, ok := errors.AsType[*Error](err); ok {
		return classed.Kind
	}
	return Internal
}
