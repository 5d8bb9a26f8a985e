package builtin

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
)

// helperCommand starts the part of a built-in that is Go code; see package helper.
const helperCommand = `"$` + check.ProgramVariable + `" builtin `

// project is a folder with one language's manifest, and the checks that it calls for.
type project struct {
	*detector
	language string
	dir      string
	checks   []*check.Check
	built    []string // build outputs that are too many to store as artifacts

	callsMakeTest bool // its test script runs the `test` target at the top

	// What its checks start with.
	setups  []string
	env     map[string]string
	prepend map[string][]string
}

func (d *detector) newProject(language, dir string) *project {
	p := &project{detector: d, language: language, dir: dir}
	d.projects = append(d.projects, p)
	return p
}

// name gives a check or set-up of this project a name that .actiond.yml accepts and no other has.
func (p *project) name(base string) string {
	const longestFolder = 64
	name := base
	if folder := []rune(p.dir); len(folder) > 0 {
		name += ":" + strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./@+-", r) {
				return r
			}
			return '_'
		}, string(folder[max(0, len(folder)-longestFolder):]))
	}
	unique := name
	for i := 1; p.names[unique]; i++ {
		if unique = name + ":" + p.language; i > 1 {
			unique += fmt.Sprint(i)
		}
	}
	p.names[unique] = true
	return unique
}

func tools(names ...string) (list []check.Tool) {
	for _, name := range names {
		list = append(list, check.Tool{Name: name, Install: catalog().Tools[name]})
	}
	return list
}

// add gives the project a built-in, which needs the named programs.
func (p *project) add(builtin, run, reader string, programs ...string) *check.Check {
	definition, _ := Lookup(builtin)
	c := check.New(p.name(builtin), definition.Kind, run)
	c.Profiles, c.On, c.Timeout, c.Reader = definition.Profiles, definition.On, definition.Timeout, reader
	c.Dir, c.Tools, c.Setups, c.Env, c.Prepend = p.dir, tools(programs...), slices.Clone(p.setups), maps.Clone(p.env), p.prepend
	p.checks = append(p.checks, &c)
	return &c
}

// refuse adds a built-in that can only say why the project cannot be judged.
func (p *project) refuse(builtin, suggested, reason string) {
	c := p.add(builtin, suggested, "")
	c.Refusal = reason
}

// setUp makes the checks added from now on wait for a set-up.
func (p *project) setUp(name string, setup check.Setup) {
	setup.Name, setup.Dir, setup.Timeout = p.name(name), p.dir, check.DefaultTimeout
	p.suite.Setups = append(p.suite.Setups, setup)
	p.setups = append(p.setups, setup.Name)
}

// paths turns paths from the project's folder into paths from the top.
func (p *project) paths(names ...string) []string {
	joined := make([]string, len(names))
	for i, name := range names {
		joined[i] = path.Join(p.dir, name)
	}
	return joined
}

// runsTests reports whether the default profile runs tests of this project.
func (p *project) runsTests() bool {
	return slices.ContainsFunc(p.checks, func(c *check.Check) bool {
		return c.Kind == check.Test && c.Skip == "" && c.Refusal == "" && slices.Contains(c.Profiles, check.DefaultProfile)
	})
}

// exclusively keeps the project's checks from running at the same time, for tools that share one output folder.
func (p *project) exclusively() {
	for _, c := range p.checks {
		c.Exclusive = p.language + ":" + p.dir
	}
}
