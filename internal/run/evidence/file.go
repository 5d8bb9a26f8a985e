package evidence

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"actiond/internal/sys/disk"
)

// MaxSize is the most bytes that a stored record has, once unpacked. A larger one is like none.
const MaxSize = 128 << 20

// packers are kept, since making one takes longer than a no-op check.
var packers = sync.Pool{New: func() any {
	packer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return packer
}}

// Save stores a record of any kind, whole or not at all.
func Save(path string, record any) error {
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	err := errors.Join(gob.NewEncoder(packer).Encode(record), packer.Close(), os.MkdirAll(filepath.Dir(path), 0o700))
	if err != nil {
		return err
	}
	return disk.Replace(path, packed.Bytes(), 0o600)
}

// Load returns what Save has stored, or nil if that is missing, damaged or too large.
func Load[Record any](path string) *Record {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(unpacked, MaxSize)) // which ends with the checksum
	var record Record
	if err != nil || len(content) == MaxSize || gob.NewDecoder(bytes.NewReader(content)).Decode(&record) != nil {
		return nil
	}
	return &record
}
