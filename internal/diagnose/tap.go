package diagnose

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"actiond/internal/diagnose/rules"
)

// tapValue is the value of one key of a TAP result's YAML block, on one line.
type tapValue struct {
	text string
	at   int
}

// readTAP takes the message from a result's YAML block. Producers share no key but
// "message", and order theirs freely. It reports false for a result that only says
// that a file exited after its assertions failed.
func (a *analysis) readTAP(f *failure) bool {
	block := a.tapBlock(f.passage)
	var parts []string
	add := func(label string, value tapValue) {
		if value.text == "" {
			return
		}
		if parts = append(parts, label+value.text); len(parts) == 1 {
			f.headline = value.at
		}
	}
	add("", cmp.Or(block["message"], block["error"], block["operator"]))
	for _, key := range []string{"expected", "wanted", "actual", "found", "got"} {
		add(key+": ", block[key])
	}
	if len(parts) == 0 {
		add("", cmp.Or(block["diff"], block["details"]))
	}
	if i := slices.IndexFunc(f.passage, func(i int) bool { return a.lines[i].matches(rules.Exception) }); len(parts) == 0 && i > 0 {
		f.fields["msg"], f.headline = a.words(f.passage[i]), f.passage[i] // in the output of a file that died
		return true
	}
	if len(parts) == 0 && block["exit"].text != "" {
		if slices.ContainsFunc(a.ranked, func(c candidate) bool { return c.rule == f.rule && c.head < f.head && c.last > f.head-5 }) {
			return false
		}
		add("exited with ", block["exit"])
	}
	f.fields["msg"], f.complete = strings.Join(parts, " "), true
	if file := block["file"].text; file != "" {
		f.fields["file"], f.fields["line"] = file, block["line"].text
	}
	return true
}

// tapBlock returns the outermost keys that have a value.
func (a *analysis) tapBlock(passage []int) map[string]tapValue {
	block, key, depth := map[string]tapValue{}, "", -1
	for _, i := range passage[min(2, len(passage)):] { // past the result and "---"
		l := a.mask(i)
		text := string(bytes.TrimSpace(l.body))
		if text == "" || text == "..." {
			continue
		}
		if depth < 0 || l.indent() <= depth {
			depth = l.indent()
			key, text, _ = strings.Cut(text, ":")
			if text = strings.TrimSpace(text); slices.Contains([]string{"", "|", "|-", ">", ">-", "''", "~"}, text) {
				continue
			}
		}
		if value := block[key]; len(value.text) < maxText {
			block[key] = tapValue{value.text + " " + text, cmp.Or(value.at, i)}
		}
	}
	for key, value := range block {
		block[key] = tapValue{squeeze(value.text), value.at}
	}
	return block
}
