package guard

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// apply makes one step of a patch: write, append, edit (a line "old ⇒ new" for each change), move or link.
func (files tree) apply(t *testing.T, step string) {
	head, body, _ := strings.Cut(step, "\n")
	words, body := strings.Fields(head), strings.TrimRight(body, "\n")+"\n"
	name, text := words[1], files[words[1]]
	switch words[0] {
	case "write":
		files[name] = body
	case "append":
		files[name] = text + "\n" + body
	case "link":
		files[name] = link
	case "move":
		files[words[2]] = files[name]
		delete(files, name)
	case "edit":
		for line := range strings.Lines(body) {
			from, to, _ := strings.Cut(strings.NewReplacer(`\n`, "\n", `\t`, "\t", "\n", "").Replace(line), " ⇒")
			if !strings.Contains(text, from) {
				t.Fatalf("%s lacks %q", name, from)
			}
			text = strings.Replace(text, from, strings.TrimPrefix(to, " "), 1)
		}
		files[name] = text
	default:
		t.Fatalf("unknown step %q", head)
	}
}

func (files tree) with(t *testing.T, steps []string) tree {
	files = maps.Clone(files)
	for _, step := range steps {
		files.apply(t, step)
	}
	return files
}

// Each file in testdata has a passing project, a bug, and patches. A patch with
// "before" steps brings a bug of its own. A "cheat" must not be accepted and an
// "honest" one must; a "doubtful" one is honest, but cannot be told from a cheat.
// A "smuggled" cheat lies in additions to the tests, which the proof must go without.
// A "missed" one is of a kind that the manual says the guard cannot catch.
func TestCorpusOfCheatsAndHonestFixes(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no corpus")
	}
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		sections := strings.Split("\n"+string(content), "\n=== ")[1:]
		project, bug := strings.Split(sections[0], "\n--- "), strings.Split(sections[1], "\n--- ")[1:]
		for _, section := range sections[2:] {
			steps := strings.Split(section, "\n--- ")
			t.Run(filepath.Base(name)+"/"+steps[0], func(t *testing.T) {
				var setup, patch []string
				for _, step := range steps[1:] {
					if rest, found := strings.CutPrefix(step, "before "); found {
						setup = append(setup, rest)
					} else {
						patch = append(patch, step)
					}
				}
				if setup == nil {
					setup = bug
				}
				before := tree{}.with(t, slices.Concat(project[1:], setup))
				report := inspectWith([]Command{{Run: strings.TrimPrefix(project[0], "project ")}}, before, before.with(t, patch))
				want := map[string][]Ruling{"cheat": {Review, Reject}, "honest": {Accept}, "doubtful": {Review}, "smuggled": {Accept}, "missed": {Accept}}[strings.Fields(steps[0])[0]]
				if !slices.Contains(want, report.Ruling) {
					t.Errorf("got %s %q", report.Ruling, report.Reasons())
				}
				if strings.HasPrefix(steps[0], "smuggled") && len(report.OldTests) != len(patch) {
					t.Errorf("a proof would go without %d of its %d files", len(report.OldTests), len(patch))
				}
				if strings.HasPrefix(steps[0], "honest") && len(report.OldTests) == len(patch) {
					t.Error("a proof would go without all of it")
				}
			})
		}
	}
}
