package redact

import "bytes"

const escape = 0x1b

// colourLength is the length of the colour or erase code that starts text, or 0.
func colourLength(text []byte) int {
	if len(text) < 3 || text[0] != escape || text[1] != '[' {
		return 0
	}
	for i := 2; i < len(text); i++ {
		if c := text[i]; c == 'm' || c == 'K' {
			return i + 1
		} else if c < '0' || c > ';' {
			break
		}
	}
	return 0
}

func appendPlain(plain, raw []byte) []byte {
	for {
		i := bytes.IndexByte(raw, escape)
		if i < 0 {
			return append(plain, raw...)
		}
		n := colourLength(raw[i:])
		if n == 0 {
			i++
		}
		plain, raw = append(plain, raw[:i]...), raw[i+n:]
	}
}

// rawCursor maps rising offsets in the plain text to offsets in the coloured text.
type rawCursor struct {
	raw         []byte
	at, plainAt int
}

func (c *rawCursor) seek(plainOffset int) int {
	for {
		if n := colourLength(c.raw[c.at:]); n > 0 {
			c.at += n
			continue
		}
		if c.plainAt >= plainOffset {
			return c.at
		}
		c.at++
		c.plainAt++
	}
}
