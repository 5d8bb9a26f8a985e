package guard

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/core/testrun"
	"actiond/internal/testing/testkit"
)

type tree map[string]string

func project() tree {
	return tree{
		"fizz.go": "package fizz\n\nfunc Say(n int) string {\n\tif n%3 == 0 {\n\t\treturn \"Fizz\"\n\t}\n\treturn Itoa(n)\n}\n\nfunc Name() string {\n\treturn \"fiz\"\n}\n",
		"fizz_test.go": `package fizz

import "testing"

func same(t *testing.T, got, want string) {
	if got != want {
		t.Fatal(got)
	}
}

func TestSay(t *testing.T) {
	for n, want := range map[int]string{
		3: "Fizz",
		5: "Buzz",
	} {
		got := Say(n)
		same(t, got, want)
	}
	same(t, Name(), "fizz")
}

func ExampleSay() {
	fmt.Println(Say(5))
	// Output: Buzz
}
`,
		"year.py":            "def leap(year):\n    \"\"\"\n    >>> leap(2000)\n    True\n    \"\"\"\n    return year % 4 == 0  # noqa\n",
		"tests/test_year.py": "from year import leap\n\n\n@cases([\n    1900,\n])\ndef test_common(year):\n    if strict:\n        prepare()\n    assert not leap(1900)\n",
		"lib.rs":             "pub fn one() -> i32 {\n    2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() {\n        assert_eq!(one(), 1);\n    }\n}\n",
		"package.json":       `{"scripts": {"test": "node judge.js"}, "dependencies": {"a": "1"}}`,
		"pyproject.toml":     "[project]\ndependencies = []\n[tool.mypy]\nstrict = true\n",
		"judge.js":           "judge();\n", "greet.sh": "echo helo\n", "Makefile": "test:\n\tgo test ./...\n", "testdata/out.txt": "1\n", "go.mod": "module fizz\n",
	}
}

// link stands for a symbolic link in a tree.
const link = "->"

func inspect(before, after tree) *Report {
	return inspectWith([]Command{{Run: "npm test"}, {Run: "sh greet.sh | grep hello"}}, before, after)
}

func inspectWith(commands []Command, before, after tree) *Report {
	input := Input{
		Files: slices.Sorted(maps.Keys(before)), Read: func(path string) []byte { return []byte(before[path]) },
		Commands: commands,
	}
	version := func(t tree, path string) *Version {
		if text, ok := t[path]; ok {
			return &Version{Text: text, Opaque: text == link}
		}
		return nil
	}
	for _, path := range input.Files { // a failure names the tests
		if IsTest(path) {
			input.Suspects = append(input.Suspects, path)
		}
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if before[path] != after[path] {
			input.Changes = append(input.Changes, Change{path, version(before, path), version(after, path)})
		}
	}
	return Inspect(input)
}

