//go:build !linux && !darwin

package sandbox

func probes() []func() (Sandbox, bool) { return nil }
