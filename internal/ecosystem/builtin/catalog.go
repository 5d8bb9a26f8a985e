package builtin

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"actiond/internal/core/check"
)

//go:embed catalog.yml
var catalogFile []byte

// Definition is what is fixed about a built-in, whatever the project.
type Definition struct {
	Name        string
	Description string
	Kind        check.Kind
	Languages   []string // tags as Languages returns them, or "*"
	Profiles    []string
	On          []string // check.OnPush, check.OnTag
	Timeout     time.Duration
}

type catalogData struct {
	Checks []Definition
	Tools  map[string]string
}

var catalog = sync.OnceValue(func() (data catalogData) {
	if err := yaml.Unmarshal(catalogFile, &data); err != nil {
		panic(err) // it is part of the program
	}
	for i := range data.Checks {
		d := &data.Checks[i]
		d.Timeout = cmp.Or(d.Timeout, check.DefaultTimeout)
		if d.Languages == nil {
			d.Languages = []string{"*"}
		}
		if d.Profiles == nil {
			d.Profiles = check.Profiles()
		}
		if d.On == nil {
			d.On = []string{check.OnPush}
		}
	}
	return data
})

// Definitions lists the built-ins. Callers must not change the result.
func Definitions() []Definition { return catalog().Checks }

// Lookup finds the built-in behind a check. One in a sub-project is named "BUILT-IN:FOLDER".
func Lookup(name string) (Definition, bool) {
	name, _, _ = strings.Cut(name, ":")
	i := slices.IndexFunc(Definitions(), func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, false
	}
	return Definitions()[i], true
}

// Languages returns a repository's sorted language tags, which come from the
// files in its top folder. has reports whether such a file exists.
func Languages(has func(name string) bool) (tags []string) {
	for files, found := range map[string]string{
		"go.mod go.work":                                          "go",
		"pom.xml build.gradle build.gradle.kts":                   "java",
		"requirements.txt setup.py pyproject.toml":                "python",
		"Cargo.toml":                                              "rust",
		"package.json package-lock.json pnpm-lock.yaml yarn.lock": "node web javascript",
		"tsconfig.json tsconfig.app.json tsconfig.build.json":     "typescript web",
		"next.config.js next.config.mjs next.config.ts":           "nextjs web",
	} {
		if slices.ContainsFunc(strings.Fields(files), has) {
			tags = append(tags, strings.Fields(found)...)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
