//go:build !linux

package home

// isFencedOff has no test beyond that of the folder's access rights here.
func isFencedOff(string) bool { return false }
