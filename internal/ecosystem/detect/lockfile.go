package detect

import "slices"

// Lockfile says how a tool complains that its lockfile does not fit the manifest.
type Lockfile struct {
	Name   string
	Signs  []string // phrases of that complaint
	Update string   // the command that mends it, and upgrades nothing else
	// Insists has the phrases by which a project's automation asks for the complaint. Without any, the tool always does in CI.
	Insists []string
}

// StaleLockfile returns the lockfile that a log complains of.
func (c *Catalog) StaleLockfile(log string) (Lockfile, bool) {
	for _, rules := range c.rules {
		if at := slices.IndexFunc(rules.Lockfiles, func(l Lockfile) bool { return Mentions(log, l.Signs...) }); at >= 0 {
			return rules.Lockfiles[at], true
		}
	}
	return Lockfile{}, false
}

// looseLockfiles returns the names of those that may be out of date, and the project's CI still passes.
func (d *Detector) looseLockfiles() (names []string) {
	if len(d.Tree.Under(".github/workflows")) == 0 {
		return nil
	}
	for _, rules := range d.rules {
		for _, lockfile := range rules.Lockfiles {
			isUsed := slices.ContainsFunc(d.Projects, func(p *Project) bool { return d.Has(p.Dir, lockfile.Name) })
			if isUsed && lockfile.Insists != nil && !d.Automates(lockfile.Insists...) {
				names = append(names, lockfile.Name)
			}
		}
	}
	return names
}
