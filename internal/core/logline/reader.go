package logline

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Cut stands for the middle of a line that was too long to keep.
const Cut = " … "

const (
	bufferSize = 64 << 10
	sniffSize  = 8 << 10
	redrawSize = 1 << 20 // a first line may be redrawn for this long
	endSize    = 2 << 10 // what is kept of each end of a long line
)

// Reader yields the lines of a log in constant memory. It decodes UTF-16 that
// has a byte order mark, as PowerShell writes it.
//
// A carriage return redraws a line, unless the log has no line feeds: then it ends one.
type Reader struct {
	// KeepLong leaves lines whole up to 64 KiB instead of 4, as a search needs.
	KeepLong bool

	in         *bufio.Reader
	long, tail []byte
}

// NewReader returns a Reader of in.
func NewReader(in io.Reader) *Reader {
	head, in := peek(in, sniffSize)
	if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		head, in = peek(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), sniffSize)
	}
	if isOneLine(head) {
		if head, in = peek(in, redrawSize); isOneLine(head) {
			in = &returnsAsFeeds{in: in}
		}
	}
	return Resume(in)
}

// Resume returns a Reader that starts at any line of a log, and so guesses nothing from its start.
func Resume(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, bufferSize)} }

// peek returns up to size bytes from the start of in, and a reader of all of in.
func peek(in io.Reader, size int64) ([]byte, io.Reader) {
	head := bytes.NewBuffer(make([]byte, 0, sniffSize+bytes.MinRead))
	if _, err := io.CopyN(head, in, size); err != nil {
		in = failedReader{err}
	}
	return head.Bytes(), io.MultiReader(head, in)
}

func isOneLine(text []byte) bool { return bytes.IndexByte(bytes.TrimRight(text, "\r\n"), '\n') < 0 }

// returnsAsFeeds turns carriage returns into line feeds, up to the first real one.
type returnsAsFeeds struct {
	in   io.Reader
	done bool
}

func (r *returnsAsFeeds) Read(p []byte) (int, error) {
	n, err := r.in.Read(p)
	for i := 0; i < n && !r.done; i++ {
		if r.done = p[i] == '\n'; p[i] == '\r' && !bytes.HasPrefix(p[i:n], []byte("\r\n")) {
			p[i] = '\n'
		}
	}
	return n, err
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// Binary reports whether the input starts like something other than text.
// A few stray control bytes do not make a log binary.
func (r *Reader) Binary() (bool, error) {
	head, err := r.in.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return false, err
	}
	controls := 0
	for _, c := range head {
		if c < '\a' || c > '\r' && c < ' ' && c != 0x1b {
			controls++
		}
	}
	return controls >= 8 && controls*20 > len(head), nil
}

// Next returns the next raw line without its line ending, or io.EOF.
// A very long line loses its middle to Cut. The next call overwrites the result.
func (r *Reader) Next() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if len(line) > 2*endSize && (!r.KeepLong || len(line) == bufferSize) {
		line, err = r.shorten(line, err)
	}
	if err != nil && (!errors.Is(err, io.EOF) || len(line) == 0) {
		return nil, err
	}
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line, nil
}

// shorten reads the rest of a long line and keeps its ends. It cuts at spaces
// where it can, because half a secret would escape masking.
func (r *Reader) shorten(line []byte, err error) ([]byte, error) {
	const wordSize = 512
	head := line[:endSize]
	if space := bytes.LastIndexByte(head, ' '); space > endSize-wordSize {
		head = head[:space]
	}
	r.long = append(append(r.long[:0], wholeCharacters(head)...), Cut...)
	r.tail = append(r.tail[:0], line[len(line)-endSize:]...)
	for errors.Is(err, bufio.ErrBufferFull) {
		line, err = r.in.ReadSlice('\n')
		r.tail = append(r.tail, line[max(0, len(line)-endSize):]...)
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-endSize:]...)
	}
	tail := r.tail[bytes.IndexByte(r.tail[:wordSize], ' ')+1:]
	r.long = append(r.long, wholeCharacters(tail)...)
	return r.long, err
}

func wholeCharacters(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, nil)
}
