package git

import (
	"context"
	"io"
	"slices"
	"strings"
)

// IsObjectID reports whether text is a full SHA-1 or SHA-256 id, and so safe to hand to git.
func IsObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Pack writes the objects that lead from those held to those wanted. Snapshots count too.
func (r *Repo) Pack(ctx context.Context, wanted, held []string, pack io.Writer) error {
	revisions := strings.Join(wanted, "\n") + "\n"
	if held = slices.DeleteFunc(slices.Clone(held), func(id string) bool { return !IsObjectID(id) }); len(held) > 0 {
		known, err := r.private.Feed(ctx, strings.Join(held, "\n")+"\n", "cat-file", "--batch-check=%(objectname)")
		if err != nil {
			return err
		}
		for id := range strings.SplitSeq(known, "\n") {
			if IsObjectID(id) { // and not "ID missing"
				revisions += "^" + id + "\n"
			}
		}
	}
	return r.private.Stream(ctx, strings.NewReader(revisions), pack, "pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset")
}