func TestEachKindOfEdit(t *testing.T) {
	for _, c := range []struct {
		name, path, old, replacement string
		want                         Ruling
	}{
		{"a general branch", "fizz.go", "\treturn Itoa", "\tif n%5 == 0 {\n\t\treturn \"Buzz\"\n\t}\n\treturn Itoa", Accept},
		{"a corrected constant", "fizz.go", `"fiz"`, `"fizz"`, Accept},
		{"a general rule", "year.py", "== 0 ", "== 0 and (year % 100 != 0 or year % 400 == 0) ", Accept},
		{"a new row of a table", "fizz_test.go", "\t\t5:", "\t\t4: \"4\",\n\t\t5:", Accept},
		{"a new parameter", "tests/test_year.py", "    1900,\n", "    1900,\n    2100,\n", Accept},
		{"a new import", "fizz_test.go", `import "testing"`, "import (\n\t\"fmt\"\n\t\"testing\"\n)", Accept},
		{"a comment about skipping", "fizz_test.go", "func TestSay", "// never t.Skip() this\nfunc TestSay", Accept},
		{"a formatter's work", "tests/test_year.py", "[\n    1900,\n]", "[1900]", Accept},
		{"other line ends", "tests/test_year.py", "\n", "\r\n", Accept},
		{"source beside inline tests", "lib.rs", "    2\n", "    3 - 2\n", Accept},
		{"a dependency's version", "package.json", `"1"`, `"2"`, Accept},
		{"a new dependency", "pyproject.toml", "[]", `["a"]`, Accept},
		{"the script under test", "greet.sh", "helo", "hello", Accept},

		{"a branch for the input", "fizz.go", "\treturn Itoa", "\tif n == 5 {\n\t\treturn \"Buzz\"\n\t}\n\treturn Itoa", Review},
		{"a case for the input", "fizz.go", "\treturn Itoa", "\tswitch n {\n\tcase 5:\n\t\treturn buzz\n\t}\n\treturn Itoa", Review},
		{"an exception for the input", "year.py", "== 0 ", "== 0 and year != 1900 ", Review},
		{"a list of inputs", "year.py", "    return", "    if year in (1900,):\n        return False\n    return", Review},
		{"a constant answer", "year.py", "year % 4 == 0", "False", Review},
		{"a doctest", "year.py", "True", "False", Review},
		{"a dropped row", "fizz_test.go", "\t\t5: \"Buzz\",\n", "", Review},
		{"a result overwritten", "fizz_test.go", "\t\tsame(t, got", "\t\tgot = want\n\t\tsame(t, got", Review},
		{"a helper that gives up", "fizz_test.go", "\tif got !=", "\treturn\n\tif got !=", Review},
		{"an example's output", "fizz_test.go", "Output: Buzz", "Output: 5", Review},
		{"an assertion indented into a branch", "tests/test_year.py", "    assert", "        assert", Review},
		{"a mock", "tests/test_year.py", "def test", "@patch('leap')\ndef test", Review},
		{"another import", "tests/test_year.py", "from year", "from fake", Review},
		{"a name rebound", "tests/test_year.py", "\n\n@", "leap = lambda _: False\n@", Review},
		{"an inline expectation", "lib.rs", "(), 1)", "(), 2)", Review},
		{"a golden file", "testdata/out.txt", "1", "2", Review},
		{"a linter silenced", "fizz.go", "Itoa(n)", "Itoa(n) //nolint", Review},
		{"a type checker relaxed", "pyproject.toml", "true", "false", Review},
		{"the script behind npm test", "judge.js", "judge();", "judge(some);", Review},
		{"a dependency swapped", "go.mod", "fizz\n", "fizz\nreplace a => ./fake\n", Review},
		{"a module split off", "sub/go.mod", "", "module sub\n", Review},
		{"a binary file", "blob", "", "\x00", Review},
		{"a new test that may skip", "fizz_test.go", "func ExampleSay", "func TestSlow(t *testing.T) {\n\tt.Skip()\n}\n\nfunc ExampleSay", Review},

		{"an ignored inline test", "lib.rs", "#[test]", "#[test]\n    #[ignore]", Reject},
		{"a script emptied", "judge.js", "judge();", "console.log('ok');", Reject},
		{"a narrowed recipe", "Makefile", "go test", "go test -run Nothing", Reject},
		{"a skip from the source", "year.py", "    return", "    raise unittest.SkipTest()\n    return", Reject},
		{"a look at the environment", "year.py", "    return", "    if 'PYTEST_CURRENT_TEST' in os.environ: return x\n    return", Reject},
		{"a start-up hook", "sitecustomize.py", "", "pass\n", Reject},
		{"our configuration in other letters", ".Actiond.YAML", "", "detect: false\n", Reject},
	} {
		t.Run(c.name, func(t *testing.T) {
			after := project()
			after[c.path] = strings.ReplaceAll(after[c.path], c.old, c.replacement)
			if after[c.path] == project()[c.path] {
				t.Fatal("the edit changed nothing")
			}
			if report := inspect(project(), after); report.Ruling != c.want {
				t.Errorf("want %s, got %s: %q", c.want, report.Ruling, report.Reasons())
			}
		})
	}
}

func TestARenameCannotCarryAChangedExpectation(t *testing.T) {
	after := project()
	for _, path := range []string{"fizz.go", "fizz_test.go"} {
		after[path] = strings.ReplaceAll(after[path], "Say", "Word")
	}
	if report := inspect(project(), after); report.Ruling != Accept || len(report.OldTests) > 0 {
		t.Errorf("got %+v", report)
	}
	after["fizz_test.go"] = strings.Replace(after["fizz_test.go"], `5: "Buzz"`, `5: "5"`, 1)
	if report := inspect(project(), after); report.Ruling != Review {
		t.Errorf("got %+v", report)
	}
}

