package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/sys/disk"
)

const (
	// maxUncommitted bounds the edited and untracked bytes that a snapshot stores.
	maxUncommitted = 2 << 30
	// maxPointer is the size that, by the specification of LFS, a pointer stays below.
	maxPointer = 1024
)

// observation is all that is known of the working tree before anything is stored: its status, with what git missed.
type observation struct {
	status
	place    string // the working tree, and the generation of its private objects
	commit   Commit
	settings *Settings
	survey   *survey

	files      map[string]version // of the edited and the converted
	converted  []string           // clean to git, but not the bytes of their blobs
	hidden     []string           // of the edited, those that a flag hides
	outside    []File             // absent from a sparse checkout
	submodules []File             // that are checked out, as the index has them
	worktrees  []File             // of this repository, which the index has as submodules
	pointers   bool               // see View.Pointers
}

func (r *Repo) indexFile() string { return filepath.Join(r.GitDir, "index") }

// observe costs one `git status`, unless the index or the configuration has changed.
func (r *Repo) observe(ctx context.Context, meanwhile func()) (*observation, error) {
	o := &observation{place: r.Root + r.generation(), files: map[string]version{}}
	index := disk.StampOf(r.indexFile())
	var err, surveyErr error
	o.status, err = r.status(ctx, func() {
		if o.settings, surveyErr = r.Settings(ctx); surveyErr == nil {
			o.survey, surveyErr = r.survey(ctx, index, o.settings)
		}
		if meanwhile != nil {
			meanwhile()
		}
	})
	if err := cmp.Or(err, surveyErr); err != nil {
		return nil, err
	}
	if o.head != "" {
		if o.commit, err = r.Commit(ctx, o.head); err != nil {
			return nil, err
		}
	}
	if err := r.readEdited(o); err != nil {
		return nil, err
	}
	r.findSubmodules(ctx, o)
	return o, r.readWatched(o)
}

func (r *Repo) readEdited(o *observation) (err error) {
	var total int64
	for _, name := range o.edited {
		if !o.chmodded[name] { // on a file system without modes, that is every file
			total += disk.LinkStampOf(filepath.Join(r.Root, name)).Size
		}
		if total > maxUncommitted {
			return fault.New(fault.Usage, "uncommitted files pass the limit of %d GB at %s; add what is not source to .gitignore",
				maxUncommitted>>30, name)
		}
		if o.files[name], err = r.version(name, version{}); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) findSubmodules(ctx context.Context, o *observation) {
	entries := slices.Clone(o.survey.Submodules)
	for _, path := range o.links {
		if !slices.ContainsFunc(entries, func(entry indexEntry) bool { return entry.Path == path }) { // it is in conflict
			entries = append(entries, indexEntry{File: File{Path: path, Mode: ModeSubmodule}})
		}
	}
	for _, entry := range entries {
		dir := filepath.Join(r.Root, entry.Path)
		switch isDir := disk.LinkStampOf(dir).IsDir(); {
		case isDir && r.isOwnWorktree(ctx, entry.File):
			o.worktrees, o.foreign = append(o.worktrees, entry.File), append(o.foreign, entry.Path+"/")
		case isDir && disk.StampOf(filepath.Join(dir, ".git")).Exists():
			o.submodules = append(o.submodules, entry.File)
		case entry.Skipped:
			o.outside = append(o.outside, entry.File)
		case entry.Assumed && !isDir:
			o.deleted = append(o.deleted, entry.Path)
		}
	}
}

// readWatched looks at the files for which git's silence proves nothing.
func (r *Repo) readWatched(o *observation) error {
	o.pointers = slices.Contains(o.survey.Unfiltered, LFS) || slices.ContainsFunc(o.survey.Watched, func(entry indexEntry) bool {
		return entry.Filter == LFS && (!o.settings.fillsPointers() || r.isPointer(entry))
	})
	for _, entry := range o.survey.Watched {
		hidden := entry.Assumed || entry.Skipped
		if _, reported := o.files[entry.Path]; reported {
			if hidden {
				o.hidden = append(o.hidden, entry.Path)
			}
			continue
		}
		if entry.Filter == LFS && !o.pointers && !hidden {
			continue
		}
		now, err := r.version(entry.Path, entry.Seen)
		switch {
		case err != nil:
			return err
		case now.as(entry.Path) == entry.File:
		case now.ID == "" && entry.Skipped && !now.Stamp.Exists(): // a sparse checkout leaves files out without deleting them
			o.outside = append(o.outside, entry.File)
		case now.ID == "" && hidden:
			o.deleted = append(o.deleted, entry.Path)
		case now.ID == "": // git has reported that
		case hidden:
			o.files[entry.Path], o.edited, o.hidden = now, append(o.edited, entry.Path), append(o.hidden, entry.Path)
		default:
			o.files[entry.Path], o.converted = now, append(o.converted, entry.Path)
		}
	}
	return nil
}

// isPointer reports whether an LFS file was left as git stores it.
func (r *Repo) isPointer(entry indexEntry) bool {
	path := filepath.Join(r.Root, entry.Path)
	size := disk.LinkStampOf(path).Size
	return size > 0 && size < maxPointer && r.HoldsBlob(path, entry.ID)
}

// fingerprint identifies a state of the working tree without asking git.
func (o *observation) fingerprint(nested []nestedLink) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %s %s %q %q %v %v %v %v", o.place, o.settings.key, o.head, o.records, o.deleted,
		o.pointers, nested, o.worktrees, o.survey.Attributes)
	for _, name := range slices.Concat(o.edited, o.converted) {
		fmt.Fprintf(hash, "%s\x00%o %s", name, o.files[name].mode(), o.files[name].ID)
	}
	for _, file := range o.outside {
		fmt.Fprintf(hash, "%s\x00", file.Path)
	}
	return string(hash.Sum(nil))
}

// rules identifies what, beside its content, decides how git stores a file.
func (o *observation) rules() string {
	rules := fmt.Sprint(o.place, o.survey.Index, o.settings.key, o.survey.Attributes)
	for _, name := range slices.Concat(o.edited, o.deleted) {
		if isAttributesFile(name) {
			rules += fmt.Sprintf(" %q %s", name, o.files[name].ID)
		}
	}
	return rules
}
