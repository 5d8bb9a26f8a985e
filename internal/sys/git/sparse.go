package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/sys/disk"
)

// leaveOutAbsent takes the files outside a sparse checkout from the view, unless all of them are on this
// machine. Those that happen to be there would make half a package.
func (r *Repo) leaveOutAbsent(ctx context.Context, d *viewDraft, tree *Tree, outside []File, settings *Settings) error {
	var missing map[string]bool
	if len(outside) > 0 && settings.IsPartialClone() {
		var err error
		if missing, err = r.missingFrom(ctx, tree.ID); err != nil {
			return err
		}
	}
	lacks := func(file File) bool {
		if file.Mode != ModeSubmodule {
			return missing[file.ID]
		}
		_, err := tree.holderOf(ctx, file)
		return err != nil
	}
	if slices.ContainsFunc(outside, lacks) {
		d.remove(outside)
		d.Absent, d.LeftOut = len(outside), phrase.List(outermost(tree, outside))
	}
	return nil
}

// missingFrom lists the objects of a tree that are not on this machine. It fetches none.
func (r *Repo) missingFrom(ctx context.Context, tree string) (map[string]bool, error) {
	out, err := r.seesDecoded().Run(ctx, "rev-list", "--objects", "--no-object-names", "--missing=print", tree)
	missing := map[string]bool{}
	for line := range strings.FieldsSeq(out) {
		if id, isMissing := strings.CutPrefix(line, "?"); isMissing {
			missing[id] = true
		}
	}
	return missing, err
}

// outsideCheckout lists the files of a commit's tree that the user's sparse checkout leaves out, or would.
func (r *Repo) outsideCheckout(ctx context.Context, tree *Tree, settings *Settings) (outside []File, err error) {
	s, err := r.survey(ctx, disk.StampOf(r.indexFile()), settings)
	if err != nil {
		return nil, err
	}
	absent := map[string]bool{} // files and folders
	for _, entry := range slices.Concat(s.Watched, s.Submodules) {
		for name := entry.Path; entry.Skipped && !absent[name] && !r.isCheckedOut(name, entry.Mode); name = path.Dir(name) {
			absent[name], entry.Mode = true, ModeFolder
		}
	}
	for _, file := range tree.Files {
		name := file.Path
		for name != "." && !absent[name] {
			name = path.Dir(name)
		}
		if name != "." {
			outside = append(outside, file)
		}
	}
	return outside, nil
}

func (r *Repo) isCheckedOut(name string, mode Mode) bool {
	if mode == ModeSubmodule {
		name += "/.git"
	}
	return name == "." || disk.LinkStampOf(filepath.Join(r.Root, name)).Exists()
}

// outermost names some files of a tree, putting a folder, with its slash, in the place of all its files.
func outermost(tree *Tree, files []File) (names []string) {
	counts := map[string]int{}
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			counts[dir]++
		}
	}
	for _, file := range files {
		name := file.Path
		for dir := path.Dir(name); dir != "." && counts[dir] == len(tree.Under(dir)); dir = path.Dir(dir) {
			name = dir + "/"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// LeftOut lists the outermost files and folders that a snapshot's view lacks. A folder ends in a slash.
func (r *Repo) LeftOut(ctx context.Context, snapshot Snapshot) ([]string, error) {
	whole, err := r.Tree(ctx, snapshot.Tree)
	if err != nil {
		return nil, err
	}
	shown, err := r.Tree(ctx, snapshot.Files())
	if err != nil {
		return nil, err
	}
	_, absent := shown.Since(whole)
	return outermost(whole, absent), nil
}
