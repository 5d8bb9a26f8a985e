package api

import (
	"net/http"

	"actiond/internal/core/fault"
)

// StatusOf returns the HTTP status for a kind of error.
func StatusOf(kind fault.Kind) int {
	switch kind {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Conflict:
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// KindOf is the inverse of StatusOf.
func KindOf(status int) fault.Kind {
	for _, kind := range []fault.Kind{fault.Usage, fault.NotFound, fault.Conflict} {
		if StatusOf(kind) == status {
			return kind
		}
	}
	return fault.Internal
}
