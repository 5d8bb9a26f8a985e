//go:build !linux

package sandbox

// RunShim has nothing to do: only Landlock needs a shim.
func RunShim() {}
