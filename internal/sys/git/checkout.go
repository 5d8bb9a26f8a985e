package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/core/phrase"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// WithView gives a snapshot that has no view the one that git would check out for the user.
func (r *Repo) WithView(ctx context.Context, snapshot Snapshot) (Snapshot, error) {
	return r.withView(ctx, snapshot, true)
}

// WithPlainView is WithView for code that nobody has reviewed: no filter runs, and no filter's output is shown.
// The snapshot may bear the view of the tree that it was patched from, whose line endings it then keeps.
func (r *Repo) WithPlainView(ctx context.Context, snapshot Snapshot) (Snapshot, error) {
	return r.withView(ctx, snapshot, false)
}

func (r *Repo) withView(ctx context.Context, snapshot Snapshot, filters bool) (Snapshot, error) {
	if snapshot.View.Of == snapshot.Tree && (filters || !snapshot.View.Decoded) {
		return snapshot, nil
	}
	settings, err := r.Settings(ctx)
	if err != nil {
		return snapshot, err
	}
	c := conversion{Repo: r, settings: settings, filters: filters, model: snapshot.View}
	d, err := r.library.checkouts.Load(memo.Key(c.rules(), c.index(), c.model, snapshot.Tree), func() (*viewDraft, error) {
		return c.draft(ctx, snapshot.Tree)
	})
	if err == nil && len(d.links) > 0 {
		d, err = c.withSubmodules(ctx, *d)
	}
	if err == nil {
		snapshot.View, err = r.finish(ctx, d)
	}
	return snapshot, err
}

// conversion works out how git would check a tree out.
type conversion struct {
	*Repo
	settings *Settings
	filters  bool
	model    View // of an earlier tree, whose forms are kept; zero for none
}

func (c conversion) rules() string {
	return fmt.Sprint(c.GitDir, c.generation(), c.settings.key, c.filters)
}

// index stands for what is sparse, and for the state of filters: after a change to that, users check files out again.
func (c conversion) index() disk.Stamp { return disk.StampOf(c.indexFile()) }

func (c conversion) draft(ctx context.Context, id string) (*viewDraft, error) {
	tree, err := c.Tree(ctx, id)
	if err != nil {
		return nil, err
	}
	d, files := &viewDraft{View: View{Of: id}}, tree.Files
	if c.model.Of != "" {
		files, err = c.followModel(ctx, d, tree)
	} else if c.Root != "" && (c.settings.isOn("core.sparsecheckout") || c.settings.IsPartialClone()) {
		files, err = c.dropAbsent(ctx, d, tree)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Mode == ModeSubmodule {
			d.links = append(d.links, file)
		}
	}
	return d, c.convert(ctx, d, tree, files)
}

// dropAbsent returns the files that stay in the view.
func (c conversion) dropAbsent(ctx context.Context, d *viewDraft, tree *Tree) ([]File, error) {
	outside, err := c.outsideCheckout(ctx, tree, c.settings)
	if err == nil {
		err = c.leaveOutAbsent(ctx, d, tree, outside, c.settings)
	}
	if err != nil || d.Absent == 0 {
		return tree.Files, err
	}
	present, _ := tree.Since(&Tree{Files: outside})
	return present, nil
}

// followModel shows files as the model does, and returns those of which it tells nothing.
func (c conversion) followModel(ctx context.Context, d *viewDraft, tree *Tree) (open []File, err error) {
	earlier, err := c.Tree(ctx, c.model.Of)
	if err != nil {
		return nil, err
	}
	seen, err := c.Tree(ctx, c.model.Files)
	if err != nil {
		return nil, err
	}
	d.Absent, d.LeftOut, d.Pointers = c.model.Absent, c.model.LeftOut, c.model.Pointers
	for _, file := range tree.Files {
		old, existed := earlier.Find(file.Path)
		shown, wasShown := seen.Find(file.Path)
		switch {
		case !existed || old.Mode != file.Mode:
			open = append(open, file)
		case !wasShown && old == file:
			d.remove([]File{file})
		case old == file && file.Mode == ModeSubmodule:
			d.links = append(d.links, shown)
		case shown.ID == old.ID: // it was not converted, so it still is not
			if shown.Mode != file.Mode {
				d.entries = append(d.entries, File{Path: file.Path, Mode: shown.Mode, ID: file.ID})
			}
		case old == file && !c.IsDecoded(shown):
			d.entries = append(d.entries, shown)
		default:
			open = append(open, file)
		}
	}
	return open, nil
}

// withSubmodules is not remembered with the draft, since each submodule has settings of its own.
func (c conversion) withSubmodules(ctx context.Context, d viewDraft) (*viewDraft, error) {
	tree, err := c.Tree(ctx, d.Of)
	if err != nil {
		return nil, err
	}
	d.entries = slices.Clone(d.entries)
	for _, file := range d.links {
		if c.isOwnWorktree(ctx, file) {
			d.remove([]File{file})
			continue
		}
		repo, snapshot, err := tree.Submodule(ctx, file)
		if isAbsentSubmodule(err) {
			continue // the workspace says so, to each check that has no pass
		}
		if err != nil {
			return nil, err
		}
		if c.model.Of == "" {
			snapshot.View = View{}
		}
		var link nestedLink
		if snapshot, err = repo.withView(ctx, snapshot, c.filters); err == nil {
			link, err = repo.linkTo(ctx, snapshot, file)
		}
		repo.Close()
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", file.Path, err)
		}
		d.addLink(link)
	}
	return &d, nil
}

