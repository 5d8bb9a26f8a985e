package detect

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
)

// HelperCommand starts the part of a built-in that is Go code; see package helper.
const HelperCommand = `"$` + check.ProgramVariable + `" builtin `

// Project is a folder with one language's manifest, and the checks that it calls for.
type Project struct {
	*Detector
	Language string
	Dir      string
	Checks   []*check.Check
	Audits   []Audit
	Built    []string // build outputs that are too many to store as artifacts
	// TestScript is what its test check runs, where the project has written that itself.
	TestScript string

	// Declares reports whether its set-up installs a program. It may be nil.
	Declares func(program string) bool

	// What its checks start with.
	Setups  []string
	Env     map[string]string
	Prepend map[string][]string
}

// NewProject adds a project of the ecosystem that is being detected.
func (d *Detector) NewProject(dir string) *Project {
	p := &Project{Detector: d, Language: d.current.Name, Dir: dir, Audits: d.current.Audits}
	d.Projects = append(d.Projects, p)
	return p
}

// name gives a check or set-up of this project a name that .actiond.yml accepts and no other has.
func (p *Project) name(base string) string {
	const longestFolder = 64
	name := base
	if folder := []rune(p.Dir); len(folder) > 0 {
		name += ":" + strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./@+-", r) {
				return r
			}
			return '_'
		}, string(folder[max(0, len(folder)-longestFolder):]))
	}
	unique := name
	for i := 1; p.names[unique]; i++ {
		if unique = name + ":" + p.Language; i > 1 {
			unique += fmt.Sprint(i)
		}
	}
	p.names[unique] = true
	return unique
}

// Tools returns the programs with the advice on how to install them.
func (c *Catalog) Tools(names ...string) (list []check.Tool) {
	for _, name := range names {
		list = append(list, check.Tool{Name: name, Install: c.advice[name]})
	}
	return list
}

// Add gives the project a built-in, which needs the named programs.
func (p *Project) Add(builtin, run, reader string, programs ...string) *check.Check {
	definition, _ := p.Lookup(builtin)
	c := check.New(p.name(builtin), definition.Kind, run)
	c.Profiles, c.On, c.Timeout, c.Reader = definition.Profiles, definition.On, definition.Timeout, reader
	c.Dir, c.Tools = p.Dir, p.Tools(programs...)
	c.Setups, c.Env, c.Prepend = slices.Clone(p.Setups), maps.Clone(p.Env), p.Prepend
	p.Checks = append(p.Checks, &c)
	return &c
}

// Refuse adds a built-in that can only say why the project cannot be judged.
func (p *Project) Refuse(builtin, suggested, reason string) {
	c := p.Add(builtin, suggested, "")
	c.Refusal = reason
}

// SetUp makes the checks added from now on wait for a set-up.
func (p *Project) SetUp(name string, setup check.Setup) {
	setup.Name, setup.Dir, setup.Timeout = p.name(name), p.Dir, check.DefaultTimeout
	p.Suite.Setups = append(p.Suite.Setups, setup)
	p.Setups = append(p.Setups, setup.Name)
}

// Paths turns paths from the project's folder into paths from the top.
func (p *Project) Paths(names ...string) []string {
	joined := make([]string, len(names))
	for i, name := range names {
		joined[i] = path.Join(p.Dir, name)
	}
	return joined
}

// RunsTests reports whether the default profile runs tests of this project.
func (p *Project) RunsTests() bool {
	return slices.ContainsFunc(p.Checks, func(c *check.Check) bool {
		return c.Kind == check.Test && c.Skip == "" && c.Refusal == "" &&
			slices.Contains(c.Profiles, check.DefaultProfile)
	})
}

// Exclusively keeps the project's checks from running at the same time, for tools that share one output folder.
func (p *Project) Exclusively() {
	for _, c := range p.Checks {
		c.Exclusive = p.Language + ":" + p.Dir
	}
}

// Prefixed returns the words as arguments of a command, each after the prefix.
func Prefixed(prefix string, words []string) (text string) {
	for _, word := range words {
		text += prefix + shell.Quote(word)
	}
	return text
}

// projectsAround returns those in, above and below a folder.
func (d *Detector) projectsAround(dir string) []*Project {
	return slices.DeleteFunc(slices.Clone(d.Projects), func(p *Project) bool {
		return !Within(dir, p.Dir) && !Within(p.Dir, dir)
	})
}

// homeOf returns the innermost project of a language that holds a folder, or nil.
func (d *Detector) homeOf(language, dir string) (home *Project) {
	for _, p := range d.Projects {
		if p.Language == language && Within(dir, p.Dir) && (home == nil || len(p.Dir) > len(home.Dir)) {
			home = p
		}
	}
	return home
}
