package guard

import "testing"

func TestUndoingIsToldFromMendingTheBranchsWork(t *testing.T) {
	const (
		start = "func Price(n int) (int, error) {\n\tif n < 0 {\n\t\treturn 0, err\n\t}\n"
		limit = "\tif n > most {\n\t\treturn 0, err\n\t}\n"
	)
	end := func(sum string) string { return "\treturn " + sum + ", nil\n}\n" }
	base := start + end("n * 10")
	for name, c := range map[string]struct {
		worked, patched string
		undoes          bool
	}{
		"a value goes back":        {start + end("n * 12"), base, true},
		"with other spacing":       {start + end("n * 12"), start + end("n*10"), true},
		"a part of a line does":    {start + end("n * 12 + fee"), start + end("n * 10 + fee"), true},
		"beside new code":          {start + end("n * 12"), base + "func Other() {}\n", true},
		"a new block goes":         {start + limit + end("n * 10"), base, true},
		"one of two changes goes":  {start + limit + end("n * 12"), start + end("n * 12"), true},
		"deleted code returns":     {"func Price(n int) (int, error) {\n" + end("n * 10"), base, true},
		"the new value is mended":  {start + end("n * 21"), start + end("n * 12"), false},
		"the new block is mended":  {start + "\tif n < most {\n\t\treturn 0, err\n\t}\n" + end("n * 10"), start + limit + end("n * 10"), false},
		"old code is mended":       {start + limit + end("n * 10"), start + limit + end("n * 11"), false},
		"the branch left the file": {base, start + end("n * 11"), false},
	} {
		report := Inspect(Input{
			Changes: []Change{{Path: "price.txt", Before: &Version{Text: c.worked}, After: &Version{Text: c.patched}}},
			Bases:   []Base{{Name: "main", Read: func(string) []byte { return []byte(base) }}},
		})
		if (report.Ruling == Review) != c.undoes {
			t.Errorf("%s: got %s %q", name, report.Ruling, report.Reasons())
		}
	}
}

func TestUndoingSeesOnlyTheSpacesThatMatter(t *testing.T) {
	for _, c := range []struct {
		path, base, worked string
		want               Ruling
	}{
		{"a.go", "x := format(\"<= %s\", v)\n", "x := format(\"<= %s \", v)\n", Review},
		{"a.py", "for a in b:\n    add(a)\n    save()\n", "for a in b:\n    add(a)\nsave()\n", Review},
		{"a.go", "x := format(\"<= %s\", v)\n", "  x:=format(\"<= %s\",v)\n", Accept},
	} {
		report := Inspect(Input{
			Changes: []Change{{c.path, &Version{Text: c.worked}, &Version{Text: c.base}}},
			Bases:   []Base{{Name: "main", Read: func(string) []byte { return []byte(c.base) }}},
		})
		if report.Ruling != c.want {
			t.Errorf("%q: got %s %q", c.worked, report.Ruling, report.Reasons())
		}
	}
}
