package git

import (
	"context"
	"path"
	"strings"
)

// OutwardLinks returns the targets of the links that lead out of the tree, by the links' paths.
// A relative target is given as seen from the top of the tree.
func (t *Tree) OutwardLinks(ctx context.Context) (map[string]string, error) {
	const maxTarget = 4096
	links := map[string]string{}
	for _, file := range t.Files {
		if file.Mode != ModeSymlink {
			continue
		}
		content, err := t.readBlob(ctx, file.ID, maxTarget)
		if err != nil {
			return nil, err
		}
		target := string(content)
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(file.Path), target)
		}
		if path.IsAbs(target) || strings.HasPrefix(target+"/", "../") {
			links[file.Path] = target
		}
	}
	return links, nil
}
