// Package runreport says what is known about a repository's latest commits, and
// what is not: as a run report, or as a handoff to whoever goes on with the work.
package runreport

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/logs/redact"
	"actiond/internal/run/host"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// Reporter reads the history, and runs nothing.
type Reporter struct {
	host  *host.Host
	store *store.Store
}

// New returns a reporter on the jobs in the store.
func New(h *host.Host, db *store.Store) *Reporter { return &Reporter{host: h, store: db} }

// lineage is a line of commits, the newest first.
type lineage struct {
	repo        string
	commits     []git.Commit
	uncommitted bool
}

func (r *Reporter) lineage(ctx context.Context, dir string, env []string, rev string, limit int) (h lineage, _ error) {
	repo, err := r.host.Find(ctx, dir, r.host.Env(env))
	if err != nil {
		return h, err
	}
	defer repo.Close()
	h.repo = repo.Name()
	tip, err := repo.Read(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(rev, "HEAD")+"^{commit}")
	absent := git.ExitedWith(err, 1) || git.ExitedWith(err, 128) || strings.HasPrefix(tip, "^")
	switch {
	case absent && rev == "":
		return h, fault.New(fault.Usage, "%s has no commit yet; make one first", h.repo)
	case absent:
		return h, fault.New(fault.NotFound, "%s has no commit %.80q; `git log --oneline` lists them", h.repo, rev)
	case err != nil:
		return h, err
	}
	out, err := repo.Read(ctx, "rev-list", "--topo-order", "--max-count="+strconv.Itoa(limit),
		"--format=%H%x00%T%x00%an%x00%s", strings.TrimSpace(tip), "--")
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		if len(fields) == 4 { // the others repeat the id
			commit := git.Commit{ID: fields[0], Tree: fields[1], Author: plain(fields[2]), Subject: plain(fields[3])}
			h.commits = append(h.commits, commit)
		}
	}
	if err == nil && rev == "" && repo.Root != "" {
		out, err = repo.Read(ctx, "status", "--porcelain", "--untracked-files=normal", "--no-renames")
		h.uncommitted = out != ""
	}
	return h, err
}

func plain(text string) string {
	const longest = 200
	return logline.Shorten(redact.String(logline.Clean(text)), longest)
}
