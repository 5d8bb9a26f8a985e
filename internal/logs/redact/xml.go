package redact

import "bytes"

// nameMask stands for a secret in the name of an element or attribute, where * is not allowed.
const nameMask = "___"

// xmlText masks a stream of XML without touching its markup, so that it stays well-formed.
type xmlText struct {
	inTag bool
	// closer ends the attribute's value, comment or CDATA section that the stream is in.
	closer string
	owed   int // bytes of a piece of markup that has begun
}

// keep appends text[from:to] as it is. The rest of text is only looked ahead to.
func (x *xmlText) keep(out, text []byte, from, to int) []byte {
	for at := from; at < to; at++ {
		x.isMarkup(text[at:])
	}
	return append(out, text[from:to]...)
}

// hide appends text[from:to] with all but its markup masked.
func (x *xmlText) hide(out, text []byte, from, to int) []byte {
	if x.inTag && x.closer == "" && skip(text[:to], from, isDotted) == to {
		return append(out, nameMask...)
	}
	hiding := false
	for at := from; at < to; at++ {
		isMarkup := x.isMarkup(text[at:])
		if isMarkup {
			out = append(out, text[at])
		} else if !hiding {
			out = append(out, mask...)
		}
		hiding = !isMarkup
	}
	return out
}

// isMarkup passes the first byte of text.
func (x *xmlText) isMarkup(text []byte) bool {
	switch c := text[0]; {
	case x.owed > 0:
		x.owed--
	case x.closer != "":
		if !hasPrefix(text, x.closer) {
			return false
		}
		x.closer, x.owed = "", len(x.closer)-1
	case x.inTag && isQuote(c):
		x.closer = string(text[:1])
	case x.inTag:
		x.inTag = c != '>'
	case c != '<':
		return false
	case hasPrefix(text, "<![CDATA["):
		x.closer, x.owed = "]]>", len("![CDATA[")
	case hasPrefix(text, "<!--"):
		x.closer, x.owed = "-->", len("!--")
	default:
		x.inTag = true
	}
	return true
}

// wholeEntities widens text[start:end] so that it cuts no &entity; in two.
func wholeEntities(text []byte, start, end int) (int, int) {
	if i := bytes.LastIndexByte(text[max(0, start-longestEntity):start], '&'); i >= 0 {
		i += max(0, start-longestEntity)
		if i+entityLength(text[i:]) > start {
			start = i
		}
	}
	if i := bytes.LastIndexByte(text[start:end], '&'); i >= 0 {
		end = max(end, start+i+entityLength(text[start+i:]))
	}
	return start, end
}
