package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"actiond/internal/core/fault"
	"actiond/internal/sys/disk"
)

const (
	// Budget is how many bytes a repository may keep of snapshots that nothing needs. They serve `actiond retry`.
	Budget = 128 << 20
	// trimEvery is how much may be stored before the objects are weighed again.
	trimEvery = 16 << 20
	// largeObject is the size from which an object goes first, so that a data file does not push out many edits.
	largeObject = 1 << 20
	// blockSize is the least that an object takes on disk.
	blockSize = 4 << 10
)

// Files in a repository's folder.
const (
	lockFile    = "objects.lock" // shared by Hold, taken whole by Trim
	tallyFile   = "unweighed"    // how many bytes were stored since the last Trim
	trimmedFile = "trimmed"      // when objects were last deleted
)

// Use is a snapshot that something needs.
type Use struct {
	Location Location
	Snapshot Snapshot
}

// generation changes when any process deletes private objects, and with it every key that remembers one.
func (r *Repo) generation() string {
	return fmt.Sprint(r.CommonDir, disk.StampOf(filepath.Join(r.Dir(), trimmedFile)))
}

// Hold keeps Trim from the private objects until release is called. It covers the time in which a snapshot is
// in use and no stored run names it.
func (r *Repo) Hold() (release func()) {
	held := new([]*os.File)
	r.held = held
	r.hold()
	return func() {
		for _, lock := range *held {
			lock.Close()
		}
	}
}

func (r *Repo) hold() {
	lock, err := os.OpenFile(filepath.Join(r.Dir(), lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return // then Trim cannot lock it either
	}
	for errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_SH), unix.EINTR) {
		continue
	}
	*r.held = append(*r.held, lock)
}

// tally counts files that are about to be stored, with the trees that lead to them.
func (r *Repo) tally(files map[string]version, names []string) {
	size := int64(4 * blockSize)
	for _, name := range names {
		size += max(files[name].Stamp.Size, blockSize)
	}
	r.addToTally(size)
}

// addToTally needs no lock: a count that is lost only delays Trim.
func (r *Repo) addToTally(size int64) {
	path := filepath.Join(r.Dir(), tallyFile)
	text, _ := os.ReadFile(path)
	before, _ := strconv.ParseInt(string(text), 10, 64)
	_ = os.WriteFile(path, strconv.AppendInt(nil, before+size, 10), 0o600)
	if before+size >= trimEvery {
		r.library.swollen.Store(r.Dir(), r.Copy())
	}
}

// Swollen reports whether Trim has work to do.
func (l *Library) Swollen() bool {
	for range l.swollen.Range {
		return true
	}
	return false
}

// Trim brings the repositories that have grown back within Budget. It spares the latest snapshot of each working
// tree, and those that inUse lists. A repository that is held stays swollen.
func (l *Library) Trim(ctx context.Context, inUse func() ([]Use, error)) (err error) {
	const patience = 200 * time.Millisecond // a request holds it for less, a fix for far longer
	for dir, value := range l.swollen.Range {
		repo := value.(*Repo)
		waiting, stop := context.WithTimeout(ctx, patience)
		lock, lockErr := disk.Lock(waiting, filepath.Join(repo.Dir(), lockFile))
		stop()
		if errors.Is(lockErr, disk.ErrLocked) {
			continue
		}
		l.swollen.Delete(dir)
		if lockErr == nil {
			err = errors.Join(err, repo.trim(ctx, inUse), lock.Close())
		}
	}
	return err
}

// looseObject is the file of a private object.
type looseObject struct {
	id, path       string
	size, modified int64
}

func (r *Repo) trim(ctx context.Context, inUse func() ([]Use, error)) error {
	if err := os.RemoveAll(filepath.Join(r.Dir(), tallyFile)); err != nil {
		return err
	}
	objects := slices.Concat(looseObjects(r.Objects()), looseObjects(r.DecodedObjects()))
	if weigh(objects) <= Budget {
		return nil
	}
	uses, err := inUse()
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, use := range append(uses, r.library.latest.Values()...) {
		if err := r.markUse(ctx, use, needed); err != nil {
			return err
		}
	}
	objects = slices.DeleteFunc(objects, func(object looseObject) bool { return needed[object.id] })
	slices.SortFunc(objects, func(a, b looseObject) int {
		return cmp.Or(cmp.Compare(min(b.size/largeObject, 1), min(a.size/largeObject, 1)), cmp.Compare(a.modified, b.modified))
	})
	excess := weigh(objects) - Budget
	if excess > 0 {
		err = markTrimmed(r.Dir())
	}
	for i := 0; excess > 0 && err == nil; i++ {
		err, excess = os.RemoveAll(objects[i].path), excess-objects[i].size
	}
	return err
}