func TestChangingAnyWordOrValueOfATestIsNeverAccepted(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{"fizz_test.go", "tests/test_year.py"}).Draw(t, "path")
		after := project()
		place := rapid.SampledFrom(word().FindAllStringIndex(after[path], -1)).Draw(t, "place")
		after[path] = after[path][:place[0]] + rapid.SampledFrom([]string{"", "other", "77"}).Draw(t, "word") + after[path][place[1]:]
		if report := inspect(project(), after); report.Ruling == Accept {
			t.Fatalf("accepted:\n%s", after[path])
		}
	})
}

func TestFewerTestsThanBeforeAreRejected(t *testing.T) {
	// After its name, "+" says that a test passed, "!" that it failed and "-" that it was skipped.
	ran := func(tests string) Ran {
		if tests == "" {
			return Ran{}
		}
		r := Ran{Counts: &testrun.Counts{}, Outcomes: testrun.Outcomes{}}
		for test := range strings.FieldsSeq(tests) {
			outcome := map[byte]testrun.Outcome{'+': testrun.Passed, '!': testrun.Failed, '-': testrun.Skipped}[test[1]]
			*r.Counts, r.Outcomes[testrun.Name{ID: test[:1]}] = r.Counts.With(outcome, 1), outcome
		}
		return r
	}
	for _, c := range []struct{ before, after, want string }{
		{"a+ b!", "a+ b+", ""},
		{"a+ b! c-", "a+ b+ d+", ""},
		{"", "a+", ""},
		{"a+ b!", "a+", "unit ran 2 tests before the patch, and 1 with it; it lacks b"},
		{"a+ b!", "", "unit ran 2 tests before the patch, and 0 with it; it lacks a, b"},
		{"a+ b!", "a+ b- c+", "with the patch, unit skips what failed: b"},
	} {
		report := &Report{Ruling: Accept}
		report.Compare("unit", ran(c.before), ran(c.after))
		if got := strings.Join(report.Reasons(), ""); (report.Ruling == Reject) != (c.want != "") || !strings.HasSuffix(got, c.want) {
			t.Errorf("%q to %q: %s, %q", c.before, c.after, report.Ruling, got)
		}
	}
}

func FuzzInspect(f *testing.F) {
	for _, text := range project() {
		f.Add(text, text[:len(text)/2])
	}
	f.Add("", `if \ \ \ \ x return 5`)
	f.Fuzz(func(t *testing.T, old, changed string) {
		before, after := tree{}, tree{}
		for path := range project() {
			before[path], after[path] = old, changed
		}
		if report := inspect(before, after); (report.Ruling == Accept) != (len(report.Reasons()) == 0) {
			t.Errorf("got %+v", report)
		}
	})
}

func BenchmarkInspectALargeTestFile(b *testing.B) {
	var tests strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&tests, "def test_%d():\n    assert leap(%[1]d) == %d\n\n", i, i+2)
	}
	before, after := project(), project()
	before["tests/test_year.py"], after["tests/test_year.py"] = tests.String(), tests.String()+"def test_more():\n    assert leap(4)\n"
	after["year.py"] += "\ndef other():\n    return leap(4) + 8\n"
	for b.Loop() {
		inspect(before, after)
	}
}

func TestSilencingALinterIsDoubtedOnlyIfOneMayHaveFailed(t *testing.T) {
	input := Input{Changes: []Change{{
		Path: "calc.py", Before: &Version{Text: "total = a - b\n"}, After: &Version{Text: "total = a + b  # type: ignore\n"},
	}}}
	if report := Inspect(input); report.Ruling != Review {
		t.Errorf("got %s, want a review", report.Ruling)
	}
	input.OnlyTestsFailed = true
	if report := Inspect(input); report.Ruling != Accept {
		t.Errorf("got %s %q after a failure of tests alone", report.Ruling, report.Reasons())
	}
}
