package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

// Widths of an excerpt's lines, in characters.
const (
	headlineWidth = 400
	lineWidth     = 160
)

// maxRefused lines that did not fit mean that the excerpt is full.
const maxRefused = 20

// excerpt collects lines within a budget that counts the markers of its gaps too.
type excerpt struct {
	*analysis
	linesLeft, charsLeft int
	numbers              []int
	shown                map[int]string // by line number
	indexes              []int
	refused              int
}

// excerpt shows the most telling lines first, and then ever more around them.
func (a *analysis) excerpt(failures []*failure, maxLines, maxChars int) (string, []finding.Range) {
	// The last line has no line feed, and an excerpt without lines is one marker.
	e := &excerpt{analysis: a, linesLeft: maxLines - 1, charsLeft: maxChars + 1 - markerSize(a.total), shown: map[int]string{}}
	if a.total == len(a.lines) && a.total <= maxLines && e.addWhole(maxChars) {
		return e.render()
	}
	cause, byMerit := failures[0], slices.Clone(a.ranked)
	slices.SortFunc(byMerit, func(x, y candidate) int { return cmp.Or(cmp.Compare(y.merit, x.merit), x.head-y.head) })
	for width := headlineWidth; cause.headline != noLine && width >= 25 && !e.add(cause.headline, width); {
		width /= 2
	}
	e.addAll(around(cause.passage, cause.headline, 12))
	for i := range a.lines {
		if l := &a.lines[i]; l.step.Ending == frame.Failed && (l.role == frame.Command || l.role == frame.Exit) {
			e.add(i, lineWidth)
		}
	}
	for _, f := range failures[1:min(len(failures), 8)] {
		e.addAll(around(f.passage, f.headline, 2))
	}
	e.addAll(e.endings(4))
	e.addAll(cause.echoes)
	if !cause.proven() {
		e.addAll(e.runnersUp(5, 4, a.ranked))
		e.addAll(e.runnersUp(8, 3, byMerit))
	}
	e.addAll(around(cause.passage, cause.headline, 60))
	for _, f := range failures {
		e.addAll(around(f.passage, f.headline, 12))
	}
	e.addAll(e.runnersUp(6, 3, a.ranked))
	e.addAll(e.context(cause, 5))
	for _, f := range failures {
		e.addAll(f.passage)
		e.addAll(f.echoes)
	}
	e.addAll(e.endings(20))
	e.addAll(e.context(cause, 25))
	e.addAll(e.runnersUp(10, 12, a.ranked))
	e.addAll(e.runnersUp(20, 6, byMerit))
	for _, step := range a.failedSteps {
		e.addAll(a.script(step))
	}
	e.addAll(e.endings(50))
	if !cause.proven() {
		e.addAll(e.earlierTrouble())
	}
	e.addAll(e.endings(maxLines))
	return e.render()
}

// addWhole adds every line, if all fit uncut.
func (e *excerpt) addWhole(maxChars int) bool {
	size := -1
	for i := range e.lines {
		if size += utf8.RuneCount(e.mask(i).text) + 1; size > maxChars {
			return false
		}
	}
	for i, l := range e.lines {
		e.numbers, e.indexes, e.shown[l.number] = append(e.numbers, l.number), append(e.indexes, i), string(l.text)
	}
	slices.Sort(e.numbers)
	return true
}

// around returns n lines of a passage: from its start, but including the headline.
func around(passage []int, headline, n int) []int {
	if at := slices.Index(passage, headline); at >= n-n/3 {
		return append(slices.Clone(passage[at-n/3:min(len(passage), at+n/3+1)]), passage[:max(1, n/3)]...)
	}
	return passage[:min(len(passage), n)]
}

