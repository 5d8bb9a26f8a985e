// Package manual generates the reference pages that list what the code declares. Its test fails when a page is out
// of date, and `go test ./internal/testing/manual -update` rewrites them.
package manual
