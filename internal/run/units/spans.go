package units

import (
	"bytes"
	"hash/fnv"
	"os"
	"path/filepath"
)

// span finds some lines again, wherever they have moved.
type span struct {
	Lines       int
	First, Text uint64
}

// lineHashes has a hash for each line of a file.
type lineHashes []uint64

// lineReader reads each file of a tree once.
type lineReader struct {
	root  string
	files map[string]lineHashes
}

func newLineReader(root string) lineReader { return lineReader{root, map[string]lineHashes{}} }

func (r lineReader) of(file string) lineHashes {
	if hashes, known := r.files[file]; known {
		return hashes
	}
	content, _ := os.ReadFile(filepath.Join(r.root, file)) // one that has gone has no lines
	var hashes lineHashes
	for line := range bytes.Lines(content) {
		hash := fnv.New64a()
		hash.Write(line)
		hashes = append(hashes, hash.Sum64())
	}
	r.files[file] = hashes
	return hashes
}

func (hashes lineHashes) span(start, count int) (found span, fits bool) {
	if start < 0 || count < 1 || start+count > len(hashes) {
		return found, false
	}
	found = span{Lines: count, First: hashes[start]}
	for _, hash := range hashes[start : start+count] {
		found.Text = found.Text*31 + hash
	}
	return found, true
}

func (hashes lineHashes) lacks(wanted span) bool {
	for start, hash := range hashes {
		if hash != wanted.First {
			continue
		}
		if found, _ := hashes.span(start, wanted.Lines); found == wanted {
			return false
		}
	}
	return true
}
