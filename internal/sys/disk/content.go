package disk

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"sync"

	"actiond/internal/core/memo"
)

// maxDigested is the size of the largest file that ContentDigest reads.
const maxDigested = 512 << 20

var contentDigests = sync.OnceValue(func() memo.Table[Stamp, uint64] { return memo.New[Stamp, uint64](50_000) })

// ContentDigest is the same on every machine for equal files, or links with equal targets.
// For anything else, and for a very large file, it is the digest of the stamp.
func ContentDigest(path string, stamp Stamp) uint64 {
	if sum, isKnown := contentDigests().Get(stamp); isKnown {
		return sum
	}
	isSettled, hash := stamp.Settled(), sha256.New() // before it is read
	fmt.Fprint(hash, stamp.IsLink(), stamp.IsProgram())
	if !writeContent(hash, path, stamp) {
		return stamp.Digest()
	}
	sum := binary.LittleEndian.Uint64(hash.Sum(nil))
	if isSettled {
		contentDigests().Add(stamp, sum)
	}
	return sum
}

func writeContent(hash io.Writer, path string, stamp Stamp) bool {
	if stamp.IsLink() {
		target, err := os.Readlink(path)
		fmt.Fprint(hash, target)
		return err == nil
	}
	if !stamp.IsRegular() || stamp.Size > maxDigested {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = io.Copy(hash, file)
	return err == nil && StampOfOpen(int(file.Fd())) == stamp
}
