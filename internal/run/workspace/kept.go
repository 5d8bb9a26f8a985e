package workspace

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
)

// Only what set-ups made is kept, and only as they left it. Otherwise one tree's
// check could install or generate something on which a later tree passes.

// seals holds a seal for each kept path of state.Kept.
type seals map[string]seal

// seal has a digest of each entry's stamp by a digest of its path, which keeps a large install small.
type seal map[uint64]uint64

// beginChange notes that the kept paths are about to differ from their seals.
func (w *Workspace) beginChange() error {
	w.state.Unsealed = true
	return w.save()
}

// Seal records what the set-ups have left in the kept paths. Call it before any check runs.
func (w *Workspace) Seal(ctx context.Context) error {
	if !w.state.Unsealed || w.untrusted {
		return nil
	}
	kept, err := w.listKept(ctx)
	if err != nil {
		return err
	}
	all := seals{}
	for _, name := range kept {
		all[name] = seal{}
		err = errors.Join(err, w.walkKept(name, func(_ string, key, stamp uint64) error {
			all[name][key] = stamp
			return nil
		}))
	}
	if err != nil {
		return nil // what cannot be read is not kept
	}
	file, err := os.Create(filepath.Join(w.dir, sealsFile))
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(all), file.Close()); err != nil {
		return err
	}
	w.state.Kept, w.state.Unsealed = kept, false
	return w.save()
}

// listKept returns the outermost untracked paths that match the patterns of Retained.Keep.
func (w *Workspace) listKept(ctx context.Context) (kept []string, err error) {
	for _, c := range w.checkouts {
		patterns := excluding(c.path, w.state.Keep)
		if len(patterns) == 0 {
			continue
		}
		names, err := c.others(ctx, append(patterns, "--ignored")...)
		if err != nil {
			return nil, err
		}
		for _, name := range names { // sorted, so a folder comes before its content
			if name = path.Join(c.path, name); len(kept) == 0 || !disk.Within(name, kept[len(kept)-1]) {
				kept = append(kept, name)
			}
		}
	}
	return kept, nil
}

// walkKept visits a kept path and all below it, following no link.
func (w *Workspace) walkKept(name string, visit func(file string, key, stamp uint64) error) error {
	return filepath.WalkDir(filepath.Join(w.Root, name), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains(ecosystem.Known().Files.Verified, entry.Name()) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(file, digest(file[len(w.Root):]), stampOf(info))
	})
}

func stampOf(info fs.FileInfo) uint64 {
	if info.IsDir() {
		return uint64(info.Mode())
	}
	stamp := disk.StampFrom(info)
	if info.Sys().(*syscall.Stat_t).Nlink > 1 {
		stamp.Changed = 0 // pnpm and uv link one file into many installs, and each new link changes this time
	}
	return digest(fmt.Sprintf("%x %x %x %x %x", stamp.Inode, stamp.Size, stamp.Modified, stamp.Changed, stamp.Mode))
}

func digest(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// restoreKept deletes what checks have added to the kept paths, and gives up those that they have altered.
func (w *Workspace) restoreKept() {
	if w.untrusted {
		return // it is never used for another request
	}
	if w.state.Unsealed {
		w.forgetKept()
	}
	if len(w.state.Kept) == 0 {
		return
	}
	var all seals
	if file, err := os.Open(filepath.Join(w.dir, sealsFile)); err == nil {
		_ = gob.NewDecoder(file).Decode(&all) // without its seal a path is given up
		file.Close()
	}
	for _, name := range slices.Clone(w.state.Kept) {
		if !w.restore(name, all[name]) {
			w.giveUp(name)
		}
	}
}

func (w *Workspace) restore(name string, sealed seal) (restored bool) {
	if len(sealed) == 0 || beyondLink(w.Root, name) {
		return false
	}
	found := 0
	err := w.walkKept(name, func(file string, key, stamp uint64) error {
		switch want, known := sealed[key]; {
		case !known:
			return removeEntry(file)
		case want != stamp:
			return errors.New("altered")
		}
		found++
		return nil
	})
	return err == nil && found == len(sealed)
}

// removeEntry deletes an entry during a walk.
func removeEntry(file string) error {
	wasDir := disk.LinkStampOf(file).IsDir()
	if err := disk.RemoveAll(file); err != nil || !wasDir {
		return err
	}
	return fs.SkipDir
}

// giveUp leaves a kept path to be cleaned away, and has each set-up run again that may have written there.
func (w *Workspace) giveUp(name string) {
	w.state.Kept = without(w.state.Kept, []string{name})
	for setup, stamp := range w.state.Setups {
		overlaps := func(output string) bool {
			output = strings.TrimSuffix(output, "/")
			return disk.Within(output, name) || disk.Within(name, output)
		}
		if !stamp.SelfContained || slices.ContainsFunc(stamp.Outputs, overlaps) {
			stamp.Key = ""
			w.state.Setups[setup] = stamp
		}
	}
}

func (w *Workspace) forgetKept() {
	w.state.Kept, w.state.Setups, w.state.Unsealed = nil, map[string]setupStamp{}, false
}
