package diagnose

import (
	"slices"

	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

// Sizes are in bytes of text, plus lineCost a line.
const (
	keepSize   = 1536 << 10 // a log up to this size is judged whole
	bufferSize = 3 * keepSize
	smallSize  = 192 << 10
	endSize    = 64 << 10 // of each step that may have failed, the end is always kept
	lineCost   = 32

	linesBefore, linesAfter = 8, 40 // kept around a line of interest
)

// The worth of a line, from dropped first to never dropped.
const (
	worthless = 0
	filler    = 1
	essential = filler + rules.MaxInterest + 1
	unscored  = -1
)

// keeper holds the lines of a log in bounded memory. When it is full, it drops
// those least likely to matter: passed steps first, then lines far from any alarm.
type keeper struct {
	text    []byte
	lines   []keptLine
	total   int
	scanner *rules.Scanner
	shapes  []uint64 // recently scored lines, by hash
}

type keptLine struct {
	step        *frame.Step
	number      int
	start, size int32
	role        frame.Role
	red         bool
	own, worth  int8 // its own worth, and that with its neighbours'
}

func (k *keeper) size() int { return len(k.text) + lineCost*len(k.lines) }

func (k *keeper) add(text []byte, red bool, role frame.Role, step *frame.Step) {
	k.total++
	k.lines = append(k.lines, keptLine{
		step: step, number: k.total, start: int32(len(k.text)), size: int32(len(text)),
		role: role, red: red, own: unscored,
	})
	if len(k.text)+len(text) > cap(k.text) {
		// Small logs stay small. The others get their room at once, without more copying.
		size := smallSize
		if cap(k.text) > 0 {
			size = bufferSize
		}
		k.text = append(make([]byte, 0, size+len(text)), k.text...)
		k.lines = slices.Grow(k.lines, size/lineCost)
	}
	k.text = append(k.text, text...)
	if k.size() > bufferSize {
		k.shrink()
	}
}

func (k *keeper) finish() []line {
	if k.size() > keepSize {
		k.shrink()
	}
	lines := make([]line, len(k.lines))
	for i, kept := range k.lines {
		lines[i] = line{
			number: kept.number, text: k.textOf(kept), body: k.textOf(kept), role: kept.role, step: kept.step, red: kept.red,
		}
		if i > 0 {
			lines[i].gap = kept.number - k.lines[i-1].number - 1
		}
	}
	return lines
}

func (k *keeper) textOf(l keptLine) []byte { return k.text[l.start : l.start+l.size : l.start+l.size] }

// shrink drops lines until keepSize is left. Of equal lines, the earlier stay.
func (k *keeper) shrink() {
	k.appraise()
	var sizes [essential + 1]int
	for _, l := range k.lines {
		sizes[l.worth] += int(l.size) + lineCost
	}
	least, room := int8(essential), keepSize
	for least > filler && sizes[least] <= room {
		room -= sizes[least]
		least--
	}
	text, lines := k.text[:0], k.lines[:0]
	for _, l := range k.lines {
		if l.worth == least {
			room -= int(l.size) + lineCost
		}
		if l.worth > least || l.worth == least && room >= 0 {
			content := k.textOf(l)
			l.start = int32(len(text))
			text, lines = append(text, content...), append(lines, l)
		}
	}
	clear(k.lines[len(lines):])
	k.text, k.lines = text, lines
}

func (k *keeper) appraise() {
	if k.scanner == nil {
		k.scanner, k.shapes = rules.NewScanner(), make([]uint64, 1<<14)
	}
	var carried int8
	until := 0
	for i := range k.lines {
		l := &k.lines[i]
		if l.step.Ending == frame.Passed {
			l.worth = worthless
			continue
		}
		if l.own == unscored {
			l.own = k.score(k.textOf(*l))
		}
		if l.number > until || l.own >= carried {
			carried, until = l.own, l.number+linesAfter
		}
		l.worth = carried
		for j := i - 1; l.own > filler && j >= 0 && k.lines[j].number >= l.number-linesBefore; j-- {
			k.lines[j].worth = max(k.lines[j].worth, l.own)
		}
	}
	k.keepEnds()
}

func (k *keeper) score(text []byte) int8 {
	interest := k.scanner.Interest(text, func() bool {
		shape := shapeHash(text)
		slot := &k.shapes[shape%uint64(len(k.shapes))]
		repeated := *slot == shape
		*slot = shape
		return repeated
	})
	return int8(filler + interest)
}

// keepEnds makes the end of the log and of each failed step essential.
func (k *keeper) keepEnds() {
	logRoom, stepRoom := 4*endSize, 0
	var step *frame.Step
	for i := len(k.lines) - 1; i >= 0; i-- {
		l := &k.lines[i]
		if l.step != step && l.step.Ending == frame.Failed {
			step, stepRoom = l.step, endSize
		}
		if l.step == step {
			stepRoom -= int(l.size) + lineCost
		}
		logRoom -= int(l.size) + lineCost
		if logRoom >= 0 || l.step == step && (stepRoom >= 0 || l.role == frame.Command) {
			l.worth = essential
		}
	}
}
