package guard

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// Base is a tree that the work under test has started from.
type Base struct {
	Name string                   // for a message
	Read func(path string) []byte // returns nil for a file that it lacks
}

var (
	anyToken    = pattern(`[\pL\pN_]+|\S`)
	quotedText  = pattern(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`")
	indentation = pattern(`(?m)^[ \t]+`)
)

// withSpacesShown makes tokens of the spaces that change what a file means.
func withSpacesShown(path, text string) string {
	show := strings.NewReplacer(" ", "␣", "\t", "⇥").Replace
	if hasExtension(path, ".py .yml .yaml") {
		text = indentation().ReplaceAllStringFunc(text, func(margin string) string { return fmt.Sprint(len(margin), " ") })
	}
	return quotedText().ReplaceAllStringFunc(text, show)
}

// checkUndoing doubts a patch that takes back what the branch has set out to do. The tests then pass, and the work is gone.
func (in *inspection) checkUndoing() {
	for _, c := range in.Changes {
		if c.Before != nil && c.Before.Opaque || isLockFile(c.Path) {
			continue
		}
		worked, patched := withSpacesShown(c.Path, c.Before.text()), withSpacesShown(c.Path, c.After.text())
		for _, base := range in.Bases {
			old := base.Read(c.Path)
			line := restoredLine(withSpacesShown(c.Path, string(old)), worked, patched)
			if line > 0 || old == nil && c.Before != nil && c.After == nil {
				in.object(Review, c.Path, line, "it undoes a change that was made since %s", base.Name)
				break
			}
		}
	}
}

// restoredLine finds a run of tokens that the base had, the work has done away with, and the patch brings back.
// Where added code is taken out again, that is the run across its place. It returns 0 if there is none.
func restoredLine(base, worked, patched string) int {
	if base == worked {
		return 0
	}
	seed := maphash.MakeSeed()
	// Short runs fit between close changes. Long ones see past a block that ends as the code before it does.
	for _, length := range []int{6, 16} {
		removed := runsOf(base, length, seed)
		for run := range runsOf(worked, length, seed) {
			delete(removed, run)
		}
		first := 0
		for run, line := range runsOf(patched, length, seed) {
			if removed[run] > 0 && (first == 0 || line < first) {
				first = line
			}
		}
		if first > 0 {
			return first
		}
	}
	return 0
}

// runsOf returns the digest of each run of tokens, with the line on which it ends. The text's ends count as tokens.
func runsOf(text string, length int, seed maphash.Seed) map[uint64]int {
	runs, window, number := map[uint64]int{}, make([]string, length), 0
	add := func(token string) {
		window = append(slices.Delete(window, 0, 1), token)
		runs[maphash.String(seed, strings.Join(window, " "))] = number
	}
	for line := range strings.Lines(text) {
		number++
		for _, token := range anyToken().FindAllString(line, -1) {
			add(token)
		}
	}
	add("")
	return runs
}
