package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// checkTests requires every test to be as it was, apart from layout, renames
// and plain additions. Listing what is allowed catches tricks that nobody has listed.
func (in *inspection) checkTests() {
	renamed := in.findRenames()
	for _, f := range in.files {
		switch {
		case !f.test:
			if f.Before != nil && !IsCode(f.Path) && slices.Contains(in.dataNamedIn(in.judgesOf(f)), f.Path) {
				in.object(Review, f.Path, 0, "it changes a file that a test reads, which may hold what it expects")
			}
		case f.Before == nil:
			if !f.inline {
				in.OldTests[f.Path] = nil
			}
		case !IsCode(f.Path) || strings.Contains("/"+f.Path, "/testdata/"):
			in.object(Review, f.Path, 0, "it changes what the tests read or expect")
		default:
			in.checkTestCode(f, renamed)
		}
	}
}

func (in *inspection) checkTestCode(f *file, renamed renames) {
	before, after := outlineOf(renamed.inLines(f.before)), outlineOf(renamed.inLines(f.after))
	added, lost := align(exampleOutputs(f.Before.text()), exampleOutputs(f.After.text()))
	same := slices.Equal(meaning(f.Path, before.body), meaning(f.Path, after.body)) ||
		slices.Equal(meaning(f.Path, withoutUnused(f.Path, before)), meaning(f.Path, withoutUnused(f.Path, after)))
	if len(lost) > 0 || same && len(added) > 0 {
		in.object(Review, f.Path, 0, "it changes what an example expects")
	}
	if f.After != nil && in.compareImports(f, before, after) && same {
		return
	}
	if f.After != nil && !f.inline {
		in.OldTests[f.Path] = []byte(renamed.inText(f.Before.Text))
	}
	if !same {
		in.compareTests(f, before, after)
	}
}

var declaresLocal = pattern(`^(?:(?:const|let|var) ([\w$]+) =|([\w$]+) :=|(_) =) `)

// withoutUnused leaves out the variables of test functions that nothing reads, and keeps the calls that gave their values.
func withoutUnused(name string, o outline) (lines []line) {
	uses := map[string]int{}
	for _, l := range o.body {
		for _, token := range l.tokens {
			uses[token]++
		}
	}
	for _, l := range o.body {
		owner, variable := o.parts[o.owners[l.number]], ""
		if match := declaresLocal().FindStringSubmatch(l.text()); match != nil {
			variable = strings.Join(match[1:], "")
		} else if hasExtension(name, ".py") && !l.nested && len(l.tokens) > 2 && l.tokens[1] == "=" {
			variable = l.tokens[0]
		}
		if owner.test && owner.lines[0].tokens[0] != "class" && (variable == "_" || uses[variable] == 1) {
			l.tokens = l.tokens[slices.Index(l.tokens, variable)+2:]
			if value := l.shape(); value == "0" || value == `"` {
				continue
			}
		}
		lines = append(lines, l)
	}
	return lines
}

// meaning is a file without what a formatter may change.
func meaning(name string, lines []line) (tokens []string) {
	for _, l := range lines {
		if !usesBraces(name) && !l.nested {
			tokens = append(tokens, fmt.Sprint("\n", l.depth))
		}
		for _, token := range l.tokens {
			if last := len(tokens) - 1; last >= 0 && tokens[last] == "," && slices.Contains([]string{")", "]", "}"}, token) {
				tokens = tokens[:last]
			}
			if token != ";" {
				tokens = append(tokens, token)
			}
		}
		if tokens != nil && tokens[len(tokens)-1] == "return" { // a line break after it ends the statement
			tokens = append(tokens, ";")
		}
	}
	return tokens
}

var exampleOutput = pattern(`(?im)^\s*//\s*(unordered )?output:.*(\n\s*//.*)*`)

// exampleOutputs finds the comments that Go treats as assertions.
func exampleOutputs(text string) []string {
	return strings.Fields(strings.Join(exampleOutput().FindAllString(text, -1), " "))
}

