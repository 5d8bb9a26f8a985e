//go:build !linux

package sandbox

// RunShim becomes a helper of a confined command if this process was started for that.
func RunShim() { serveGoCacheIfAsked() }
