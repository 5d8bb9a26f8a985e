//go:build !linux

package proc

func onSpareThread(work func()) { work() }

// lowerPriority does nothing, since only observed commands leave work for idle time.
func lowerPriority() {}

func lowerSessionPriority(int) {}
