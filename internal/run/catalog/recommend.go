package catalog

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/git"
)

// Advice says what a project is made of, and which checks suit it.
type Advice struct {
	Languages, Stacks, Frameworks, Manifests []string
	Checks                                   []Advised
}

// Advised is the advice on one check.
type Advised struct {
	Check
	Reason     string
	Suits      bool
	Everyday   bool // it suits, and judges the code in a plain `actiond check`
	Unverified bool // only its manifest says that it suits
}

// Advise looks at the project in dir. It asks the detection that a check uses, so the two cannot disagree.
func (cat *Catalog) Advise(ctx context.Context, dir string) (advice Advice, err error) {
	if dir == "" {
		return advice, fault.New(fault.Usage, "dir must name a folder of the project")
	}
	v, err := cat.inventory(ctx, dir, func(tree *git.Tree) { advice = analyseProject(ctx, tree) })
	if err != nil {
		return advice, err
	}
	for _, c := range v.list() {
		advice.Checks = append(advice.Checks, v.advise(c))
	}
	return advice, nil
}

func (v inventory) advise(c Check) Advised {
	installed, isInstalled := v.Set.Find(c.Name)
	isInstalled = isInstalled && c.Source == installed.Path
	switch {
	case !*c.Applies:
		return Advised{Check: c, Reason: "nothing in the project calls for it"}
	case isInstalled && installed.Bundled:
		return Advised{Check: c, Reason: "it is part of ActionD's bundle and judges nothing"}
	}
	advised := Advised{Check: c, Reason: cmp.Or(c.Description, "the project defines it"), Suits: true}
	if isInstalled {
		advised.Reason, advised.Unverified = cmp.Or(c.Description, "its manifest admits this project"), true
	}
	advised.Everyday = c.Kind.Evidence() && slices.Contains(c.Profiles, check.DefaultProfile) &&
		slices.Contains(c.Settings.Triggers, plugin.Trigger(check.OnPush))
	return advised
}

func analyseProject(ctx context.Context, tree *git.Tree) (project Advice) {
	const maxManifestSize = 1 << 20
	project.Languages = ecosystem.Builtins().Languages(tree.Has)
	for file, marks := range ecosystem.Known().Frameworks {
		content, err := tree.Read(ctx, file, maxManifestSize)
		if err != nil {
			continue
		}
		project.Manifests, content = append(project.Manifests, file), bytes.ToLower(content)
		for framework, mark := range marks {
			if bytes.Contains(content, []byte(mark)) && !slices.Contains(project.Frameworks, framework) {
				project.Frameworks = append(project.Frameworks, framework)
			}
		}
	}
	slices.Sort(project.Frameworks)
	slices.Sort(project.Manifests)
	project.Stacks = slices.DeleteFunc(slices.Clone(project.Languages), func(tag string) bool {
		return !slices.Contains(ecosystem.Known().Stacks, tag)
	})
	return project
}
