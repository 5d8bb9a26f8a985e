package diagnose

import (
	"io"

	"actiond/internal/diagnose/frame"
)

// subtract marks the kept lines that a passing log has too, numbers aside.
func (a *analysis) subtract(baseline io.Reader) error {
	shapes := make([]uint64, len(a.lines))
	familiar := make(map[uint64]bool, len(a.lines))
	for i, l := range a.lines {
		shapes[i] = shapeHash(l.text)
		familiar[shapes[i]] = false
	}
	err := scan(baseline, frame.New(a.opts.Command), a.opts.Failed, func(text []byte, _ bool, _ frame.Role, _ *frame.Step) {
		shape := shapeHash(text)
		if marked, kept := familiar[shape]; kept && !marked {
			familiar[shape] = true
		}
	})
	for i := range a.lines {
		a.lines[i].familiar = familiar[shapes[i]]
	}
	return err
}

// shapeHash hashes a line without its spaces and its words that hold digits,
// which differ from run to run. A lone zero counts: "0 failed" is not "2 failed".
func shapeHash(text []byte) uint64 {
	const prime = 0x100000001b3
	hash := uint64(0xcbf29ce484222325)
	for i := 0; i < len(text); {
		start, word, digits := i, hash, false
		for ; i < len(text) && (text[i]|0x20-'a' < 26 || text[i]-'0' <= 9); i++ {
			word, digits = (word^uint64(text[i]))*prime, digits || text[i] <= '9'
		}
		loneZero := i == start+1 && text[start] == '0' && (i == len(text) || text[i] == ' ' || text[i] == ',') && (start == 0 || text[start-1] == ' ')
		if !digits || loneZero || isName(text[start:i]) {
			hash = word
		}
		if i < len(text) && text[i] != ' ' {
			hash = (hash ^ uint64(text[i])) * prime
		}
		i++
	}
	return hash ^ hash>>32
}

// isName tells a name with a digit in it, such as TestHTTP2, from a number, a hash or a duration.
func isName(word []byte) bool {
	return len(word) > 2 && word[0]|0x20-'g' < 20
}