// context returns n lines on either side of a failure's passage, the nearest first.
func (e *excerpt) context(f *failure, n int) []int {
	if len(f.passage) == 0 {
		return nil
	}
	var indexes []int
	for d := 1; d <= n; d++ {
		for _, i := range []int{f.passage[0] - d, f.passage[len(f.passage)-1] + d} {
			if i >= 0 && i < len(e.lines) && e.lines[i].inFocus {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

// endings returns the last n lines of output of each failed step, the last first.
func (e *excerpt) endings(n int) []int {
	var indexes []int
	counts := map[*frame.Step]int{}
	for i := len(e.lines) - 1; i >= 0; i-- {
		l := &e.lines[i]
		step := l.step
		if len(e.failedSteps) == 0 {
			step = nil
		}
		if l.inFocus && !l.aside && counts[step] < n {
			counts[step]++
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// runnersUp returns the first lines of n more candidates, no two alike: the ranking may be wrong.
func (e *excerpt) runnersUp(n, length int, ranked []candidate) []int {
	if e.refused >= maxRefused {
		return nil
	}
	var indexes []int
	seen := map[uint64]bool{}
	for _, c := range ranked {
		l := &e.lines[c.head]
		last := min(c.head+length-1, max(c.last, e.hangingEnd(nil, c.head, length), c.head+1), len(e.lines)-1)
		_, shown := e.shown[e.lines[last].number]
		shape := shapeHash(l.body[:min(len(l.body), 24)])
		if shown || l.familiar || seen[shape] || l.aftermath() {
			continue
		}
		seen[shape] = true
		if indexes = append(indexes, span(c.head, last)...); len(seen) == n {
			break
		}
	}
	return indexes
}

// earlierTrouble returns the last errors in the steps that passed. A step
// often fails for want of what an earlier one should have made.
func (e *excerpt) earlierTrouble() []int {
	const reach, most, length = 300, 3, 12 // lines searched; passages; lines of each
	first := slices.IndexFunc(e.lines, func(l line) bool { return l.inFocus })
	if e.refused >= maxRefused {
		return nil
	}
	var passages [][]int
	scanner := rules.NewScanner()
	for i := max(0, first-reach); i < first; i++ {
		l := &e.lines[i]
		if l.role != frame.Output || l.familiar {
			continue
		}
		if r := scanner.Read(l.text); r.Alarm >= 4 && !slices.ContainsFunc(r.Rules, func(r *rules.Rule) bool { return r.Strength == rules.Aftermath }) {
			last := i
			for last+1 < min(first, i+length) && isFrame(e.lines[last+1].text) {
				last++
			}
			passages = append(passages, span(i, last))
		}
	}
	return slices.Concat(passages[max(0, len(passages)-most):]...)
}

func (e *excerpt) addAll(indexes []int) {
	for _, i := range indexes {
		if e.refused < maxRefused && !e.add(i, lineWidth) {
			e.refused++
		}
	}
}

// add shows line i if the budget allows it.
func (e *excerpt) add(i, width int) bool {
	number := e.lines[i].number
	at, shown := slices.BinarySearch(e.numbers, number)
	if shown {
		return true
	}
	before, after := 0, e.total+1
	if at > 0 {
		before = e.numbers[at-1]
	}
	if at < len(e.numbers) {
		after = e.numbers[at]
	}
	text := keepEnds(strings.TrimRight(string(e.mask(i).text), " \t"), width)
	above, below := number-before-1, after-number-1
	lines := min(above, 1) + min(below, 1)
	chars := utf8.RuneCountInString(text) + 1 + markerSize(above) + markerSize(below) - markerSize(after-before-1)
	if lines > e.linesLeft || chars > e.charsLeft {
		return false
	}
	e.linesLeft, e.charsLeft = e.linesLeft-lines, e.charsLeft-chars
	e.numbers, e.indexes, e.shown[number] = slices.Insert(e.numbers, at, number), append(e.indexes, i), text
	return true
}

func marker(skipped int) string { return "… (skipped " + strconv.Itoa(skipped) + " lines) …" }

// markerSize includes the line feed.
func markerSize(skipped int) int {
	if skipped == 0 {
		return 0
	}
	return utf8.RuneCountInString(marker(skipped)) + 1
}

func (e *excerpt) render() (string, []finding.Range) {
	var out []string
	previous := 0
	for _, number := range e.numbers {
		if number > previous+1 {
			out = append(out, marker(number-previous-1))
		}
		out, previous = append(out, e.shown[number]), number
	}
	if len(out) > 0 && previous < e.total {
		out = append(out, marker(e.total-previous))
	}
	return strings.Join(out, "\n"), e.ranges(e.indexes)
}
