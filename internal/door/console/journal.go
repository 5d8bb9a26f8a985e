package console

import (
	"context"
	"net/http"

	"actiond/internal/history"
	"actiond/internal/run/journal"
)

// paging is where in a journal a list is.
type paging struct{ path, repo, before, older string }

func (p paging) link(before string) string { return link(p.path, "repo", p.repo, "before", before) }

// listOf returns the page of a journal that a request asks for.
func listOf[T any](r *http.Request, j journal.Journal[T]) ([]journal.Entry[T], paging, error) {
	at := paging{path: r.URL.Path, repo: r.FormValue("repo"), before: r.FormValue("before")}
	repoID := viewerOf(r.Context()).repos().Find(at.repo).ID
	if at.repo != "" && repoID == "" {
		return nil, at, nil
	}
	found, err := j.List(journal.Filter{RepoID: repoID, Before: at.before, Limit: pageSize})
	at.older = found.Older
	return found.Entries, at, err
}

func repoOfEntry[T any](ctx context.Context, entry journal.Entry[T]) history.Repo {
	return viewerOf(ctx).repos().Of(entry.RepoID, entry.RepoName)
}
