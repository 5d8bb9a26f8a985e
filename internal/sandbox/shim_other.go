//go:build !linux

package sandbox

// RunShim does nothing: only Landlock needs a shim.
func RunShim() {}
