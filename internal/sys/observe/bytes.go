package observe

import (
	"fmt"
	"hash/fnv"
	"os"
	"sync"
	"time"

	"actiond/internal/sys/disk"
)

const (
	maxHashed     = 64 << 10 // the size of the largest file that Bytes reads
	maxRemembered = 250_000
)

// hashed has what Bytes has found, by the digests of the stamps. An LRU table would take five times the memory.
var hashed struct {
	sync.Mutex
	byStamp map[uint64]uint64
}

// IsLively reports whether a file is small and was written today, and so may be written again with the same content.
func IsLively(stamp disk.Stamp) bool {
	const writable = 0o200
	return stamp.IsRegular() && stamp.Size <= maxHashed && stamp.Mode&writable != 0 &&
		time.Since(time.Unix(0, stamp.Modified)) < 24*time.Hour
}

// Bytes digests a small file's content and mode, and else its stamp.
func Bytes(path string, stamp disk.Stamp) uint64 {
	if !stamp.IsRegular() || stamp.Size > maxHashed {
		return stamp.Digest()
	}
	hashed.Lock()
	sum, isKnown := hashed.byStamp[stamp.Digest()]
	hashed.Unlock()
	if isKnown {
		return sum
	}
	isSettled := stamp.Settled() // before it is read
	content, err := os.ReadFile(path)
	if err != nil {
		return stamp.Digest()
	}
	hash := fnv.New64a()
	hash.Write(fmt.Append(content, stamp.Mode))
	if isSettled {
		remember(stamp, hash.Sum64())
	}
	return hash.Sum64()
}

func remember(stamp disk.Stamp, sum uint64) {
	hashed.Lock()
	defer hashed.Unlock()
	if hashed.byStamp == nil || len(hashed.byStamp) >= maxRemembered {
		hashed.byStamp = map[uint64]uint64{}
	}
	hashed.byStamp[stamp.Digest()] = sum
}
