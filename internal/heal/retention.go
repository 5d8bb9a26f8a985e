package heal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/heal/chain"
	"actiond/internal/run/retention"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
)

const (
	// eventLife is how long an event is known as a duplicate. GitHub offers redelivery for three days.
	eventLife = 7 * 24 * time.Hour
	// pruneBatch is how many chains one transaction prunes, so that others can go on between.
	pruneBatch = 200
	// discarded ends the name of a mirror that is being deleted.
	discarded = ".discarded"
)

// Retain deletes the handled events, ended chains and unused mirrors that are past their limits.
func (h *Healer) Retain(ctx context.Context, limits config.Retention) (chains, mirrors int, err error) {
	err = h.store.Write(ctx, func(tx store.Tx) error { return tx.ForgetRunEvents(ctx, time.Now().Add(-eventLife)) })
	if err == nil && limits.MirrorDays > 0 {
		mirrors, err = h.pruneMirrors(ctx, retention.DaysAgo(limits.MirrorDays))
	}
	if limits.ChainDays > 0 {
		var chainsErr error
		chains, chainsErr = h.pruneChains(ctx, retention.DaysAgo(limits.ChainDays))
		err = errors.Join(err, chainsErr)
	}
	return chains, mirrors, err
}

func (h *Healer) pruneChains(ctx context.Context, before time.Time) (pruned int, err error) {
	all, err := h.outlines(ctx, store.ChainFilter{})
	old := slices.DeleteFunc(all, func(c chain.Chain) bool { return !c.Ended() || c.UpdatedAt.After(before) })
	for batch := range slices.Chunk(old, pruneBatch) {
		err := h.store.Write(ctx, func(tx store.Tx) (err error) {
			for _, c := range batch {
				err = errors.Join(err, tx.PruneChain(ctx, c.ID, c.Trace()))
			}
			return err
		})
		if err != nil {
			return pruned, err
		}
		pruned += len(batch)
	}
	return pruned, err
}

func (h *Healer) pruneMirrors(ctx context.Context, before time.Time) (pruned int, err error) {
	err = h.discardMirrors(ctx, before)
	for _, dir := range h.mirrors(discarded) {
		removeErr := disk.RemoveAll(dir)
		if err = errors.Join(err, removeErr); removeErr == nil {
			pruned++
		}
	}
	return pruned, err
}

// discardMirrors only renames, since no chain can start meanwhile. Only chains use a mirror.
func (h *Healer) discardMirrors(ctx context.Context, before time.Time) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	active, activeErr := h.outlines(ctx, store.ChainFilter{Active: true})
	recent, err := h.outlines(ctx, store.ChainFilter{UpdatedSince: before, Traces: true})
	if err := errors.Join(activeErr, err); err != nil {
		return err
	}
	users := slices.Concat(active, recent)
	for _, dir := range h.mirrors(".git") {
		used := slices.ContainsFunc(users, func(c chain.Chain) bool { return strings.HasSuffix(dir, "/"+mirrorName(c.Repo)) })
		if !used && time.Unix(0, disk.StampOf(dir).Modified).Before(before) {
			err = errors.Join(err, os.Rename(dir, dir+discarded))
		}
	}
	return err
}

// mirrors lists the folders [HOST/]OWNER/NAME with a suffix.
func (h *Healer) mirrors(suffix string) (dirs []string) {
	root := h.home.Path("mirrors")
	for _, pattern := range []string{"*/*", "*/*/*"} {
		names, _ := fs.Glob(os.DirFS(root), pattern+suffix) // the pattern is valid
		for _, name := range names {
			// Ours are made without git's template.
			if dir := filepath.Join(root, name); !disk.StampOf(filepath.Join(dir, "description")).Exists() {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
