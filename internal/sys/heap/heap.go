// Package heap keeps the memory of a long-lived process close to what it uses.
package heap

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// largeHeap is the live size from which memory matters more than the time that collecting takes.
const largeHeap = 24 << 20

// By how many percent the heap grows between collections.
const usualGrowth, slowGrowth = 100, 25

// Restrain lets a small heap double between collections, as Go does, and a large one grow by a quarter.
func Restrain() { adjust(usualGrowth) }

// adjust runs again after each collection.
func adjust(lastGrowth int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	growth := usualGrowth
	if live[0].Value.Uint64() > largeHeap {
		growth = slowGrowth
	}
	if growth != lastGrowth {
		debug.SetGCPercent(growth)
	}
	runtime.AddCleanup(new([32]byte), adjust, growth)
}
