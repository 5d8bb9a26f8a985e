package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// largeHeap is the live size from which memory matters more than the time that collecting takes.
const largeHeap = 24 << 20

// By how many percent the heap grows between collections.
const usualGrowth, slowGrowth = 100, 25

// restrainHeap lets a small heap double between collections, as Go does, and a large one grow by a quarter.
// It runs again after each collection.
func restrainHeap(lastGrowth int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	growth := usualGrowth
	if live[0].Value.Uint64() > largeHeap {
		growth = slowGrowth
	}
	if growth != lastGrowth {
		debug.SetGCPercent(growth)
	}
	runtime.AddCleanup(new([32]byte), restrainHeap, growth)
}
