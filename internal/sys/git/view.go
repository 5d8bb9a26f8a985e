package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// View is a tree as checks see it: each file with the very bytes and mode that it has in the user's
// working tree or, for a commit, that git would check out there. A workspace converts nothing.
type View struct {
	Of    string `json:"of"`    // the tree that it shows
	Files string `json:"files"` // the same tree, in most repositories

	// Decoded is set if some file is a filter's output, which lies in Repo.DecodedObjects.
	Decoded bool `json:"decoded,omitempty"`
	// Pointers is set if LFS files are to stay as Files has them. Otherwise it has pointers, which LFS fills.
	Pointers bool `json:"pointers,omitempty"`

	Absent     int    `json:"absent,omitempty"`     // files outside a sparse checkout that the clone lacks
	LeftOut    string `json:"leftOut,omitempty"`    // names where they would be
	Unfiltered string `json:"unfiltered,omitempty"` // names the filters that apply to some file and have no program
}

// viewDraft is a view before its tree is stored.
type viewDraft struct {
	View
	entries []File // in which it differs from the tree that it shows
	links   []File // the submodules that it has yet to look into
}

func (d *viewDraft) remove(files []File) {
	for _, file := range files {
		file.Mode = 0
		d.entries = append(d.entries, file)
	}
}

func (d *viewDraft) addLink(link nestedLink) {
	if link.shown != link.stored {
		d.entries = append(d.entries, link.shown)
	}
	d.Decoded, d.Absent = d.Decoded || link.view.Decoded, d.Absent+link.view.Absent
	if link.view.Absent > 0 {
		d.LeftOut = strings.TrimPrefix(d.LeftOut+", part of "+link.stored.Path+"/", ", ")
	}
	d.Unfiltered = cmp.Or(d.Unfiltered, link.view.Unfiltered)
}

func (r *Repo) finish(ctx context.Context, d *viewDraft) (view View, err error) {
	view = d.View
	view.Files, err = r.editTree(ctx, d.Of, d.entries)
	return view, err
}

func (r *Repo) viewOfWorkingTree(ctx context.Context, o *observation, id string, nested []nestedLink) (View, error) {
	d := &viewDraft{View: View{Of: id, Pointers: o.pointers, Unfiltered: phrase.List(o.survey.Unfiltered)}}
	if len(o.files)+len(o.outside) > 0 {
		tree, err := r.Tree(ctx, id)
		if err != nil {
			return View{}, err
		}
		if err := r.showWorkingFiles(ctx, d, o, tree); err != nil {
			return View{}, err
		}
		if err := r.leaveOutAbsent(ctx, d, tree, o.outside, o.settings); err != nil {
			return View{}, err
		}
		if d.Absent == 0 && len(o.outside) > 0 {
			if err := (conversion{Repo: r, settings: o.settings, filters: true}).convert(ctx, d, tree, o.outside); err != nil {
				return View{}, err
			}
		}
	}
	d.remove(o.worktrees)
	for _, link := range nested {
		d.addLink(link)
	}
	return r.finish(ctx, d)
}

// showWorkingFiles stores the bytes of the working files that the tree has in another form.
func (r *Repo) showWorkingFiles(ctx context.Context, d *viewDraft, o *observation, tree *Tree) error {
	var converted []string
	for _, name := range slices.Concat(o.edited, o.converted) {
		stored, present := tree.Find(name)
		switch file := o.files[name].as(name); {
		case !present || file.Mode == 0 || file == stored:
		case file.ID == stored.ID:
			d.entries = append(d.entries, file)
		default:
			converted = append(converted, name)
		}
	}
	var filters map[string]string
	if len(o.settings.Filters())+len(o.survey.Unfiltered) > 0 {
		var err error
		if filters, err = Filters(ctx, r.user, converted); err != nil {
			return err
		}
	}
	unstored := map[string][]string{} // by object folder
	for _, name := range converted {
		file, folder := o.files[name].as(name), r.Objects()
		switch filter := filters[name]; {
		case filter == LFS && !d.Pointers && o.settings.fillsPointers():
			continue
		case filter != "": // even if its program has been removed since
			d.Decoded, folder = true, r.DecodedObjects()
		}
		d.entries = append(d.entries, file)
		if !isLooseIn(folder, file.ID) {
			unstored[folder] = append(unstored[folder], name)
		}
	}
	for folder, names := range unstored {
		if err := r.storeWorkingFiles(ctx, folder, names, o.files); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) storeWorkingFiles(ctx context.Context, folder string, names []string, files map[string]version) error {
	r.tally(files, names)
	ids, _ := r.storeBytes(ctx, folder, r.Root, names) // it stops at a file that has gone, which is tried again below
	for i, name := range names {
		if i < len(ids) && ids[i] == files[name].ID {
			continue
		}
		if _, err := r.storeBeginning(ctx, folder, name, files[name], "--no-filters"); err != nil {
			return err
		}
	}
	return nil
}

// storeBytes stores files of dir as they are, and returns their ids.
func (r *Repo) storeBytes(ctx context.Context, folder, dir string, names []string, flags ...string) ([]string, error) {
	var paths strings.Builder
	for _, name := range names {
		paths.WriteString(quote(filepath.Join(dir, name)) + "\n")
	}
	args := append([]string{"hash-object", "-w", "--no-filters", "--stdin-paths"}, flags...)
	out, err := r.writesTo(folder).Feed(ctx, paths.String(), args...)
	return strings.Fields(out), err
}

func (r *Repo) writesTo(folder string) Runner {
	return r.user.Isolated().With(environ.Env{"GIT_OBJECT_DIRECTORY": folder})
}

func isLooseIn(folder, id string) bool {
	return disk.StampOf(filepath.Join(folder, id[:2], id[2:])).Exists()
}

// IsDecoded reports whether a file of a view is a filter's output.
func (r *Repo) IsDecoded(file File) bool { return isLooseIn(r.DecodedObjects(), file.ID) }
