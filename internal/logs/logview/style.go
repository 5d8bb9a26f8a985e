package logview

import (
	"bytes"
	"strconv"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/logs/match"
)

// Span is plain text in one style.
type Span struct {
	Text  string `json:"text"`
	Class string `json:"class,omitempty"` // of bold, dim, underline, fg0 to fg7 and bg0 to bg7
	Match bool   `json:"match,omitempty"` // of a search
}

// Line is what a terminal would finally show of one line.
type Line []Span

const red = 1

const graphicRendition = "\x1b\\[([0-9;:]*)m"

// Style turns a raw line into spans. A style ends with its line.
func Style(raw []byte) Line {
	kind, raw := marker(raw)
	line, current := Line{}, pen{}
	if kind == failure {
		current = pen{bold: true, foreground: red + 1}
	}
	write := func(text []byte) {
		if text = logline.AppendClean(nil, text); len(text) > 0 {
			line = append(line, Span{Text: string(text), Class: current.class()})
		}
	}
	raw = lastDrawing(raw)
	from := 0
	for _, at := range match.Lazy(graphicRendition).Regexp().FindAllSubmatchIndex(raw, -1) {
		write(raw[from:at[0]])
		current.apply(strings.Split(string(raw[at[2]:at[3]]), ";"))
		from = at[1]
	}
	write(raw[from:])
	return line
}

func lastDrawing(raw []byte) []byte {
	for {
		cut := bytes.LastIndexByte(raw, '\r')
		if cut < 0 || len(bytes.TrimSpace(logline.AppendClean(nil, raw[cut+1:]))) > 0 {
			return raw[cut+1:]
		}
		raw = raw[:cut]
	}
}

// pen has the eight basic colours only, counted from 1, so that a theme can keep each legible.
type pen struct {
	bold, dim, underline   bool
	foreground, background int
}

func (p *pen) apply(parameters []string) {
	codes := make([]int, len(parameters))
	for i, parameter := range parameters {
		var err error
		if codes[i], err = strconv.Atoi(parameter); err != nil && parameter != "" {
			codes[i] = -1
		}
	}
	for len(codes) > 0 {
		code := codes[0]
		codes = codes[1:]
		switch {
		case code == 0:
			*p = pen{}
		case code == 1:
			p.bold = true
		case code == 2:
			p.dim = true
		case code == 22:
			p.bold, p.dim = false, false
		case code == 4, code == 24:
			p.underline = code == 4
		case code == 38:
			p.foreground, codes = extendedColour(codes)
		case code == 48:
			p.background, codes = extendedColour(codes)
		case code/10 == 3, code/10 == 9:
			p.foreground = (code%10 + 1) % 10 // 39 is the default
		case code/10 == 4, code/10 == 10:
			p.background = (code%10 + 1) % 10
		}
	}
}

// extendedColour reads "5;N" or "2;R;G;B", and returns the nearest basic colour.
func extendedColour(codes []int) (colour int, rest []int) {
	const white, firstCube, firstGrey = 7, 16, 232
	switch {
	case len(codes) >= 4 && codes[0] == 2:
		return nearest(codes[1], codes[2], codes[3]) + 1, codes[4:]
	case len(codes) < 2 || codes[0] != 5 || codes[1] < 0:
		return 0, nil
	case codes[1] < firstCube:
		return codes[1]%8 + 1, codes[2:]
	case codes[1] >= firstGrey:
		return white + 1, codes[2:]
	}
	cube := codes[1] - firstCube
	return nearest(cube/36, cube/6%6, cube%6) + 1, codes[2:]
}

func nearest(channels ...int) (colour int) {
	brightest := max(channels[0], channels[1], channels[2])
	for bit, channel := range channels {
		if channel > brightest/2 {
			colour |= 1 << bit
		}
	}
	return colour
}

func (p pen) class() string {
	var names []string
	add := func(name string, applies bool) {
		if applies {
			names = append(names, name)
		}
	}
	add("bold", p.bold)
	add("dim", p.dim)
	add("underline", p.underline)
	add("fg"+strconv.Itoa(p.foreground-1), p.foreground > 0 && p.foreground <= 8)
	add("bg"+strconv.Itoa(p.background-1), p.background > 0 && p.background <= 8)
	return strings.Join(names, " ")
}