// markTrimmed tells all processes that objects are about to go from a repository's folder.
func markTrimmed(dir string) error {
	return disk.Replace(filepath.Join(dir, trimmedFile), []byte(time.Now().Format(time.RFC3339Nano)+"\n"), 0o600)
}

// PruneObjects deletes what snapshots last wrote to a repository's folder before the given time, unless they are held.
// All of it can be made again. Git renews an object's time whenever a snapshot stores it again.
func PruneObjects(dir string, before time.Time) (pruned int) {
	lock, err := disk.TryLock(filepath.Join(dir, lockFile))
	if err != nil {
		return 0
	}
	defer lock.Close()
	files := disk.Glob(dir, "objects/??/*", "objects/pack/*", "decoded/??/*", "survey-*.json", "snapshot-*")
	old := slices.DeleteFunc(files, func(path string) bool {
		if filepath.Base(filepath.Dir(path)) == "pack" {
			path = strings.TrimSuffix(path, filepath.Ext(path)) + ".pack" // git renews the pack, not its index
		}
		return !time.Unix(0, disk.StampOf(path).Modified).Before(before)
	})
	if len(old) == 0 || markTrimmed(dir) != nil {
		return 0
	}
	for _, path := range old {
		if disk.RemoveAll(path) == nil { // otherwise it stays until the next time
			pruned++
		}
	}
	return pruned
}

func looseObjects(folder string) (objects []looseObject) {
	for _, path := range disk.Glob(folder, "??/*") {
		name, stamp := path[len(folder)+1:], disk.StampOf(path)
		objects = append(objects, looseObject{
			id: name[:2] + name[3:], path: path, size: max(stamp.Size, blockSize), modified: stamp.Modified,
		})
	}
	return objects
}

func weigh(objects []looseObject) (size int64) {
	for _, object := range objects {
		size += object.size
	}
	return size
}

// markUse looks into the snapshots of other repositories too, of which this one may be a submodule.
func (r *Repo) markUse(ctx context.Context, use Use, needed map[string]bool) error {
	if !use.Snapshot.Dirty() && use.Snapshot.Files() == use.Snapshot.Tree {
		return nil
	}
	repo, err := r.library.Open(use.Location, r.caller)
	if err == nil {
		err = repo.mark(ctx, use.Snapshot, needed)
	}
	if fault.KindOf(err) == fault.NotFound {
		return nil // that repository is gone
	}
	return err
}

func (r *Repo) mark(ctx context.Context, snapshot Snapshot, needed map[string]bool) error {
	defer r.Close()
	needed[snapshot.Commit.ID] = true
	for _, id := range slices.Compact([]string{snapshot.Tree, snapshot.Files()}) {
		tree, err := r.Tree(ctx, id)
		if errors.Is(err, ErrMissing) {
			continue
		}
		if err != nil {
			return err
		}
		for id := range tree.folders {
			needed[id] = true
		}
		for _, file := range tree.Files {
			needed[file.ID] = true
		}
		err = tree.eachSubmodule(ctx, func(repo *Repo, nested Snapshot) error { return repo.mark(ctx, nested, needed) })
		if err != nil {
			return err
		}
	}
	return nil
}

// eachSubmodule passes over those that are not on this machine.
func (t *Tree) eachSubmodule(ctx context.Context, visit func(*Repo, Snapshot) error) error {
	for _, file := range t.Files {
		if file.Mode != ModeSubmodule {
			continue
		}
		repo, snapshot, err := t.Submodule(ctx, file)
		if err == nil {
			err = visit(repo, snapshot)
			repo.Close()
		}
		if err != nil && !isAbsentSubmodule(err) {
			return err
		}
	}
	return nil
}

// Verify fails with ErrMissing if files of the snapshot are no longer kept.
func (r *Repo) Verify(ctx context.Context, snapshot Snapshot) error {
	if !r.has(ctx, snapshot.Tree) || !r.has(ctx, snapshot.Files()) {
		return cmp.Or(context.Cause(ctx), ErrMissing)
	}
	missing, err := r.missingFrom(ctx, snapshot.Files())
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return ErrMissing
	}
	tree, err := r.Tree(ctx, snapshot.Files())
	if err != nil {
		return err
	}
	return tree.eachSubmodule(ctx, func(repo *Repo, nested Snapshot) error { return repo.Verify(ctx, nested) })
}
