package match

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// An outline is the literals that every match of a pattern holds, in order, for
// each of the pattern's alternatives. Anything may stand between them.
type outline [][]part

// A part is a literal, or a group that cannot be left out.
type part struct {
	literal        []byte
	anyCase        bool
	atStart, atEnd bool
	group          outline
}

// end returns the earliest offset at which a match from text[from:] on could end, or -1.
func (o outline) end(text []byte, from int) int {
	earliest := -1
	for _, parts := range o {
		at := from
		for i := 0; i < len(parts) && at >= 0; i++ {
			at = parts[i].end(text, at)
		}
		if at >= 0 && (earliest < 0 || at < earliest) {
			earliest = at
		}
	}
	return earliest
}

func (p *part) end(text []byte, from int) int {
	if p.group != nil {
		return p.group.end(text, from)
	}
	if p.atEnd {
		from = max(from, len(text)-len(p.literal))
	}
	if p.atStart {
		text = text[:min(len(text), max(from, len(p.literal)))]
	}
	if !p.anyCase {
		if at := bytes.Index(text[from:], p.literal); at >= 0 {
			return from + at + len(p.literal)
		}
		return -1
	}
	for at, first := from, p.literal[0]|0x20; at+len(p.literal) <= len(text); at++ {
		if text[at]|0x20 == first && bytes.EqualFold(text[at:at+len(p.literal)], p.literal) {
			return at + len(p.literal)
		}
	}
	return -1
}

// outlineOf reads a pattern at a small part of the cost of parsing it. Case is
// ASCII's. A pattern with syntax that it does not know gets an outline that any text fits.
// It is anchored if each alternative starts with ^.
func outlineOf(source string) (_ outline, anchored bool) {
	r := outliner{rest: source, literals: make([]byte, 0, len(source))}
	if o, anchored := r.alternatives(false, false); !r.lost {
		return o, anchored
	}
	return outline{nil}, false
}

type outliner struct {
	rest     string
	literals []byte // the room for all of them
	lost     bool
}

func (r *outliner) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// skipPast moves behind the next c that no backslash escapes.
func (r *outliner) skipPast(c byte) {
	i := 0
	for ; i < len(r.rest) && r.rest[i] != c; i++ {
		r.lost = r.lost || strings.HasPrefix(r.rest[i:], "[:")
		if r.rest[i] == '\\' {
			i++
		}
	}
	r.rest = r.rest[min(i+1, len(r.rest)):]
}

// alternatives reads to the end of the pattern or of the group that it is in.
func (r *outliner) alternatives(anyCase, startsText bool) (o outline, anchored bool) {
	carets := 0
	var parts []part
	atStart, adjoins := startsText, false // what comes next starts the text; continues the last literal
	for first := true; r.rest != "" && !r.take(")"); {
		switch {
		case r.take("|"):
			o, parts, first, atStart, adjoins = append(o, parts), nil, true, startsText, false
			continue
		case r.take("(?i)"):
			_, repeats := r.repetition() // of what came before the flag
			anyCase, adjoins, r.lost = true, false, r.lost || repeats
			continue
		}
		caret, dollar := r.rest[0] == '^', r.rest[0] == '$'
		character, group := r.atom(anyCase, atStart)
		optional, repeats := r.repetition()
		switch last := len(parts) - 1; {
		case optional:
		case group != nil:
			parts = append(parts, part{group: group})
		case dollar && adjoins:
			parts[last].atEnd = true
		case character != "":
			if !adjoins {
				parts = append(parts, part{literal: r.literals[len(r.literals):], anyCase: anyCase, atStart: atStart})
			}
			r.literals = append(r.literals, character...)
			p := &parts[len(parts)-1]
			p.literal = p.literal[:len(p.literal)+len(character)]
		}
		if caret && !optional && first {
			carets++
		}
		first, atStart, adjoins = false, caret && !optional, character != "" && !optional && !repeats
	}
	return append(o, parts), carets == len(o)+1
}

// atom reads a literal character, a group, or something else, of which it returns nothing.
func (r *outliner) atom(anyCase, atStart bool) (character string, group outline) {
	_, size := utf8.DecodeRuneInString(r.rest)
	character, r.rest = r.rest[:size], r.rest[size:]
	switch character {
	case ".", "^", "$":
		return "", nil
	case "[":
		r.take("^")
		r.take("]")
		r.skipPast(']')
		return "", nil
	case "(":
		if r.take("?P<") {
			r.skipPast('>')
		}
		anyCase = r.take("?i:") || anyCase
		r.lost = r.lost || !r.take("?:") && r.take("?")
		group, _ = r.alternatives(anyCase, atStart)
		return "", group
	case `\`:
		character, r.rest = r.rest[:1], r.rest[1:]
		if character == "t" {
			return "\t", nil
		}
		if c := character[0]; lower(c)-'a' < 26 || c-'0' <= 9 {
			r.lost = r.lost || !strings.ContainsAny(character, "dDsSwWbn")
			return "", nil
		}
	}
	return character, nil
}

func (r *outliner) repetition() (optional, repeats bool) {
	switch {
	case r.take("?"), r.take("*"):
		optional = true
	case len(r.rest) > 1 && r.rest[0] == '{' && r.rest[1]-'0' <= 9:
		optional = r.rest[1] == '0'
		r.skipPast('}')
	case !r.take("+"):
		return false, false
	}
	r.take("?")
	return optional, true
}
