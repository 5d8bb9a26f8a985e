package java

import (
	"io"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/ecosystem/helper"
)

// affectedByEdit lists the modules whose fingerprint an edit of that file changes, or "all".
func affectedByEdit(t *testing.T, edited string, files map[string]string) string {
	t.Helper()
	s := helper.Session{Ctx: t.Context(), Dir: t.TempDir(), Out: io.Discard}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_DIR", filepath.Join(s.Dir, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(s.Dir, ".git", "index"))
	var prints []map[string]string
	for _, source := range []string{"before", "after"} {
		files[edited] = source
		for name, text := range files {
			if err := s.Write(name, []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		if s.Run(nil, "git", "init", "-q") != nil || s.Run(nil, "git", "add", "-A") != nil {
			t.Fatal("cannot make the repository")
		}
		l, err := readLayout(s, files["pom.xml"] != "", []string{".", "a", "b", "c"})
		if err != nil {
			t.Fatal(err)
		}
		if !l.plain() {
			return "all"
		}
		prints = append(prints, l.fingerprints(""))
	}
	var affected []string
	for _, dir := range []string{"a", "b", "c"} {
		if prints[0][dir] != prints[1][dir] {
			affected = append(affected, dir)
		}
	}
	return strings.Join(affected, " ")
}

func TestAnEditAffectsEveryModuleThatCanSeeIt(t *testing.T) {
	const modules = "<modules><module>a</module><module>b</module><module>c</module></modules>"
	needs := func(name string) string { return "<dependencies><artifactId>" + name + "</artifactId></dependencies>" }
	pom := func(name, rest string) string {
		return "<parent><artifactId>top</artifactId><relativePath>../pom.xml</relativePath></parent>" + rest + "<artifactId>" + name + "</artifactId>"
	}
	maven := map[string]string{"pom.xml": modules, "a/pom.xml": pom("first", ""), "b/pom.xml": pom("second", ""), "c/pom.xml": pom("third", "")}
	gradle := map[string]string{"settings.gradle": "rootProject.name = 'x'\ninclude 'a', 'b', 'c'", "a/build.gradle": "", "b/build.gradle": "", "c/build.gradle": ""}
	for name, c := range map[string]struct {
		base, changes map[string]string
		want          string
	}{
		"no relation":         {maven, nil, "a"},
		"through another":     {maven, map[string]string{"b/pom.xml": pom("second", needs("first")), "c/pom.xml": pom("third", needs("second"))}, "a b c"},
		"through the parent":  {maven, map[string]string{"pom.xml": modules + needs("first")}, "a b c"},
		"by a relative path":  {maven, map[string]string{"c/src/test/java/T.java": `new File("../a/data")`}, "a c"},
		"by a computed path":  {maven, map[string]string{"c/src/test/java/T.java": `here.getParent().resolve(name)`}, "a c"},
		"module in a profile": {maven, map[string]string{"pom.xml": modules + "<profile><module>d</module></profile>"}, "all"},
		"name in a property":  {maven, map[string]string{"b/pom.xml": pom("second", needs("${lib}"))}, "all"},
		"gradle project":      {gradle, map[string]string{"b/build.gradle": "x project(':a')"}, "a b"},
		"gradle convention":   {gradle, map[string]string{"build.gradle": "subprojects { x project(':a') }"}, "all"},
		"gradle computed":     {gradle, map[string]string{"b/build.gradle": "x project(lib)"}, "all"},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(c.base)
			maps.Copy(files, c.changes)
			if got := affectedByEdit(t, "a/src/main/java/A.java", files); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
	if got := affectedByEdit(t, "a/src/test/resources/prices.csv", maven); got != "a b c" {
		t.Errorf("data, which any test can open, affects only %q", got)
	}
}
