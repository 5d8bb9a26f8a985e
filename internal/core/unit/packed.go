package unit

import (
	"bytes"
	"compress/flate"
	"io"
)

// Packed is compressed output. That of a large suite would otherwise be most of the daemon's memory.
type Packed []byte

// Pack compresses output.
func Pack(output []byte) Packed {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestSpeed) // neither the level nor the buffer can fail
	_, _ = packer.Write(output)
	_ = packer.Close()
	return packed.Bytes()
}

// Bytes returns the output.
func (p Packed) Bytes() []byte {
	output, _ := io.ReadAll(flate.NewReader(bytes.NewReader(p))) // its record has a checksum
	return output
}
