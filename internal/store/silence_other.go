//go:build !linux

package store

import "syscall"

// limitSilence leaves it to the keep-alive probes.
func limitSilence(string, string, syscall.RawConn) error { return nil }
