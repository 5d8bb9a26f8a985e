package history

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// Repo is a repository that has runs, or failures in the ledger.
type Repo struct {
	store.Repo
	Key   string // chooses it in a filter: its name or, if another has that too, its id
	Label string // its name, with as much of its path as tells it from the others
	Dir   string // the folder whose settings apply; empty for one that has no runs
}

// Repos is sorted by label.
type Repos []Repo

// Repos lists the repositories that have runs.
func (r *Reader) Repos(ctx context.Context) (repos Repos, err error) {
	runs, err := r.store.RunOfEachRepo(ctx)
	for _, run := range runs {
		repo := named(run.RepoName)
		repo.ID, repo.Dir = run.RepoID, cmp.Or(run.Project, run.Location.Project())
		isNamesake := func(other store.Run) bool { return other.RepoName == run.RepoName && other.RepoID != run.RepoID }
		for _, other := range runs {
			if isNamesake(other) {
				label := distinctTail(run.Location.Project(), other.Location.Project())
				repo.Key, repo.Label = run.RepoID, slices.MaxFunc([]string{repo.Label, label}, byLength)
			}
		}
		repos = append(repos, repo)
	}
	return repos.sorted(), err
}

// SightedRepos is Repos with those that only the ledger knows, such as GitHub's.
func (r *Reader) SightedRepos(ctx context.Context) (Repos, error) {
	repos, reposErr := r.Repos(ctx)
	names, err := r.store.SightedRepos(ctx)
	for _, name := range names {
		if !slices.ContainsFunc(repos, func(repo Repo) bool { return repo.Name == name }) {
			repos = append(repos, named(name))
		}
	}
	return repos.sorted(), cmp.Or(reposErr, err)
}

func named(name string) Repo { return Repo{Repo: store.Repo{Name: name}, Key: name, Label: name} }

func byLength(a, b string) int { return len(a) - len(b) }

func (repos Repos) sorted() Repos {
	slices.SortFunc(repos, func(a, b Repo) int { return strings.Compare(a.Label, b.Label) })
	return repos
}

// distinctTail returns the shortest end of a path that the other does not end in.
func distinctTail(dir, other string) string {
	tail := filepath.Base(dir)
	for dir = filepath.Dir(dir); strings.HasSuffix(other, "/"+tail) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		tail = filepath.Base(dir) + "/" + tail
	}
	return tail
}

// Find returns the repository with a key. For any other text, such as a name that two have, it has no Dir.
func (repos Repos) Find(key string) Repo {
	if i := slices.IndexFunc(repos, func(repo Repo) bool { return repo.Key == key || repo.ID == key }); i >= 0 && key != "" {
		return repos[i]
	}
	return named(key)
}

// Of returns the repository of a run or a sighting.
func (repos Repos) Of(id, name string) Repo {
	if repo := repos.Find(id); repo.Dir != "" {
		return repo
	}
	return named(name)
}

// choose returns what a filter's repository stands for: a name, or the id of one repository.
func (r *Reader) choose(ctx context.Context, key string) (store.Repo, error) {
	if git.IsRepoID(key) {
		if repos, err := r.Repos(ctx); err != nil || repos.Find(key).ID == key {
			return repos.Find(key).Repo, err
		}
	}
	return store.Repo{Name: strings.TrimSuffix(key, ".git")}, nil
}