// attributeText joins all attributes files that bear on the tree, and identifies those inside it.
func (c conversion) attributeText(ctx context.Context, tree *Tree) (text, key string) {
	const maxSize = 100 << 20 // git ignores a larger one
	text = readAll(c.settings.attributeFiles)
	for _, file := range tree.Files {
		if isAttributesFile(file.Path) {
			content, _ := tree.Read(ctx, file.Path, maxSize) // nor does it mind one that it cannot read
			text, key = text+string(content), key+file.Path+file.ID
		}
	}
	return text, memo.Key(key)
}

// convert has git write those of the files that it may convert, and stores the results.
func (c conversion) convert(ctx context.Context, d *viewDraft, tree *Tree, files []File) error {
	writesCRLF := c.settings.isOn("core.autocrlf") || strings.EqualFold(c.settings.Get("core.eol"), "crlf")
	text, attributesKey := c.attributeText(ctx, tree)
	mentioned := func(word string) bool { return strings.Contains(text, word) }
	if !writesCRLF && !slices.ContainsFunc([]string{"=crlf", "ident", "filter=", "working-tree-encoding="}, mentioned) {
		return nil
	}
	scratch, err := c.emptyCheckout(ctx, tree.ID)
	defer scratch.remove()
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !file.Mode.IsRegular() })
	found, err := attributesOf(ctx, scratch.Runner, Paths(files), "filter", "eol", "ident", "working-tree-encoding")
	if err != nil {
		return err
	}
	var plain, filtered []File
	var unfiltered []string
	programs, fillsPointers := c.settings.Filters(), c.settings.fillsPointers()
	for _, file := range files {
		of := func(attribute string) string { return found[attribute][file.Path] }
		filter := of("filter")
		d.Pointers = d.Pointers || filter == LFS && !fillsPointers
		if filter != "" && !slices.Contains(programs, filter) && !slices.Contains(unfiltered, filter) {
			unfiltered = append(unfiltered, filter)
		}
		switch {
		case filter == LFS && fillsPointers:
		case c.filters && slices.Contains(programs, filter):
			filtered = append(filtered, file)
		case writesCRLF || of("eol") == "crlf" || of("ident")+of("working-tree-encoding") != "":
			plain = append(plain, file)
		}
	}
	d.Unfiltered = cmp.Or(d.Unfiltered, phrase.List(unfiltered))
	rules := c.rules() + attributesKey
	if err := c.show(ctx, d, scratch, plain, c.Objects(), memo.Key(rules)); err != nil {
		return err
	}
	before := len(d.entries)
	err = c.show(ctx, d, scratch, filtered, c.DecodedObjects(), memo.Key(rules, c.index()))
	d.Decoded = d.Decoded || len(d.entries) > before
	return err
}

// emptyCheckout has the tree in its index and no files, so that git takes attributes from the tree alone.
// Its git folder is the user's, where filters keep their keys and other state.
func (c conversion) emptyCheckout(ctx context.Context, tree string) (scratchIndex, error) {
	scratch, err := c.newScratch()
	if err != nil {
		return scratch, err
	}
	root := filepath.Join(scratch.dir, "files")
	if err := os.Mkdir(root, 0o700); err != nil {
		return scratch, err
	}
	scratch.Runner = scratch.In(root).With(environ.Env{"GIT_WORK_TREE": root, "ACTIOND_CHECKOUT": cmp.Or(c.Root, root)})
	_, err = scratch.Run(ctx, "read-tree", tree)
	return scratch, err
}

// filterFlags has each filter run where it does for the user, so that it finds its scripts, or not at all.
func (c conversion) filterFlags() (flags []string) {
	const asForTheUser = `cd "$ACTIOND_CHECKOUT" || exit; GIT_WORK_TREE=$PWD; unset GIT_INDEX_FILE; `
	for _, name := range c.settings.Filters() {
		for _, key := range []string{"filter." + name + ".smudge", "filter." + name + ".process"} {
			switch command := c.settings.Get(key); {
			case command != "" && c.filters:
				flags = append(flags, "-c", key+"="+asForTheUser+command)
			case command != "":
				flags = append(flags, "-c", key+"=")
			}
		}
		if !c.filters {
			flags = append(flags, "-c", "filter."+name+".required=false")
		}
	}
	return flags
}

// show adds the files that git checks out with other bytes than their blobs'. It stores those in folder.
func (c conversion) show(ctx context.Context, d *viewDraft, scratch scratchIndex, files []File, folder, rules string) error {
	key := func(file File) string { return rules[:16] + file.ID + file.Path }
	add := func(file File, id string) {
		if id != file.ID {
			d.entries = append(d.entries, File{Path: file.Path, Mode: file.Mode, ID: id})
		}
	}
	var unknown []File
	for _, file := range files {
		if id, known := c.library.converted.Get(key(file)); known {
			add(file, id)
		} else {
			unknown = append(unknown, file)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	dir, names := filepath.Join(scratch.dir, "converted"), Paths(unknown)
	checkOut := append(c.filterFlags(), "checkout-index", "--prefix="+dir+"/", "-z", "--stdin")
	if _, err := scratch.Feed(ctx, joinRecords(names), checkOut...); err != nil {
		return fmt.Errorf("cannot check out the tree: %w%s", err, c.settings.Advice())
	}
	var changed []File
	var size int64
	for _, file := range unknown {
		path := filepath.Join(dir, file.Path)
		if c.HoldsBlob(path, file.ID) {
			c.library.converted.Add(key(file), file.ID)
		} else {
			changed, size = append(changed, file), size+disk.StampOf(path).Size
		}
	}
	if len(changed) == 0 {
		return nil
	}
	c.addToTally(size)
	ids, err := c.storeBytes(ctx, folder, dir, Paths(changed))
	for i, id := range ids {
		c.library.converted.Add(key(changed[i]), id)
		add(changed[i], id)
	}
	return err
}
