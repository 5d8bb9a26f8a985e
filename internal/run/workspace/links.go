package workspace

import (
	"errors"
	"os"
	"path/filepath"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// maxStandIn is the most that is copied to stand in for one link.
const maxStandIn = 64 << 20

// withoutOutwardLinks runs a set-up while each link that leaves the workspace is replaced by a copy of
// what it leads to, or by nothing if that is large. Installers delete and rewrite whatever they find.
func (w *Workspace) withoutOutwardLinks(run func() error) (err error) {
	if w.untrusted {
		return run() // it is confined, and must not be shown what its confinement hides
	}
	for link, target := range w.outwardLinks() {
		source, _ := filepath.EvalSymlinks(link) // it may dangle
		if err := os.Remove(link); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, w.relink(link, target)) }()
		if entries, size := disk.StampAll(source, ecosystem.Known().Files.Verified); entries != nil && size <= maxStandIn {
			_ = copyAll(source, link) // the set-up says what it misses
		}
	}
	return run()
}

// outwardLinks returns the targets of the tree's links that do not lead to a place in the workspace.
func (w *Workspace) outwardLinks() map[string]string {
	links := map[string]string{}
	for _, c := range w.checkouts {
		for _, file := range c.tree.Files {
			if file.Mode != git.ModeSymlink {
				continue
			}
			link := filepath.Join(c.root, file.Path)
			target, err := os.Readlink(link)
			if err == nil && !disk.Within(filepath.Clean(disk.From(filepath.Dir(link), target)), w.Root) {
				links[link] = target
			}
		}
	}
	return links
}

func (w *Workspace) relink(link, target string) error {
	if name, _ := filepath.Rel(w.Root, link); beyondLink(w.Root, name) {
		return nil // the comparison with the tree reports it
	}
	return errors.Join(disk.RemoveAll(link), os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
}

func copyAll(from, to string) error {
	if disk.StampOf(from).IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	if !disk.StampOf(from).IsRegular() {
		return os.Symlink(from, to) // such as /dev/null
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, os.FileMode(disk.StampOf(from).Mode).Perm())
}

// beyondLink reports whether a folder on the way from root to path is a symbolic link.
func beyondLink(root, path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if disk.LinkStampOf(filepath.Join(root, dir)).IsLink() {
			return true
		}
	}
	return false
}
