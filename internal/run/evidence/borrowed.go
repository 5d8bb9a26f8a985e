package evidence

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// Borrowed returns the source files that a command has used in these checkouts in place of the tree's own.
// It maps the path of each to its name in the tree. A stat counts, because bytecode may stand in for the file.
func (s Site) Borrowed(whole *observe.Scope, checkouts []string) map[string]string {
	borrowed, imported := map[string]string{}, ecosystem.Known().Observing.Imported
	for _, checkout := range checkouts {
		prefix := disk.Resolved(checkout) + "/"
		for file, touch := range whole.Touches {
			name, isInside := strings.CutPrefix(file, prefix)
			if !isInside || !slices.Contains(imported, filepath.Ext(name)) || !hasFoundFile(touch) {
				continue
			}
			_, isRedirected := whole.Touches[file+spec.RedirectMark]
			// A folder that the tree lacks, such as a virtual environment, holds none of its sources.
			if !isRedirected && !disk.Within(file, s.Root) && s.Tree.Has(path.Dir(name)) {
				borrowed[file] = name
			}
		}
	}
	return borrowed
}