func (in *inspection) compareTests(f *file, before, after outline) {
	used := words(before.body)
	for _, path := range after.order {
		if now := after.parts[path]; before.parts[path] == nil && !now.test && used[now.name] {
			in.object(Review, f.Path, now.lines[0].number, "it gives a name that the tests use another meaning: %s", now.name)
		}
	}
	for _, path := range before.order {
		old, now := before.parts[path], after.parts[path]
		switch {
		case now == nil && old.test && !in.survives(old, f):
			in.object(Reject, f.Path, old.lines[0].number, "it removes a test: %s", cmp.Or(old.name, old.lines[0].code))
		case now == nil:
			in.object(Review, f.Path, old.lines[0].number, "it moves or removes test code: %s", old.lines[0].code)
		case now.copies > old.copies && old.test && !strings.HasPrefix(old.name, `"`):
			in.object(Reject, f.Path, now.lines[0].number, "it replaces %s with another of that name", old.name)
		default:
			in.comparePart(f, old, now)
		}
	}
}

// survives reports whether a test was moved to another file that runs.
func (in *inspection) survives(test *part, from *file) bool {
	return slices.ContainsFunc(in.files, func(f *file) bool {
		return f != from && f.test && IsCode(f.Path) && slices.ContainsFunc(f.added, func(l line) bool { name, _ := declares(l); return name == test.name })
	})
}

var (
	asserts = pattern(`\b(assert\w*|expect|require\.\w+|raises|should|Errorf?|Fatalf?|Fail(Now)?|fail)\b`)
	vacuous = pattern(`\b(or True|and False)\b|\|\|\s*true\b|&&\s*false\b|\bfalse\s*&&|\bif\W+(?i:false)\b|\bassert(True|\.ok)?\W+([tT]rue|1)\W*$|expect\(true\)`)
	escapes = pattern(`\b(return|continue|break|goto|yield|del|delattr|try|catch|except|finally|recover|exit|mock\w*|monkeypatch|patch|stub|spyOn|setattr|globals)\b|^(import .*;|@|#\[|(or|and)\b|\|\||&&|\.|if .* else)|(\b(or|and)|\|\||&&|\\)$|^(if|while)\b[^{]*\)$`)
	assigns = pattern(`^(?:(?:const|let|var)\s+)?(?:self\.)?([\w$]+)[\w$.,\[\]" ]*[-+:]?=[^=>]`)
)

func (in *inspection) comparePart(f *file, old, now *part) {
	keys := func(lines []line) (keys []string) {
		for _, l := range lines {
			keys = append(keys, fmt.Sprint(l.depth, " ", strings.TrimRight(l.text(), " ,;")))
		}
		return keys
	}
	added, lost := align(keys(old.lines), keys(now.lines))
	count := func(lines []line) int {
		return len(slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return !asserts().MatchString(l.bare) }))
	}
	if len(lost) > 0 && f.After != nil {
		if first := old.lines[lost[0]]; old.test && count(now.lines) < count(old.lines) {
			in.object(Reject, f.Path, first.number, "it removes an assertion: %s", first.code)
		} else {
			in.object(Review, f.Path, first.number, "it changes what a test does or expects: %s", first.code)
		}
	} else if len(lost) > 0 {
		in.object(Review, f.Path, 0, "it deletes test code")
	}
	known := words(old.lines)
	if old.name == "" { // at the top, a name that any test uses can be rebound
		known = words(f.before)
	}
	for _, i := range added {
		l := now.lines[i]
		target := assigns().FindStringSubmatch(l.bare)
		switch {
		case vacuous().MatchString(l.bare):
			in.object(Reject, f.Path, l.number, "it makes an assertion that cannot fail: %s", l.code)
		case len(lost) == 0 && (escapes().MatchString(l.bare) || target != nil && known[target[1]]):
			in.object(Review, f.Path, l.number, "it adds a line that could keep a test from judging: %s", l.code)
		}
	}
}

// align returns the places of the items that after adds, and of those that it
// has lost. It is greedy, which is exact whenever nothing is lost.
func align(before, after []string) (added, lost []int) {
	places := map[string][]int{}
	for i, item := range after {
		places[item] = append(places[item], i)
	}
	next := 0
	for i, item := range before {
		at, _ := slices.BinarySearch(places[item], next)
		if at == len(places[item]) {
			lost = append(lost, i)
			continue
		}
		for ; next < places[item][at]; next++ {
			added = append(added, next)
		}
		next++
	}
	for ; next < len(after); next++ {
		added = append(added, next)
	}
	return added, lost
}

func words(lines []line) map[string]bool {
	all := map[string]bool{}
	for _, l := range lines {
		for _, token := range l.tokens {
			all[token] = true
		}
	}
	return all
}
