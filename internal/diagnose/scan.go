package diagnose

import (
	"bytes"
	"errors"
	"io"

	"actiond/internal/core/logline"
	"actiond/internal/diagnose/frame"
	"actiond/internal/logs/redact"
)

// keyLines is more than the lines of any private key in PEM form.
const keyLines = 256

// scan hands each line to visit, cleaned and without the CI system's prefix.
// The slices are valid during the call only.
func scan(log io.Reader, framer *frame.Framer, anyBytes bool, visit func(text []byte, red bool, role frame.Role, step *frame.Step)) error {
	reader := logline.NewReader(log)
	binary, err := reader.Binary()
	if err != nil {
		return err
	}
	if binary && !anyBytes {
		return ErrBinary
	}
	var clean []byte
	keys, inKey := newMasker(), 0
	for {
		raw, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		clean = logline.AppendClean(clean[:0], raw)
		text, role, step := framer.Next(raw, clean)
		// Other secrets are masked when a line is quoted. A key is known by its
		// first line, which may be neither kept nor quoted.
		if bytes.IndexByte(text, 'V') >= 0 && bytes.Contains(text, []byte("PRIVATE KEY")) {
			inKey = keyLines
		}
		if inKey > 0 {
			inKey--
			text = keys.line(text)
		}
		visit(text, len(clean) != len(raw) && logline.Red(raw), role, step)
	}
}

// masker masks secrets a line at a time.
type masker struct {
	out    bytes.Buffer
	writer *redact.Writer
}

func newMasker() *masker {
	m := &masker{}
	m.writer = redact.NewWriter(&m.out, nil)
	return m
}

// line returns text masked. The next call overwrites the result.
func (m *masker) line(text []byte) []byte {
	m.out.Reset()
	_, _ = m.writer.Write(text) // a bytes.Buffer cannot fail
	_, _ = m.writer.Write([]byte{'\n'})
	return bytes.TrimSuffix(m.out.Bytes(), []byte{'\n'})
}

func (m *masker) string(text string) string { return string(m.line([]byte(text))) }

// safe cleans and masks text that did not come through scan.
func safe(text string) string { return redact.String(logline.Clean(text)) }

func oneLine(text string) string { return squeeze(safe(text)) }
