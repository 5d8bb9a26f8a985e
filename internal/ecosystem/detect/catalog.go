package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/check"
)

// Catalog is the rules of all ecosystems, added up. Callers must not change it.
type Catalog struct {
	Definitions []Definition
	Manifests   []string
	Conventions []*Convention
	Programs    []string
	TestTools   []string

	rules        []Rules
	taskFiles    []*TaskFile
	phrases      map[string][]usage // by program
	launchers    [][]string
	installed    []string
	projectFiles []string // manifests, also of the ecosystems without built-ins
	advice       map[string]string
	byExtension  map[string][]*Convention
}

// NewCatalog takes the rules in the order of detection.
func NewCatalog(all []Rules) *Catalog {
	c := &Catalog{rules: all, advice: map[string]string{}, byExtension: map[string][]*Convention{}}
	c.phrases = map[string][]usage{}
	for _, rules := range all {
		c.Manifests, c.installed = append(c.Manifests, rules.Manifests...), append(c.installed, rules.Installed...)
		c.Programs, c.TestTools = append(c.Programs, rules.Programs...), append(c.TestTools, rules.TestTools...)
		maps.Copy(c.advice, rules.Tools)
		c.taskFiles = append(c.taskFiles, rules.Tasks...)
		c.learnCommands(rules)
		for _, definition := range rules.Checks {
			c.define(definition, rules)
		}
		for _, convention := range rules.Conventions {
			if convention.owner = rules.Name; rules.Find != nil && rules.Manifests != nil && convention.Adapt == nil {
				convention.language = rules.Name
			}
			c.Conventions = append(c.Conventions, &convention)
			c.projectFiles = append(c.projectFiles, convention.Manifests...)
			for _, extension := range convention.Extensions {
				c.byExtension[extension] = append(c.byExtension[extension], &convention)
			}
		}
	}
	c.projectFiles = slices.DeleteFunc(append(c.projectFiles, c.Manifests...), func(name string) bool {
		return slices.ContainsFunc(all, func(rules Rules) bool { return slices.Contains(rules.Everywhere, name) })
	})
	return c
}

func (c *Catalog) define(d Definition, owner Rules) {
	if d.Languages == nil && owner.Manifests != nil {
		d.Languages = []string{owner.Name}
	}
	for _, rules := range c.rules {
		d.Languages = append(d.Languages, rules.Shares[d.Name]...)
	}
	if d.Languages == nil {
		d.Languages = []string{"*"}
	}
	if d.Profiles == nil {
		d.Profiles = check.Profiles()
	}
	if d.On == nil {
		d.On = []string{check.OnPush}
	}
	d.Timeout = cmp.Or(d.Timeout, check.DefaultTimeout)
	c.Definitions = append(c.Definitions, d)
}

// Lookup finds the built-in behind a check. One in a sub-project is named "BUILT-IN:FOLDER".
func (c *Catalog) Lookup(name string) (Definition, bool) {
	name, _, _ = strings.Cut(name, ":")
	i := slices.IndexFunc(c.Definitions, func(d Definition) bool { return d.Name == name })
	if i < 0 {
		return Definition{}, false
	}
	return c.Definitions[i], true
}

// Languages returns a repository's sorted language tags, which come from the
// files in its top folder. has reports whether such a file exists.
func (c *Catalog) Languages(has func(name string) bool) (tags []string) {
	for _, rules := range c.rules {
		for files, found := range rules.Tags {
			if slices.ContainsFunc(strings.Fields(files), has) {
				tags = append(tags, strings.Fields(found)...)
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// IsInstalled reports whether a folder of that name holds dependencies.
func (c *Catalog) IsInstalled(name string) bool {
	return slices.Contains(c.installed, strings.TrimPrefix(name, "."))
}
