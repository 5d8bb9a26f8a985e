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

// Pack returns a record of any kind as it is stored.
func Pack(record any) ([]byte, error) {
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	err := errors.Join(gob.NewEncoder(packer).Encode(record), packer.Close())
	return packed.Bytes(), err
}

// Unpack returns what Pack was given, or nil if that is missing, damaged or too large.
func Unpack[Record any](packed []byte) *Record {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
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

// Save stores a record, whole or not at all.
func Save(path string, record any) error {
	packed, err := Pack(record)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return disk.Replace(path, packed, 0o600)
}

// Load is Unpack for what Save has stored.
func Load[Record any](path string) *Record {
	packed, _ := os.ReadFile(path) // a missing one is like a damaged one
	return Unpack[Record](packed)
}
