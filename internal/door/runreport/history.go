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
	"actiond/internal/door/client"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Source is a repository, and the engine that may have checked it.
type Source struct {
	Engine *client.Client
	Dir    string
	Env    []string
}

// lineage is a line of commits, the newest first.
type lineage struct {
	repo        string
	commits     []git.Commit
	uncommitted bool
}

func (s Source) lineage(ctx context.Context, rev string, limit int) (h lineage, err error) {
	runner, err := git.NewRunner(environ.Parse(s.Env), s.Dir)
	if err != nil {
		return h, err
	}
	location, err := git.Locate(ctx, runner)
	if err != nil {
		return h, err
	}
	h.repo = location.Name()
	tip, err := runner.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(rev, "HEAD")+"^{commit}")
	if absent := git.ExitedWith(err, 1) || git.ExitedWith(err, 128) || strings.HasPrefix(tip, "^"); absent && rev == "" {
		return h, fault.New(fault.Usage, "%s has no commit yet; make one first", h.repo)
	} else if absent {
		return h, fault.New(fault.NotFound, "%s has no commit %.80q; `git log --oneline` lists them", h.repo, rev)
	} else if err != nil {
		return h, err
	}
	out, err := runner.Run(ctx, "rev-list", "--topo-order", "--max-count="+strconv.Itoa(limit), "--format=%H%x00%T%x00%an%x00%s", tip, "--")
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\x00"); len(fields) == 4 { // the others repeat the id
			h.commits = append(h.commits, git.Commit{ID: fields[0], Tree: fields[1], Author: plain(fields[2]), Subject: plain(fields[3])})
		}
	}
	if err == nil && rev == "" && location.Root != "" {
		out, err = runner.Run(ctx, "status", "--porcelain", "--untracked-files=normal", "--no-renames")
		h.uncommitted = out != ""
	}
	return h, err
}

func plain(text string) string {
	const longest = 200
	return logline.Shorten(redact.String(logline.Clean(text)), longest)
}
