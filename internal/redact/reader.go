package redact

import (
	"bytes"
	"io"
)

type reader struct {
	src    io.Reader
	writer *Writer
	masked bytes.Buffer
	err    error
}

// NewReader masks whatever has the shape of a secret in src.
func NewReader(src io.Reader) io.Reader {
	r := &reader{src: src}
	r.writer = NewWriter(&r.masked, nil)
	return r
}

func (r *reader) Read(p []byte) (int, error) {
	for r.masked.Len() == 0 && len(p) > 0 {
		if r.err != nil {
			return 0, r.err
		}
		var n int
		n, r.err = r.src.Read(p)
		_, _ = r.writer.Write(p[:n]) // a bytes.Buffer cannot fail
		if r.err != nil {
			_ = r.writer.Close()
		}
	}
	return r.masked.Read(p)
}
