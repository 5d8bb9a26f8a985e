package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// ErrNoRemote is for a repository that is not known to be on GitHub.
var ErrNoRemote error = &fault.Error{Kind: fault.Usage, Message: "no remote is on GitHub: pass --repo OWNER/NAME"}

// Repo names a repository. An empty Host is the configured one, by default github.com.
type Repo struct {
	Host  string `json:"host,omitempty"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// ParseRepo reads [HOST/]OWNER/NAME, or the URL of a repository or a git remote.
func ParseRepo(text string) (Repo, error) {
	host, parts := splitLocation(text)
	if host == "" && len(parts) == 3 {
		host, parts = parts[0], parts[1:]
	}
	if repo, ok := repoOf(host, parts); ok && len(parts) == 2 {
		return repo, nil
	}
	return Repo{}, fault.New(fault.Usage, "%q is not a repository: write it as OWNER/NAME or HOST/OWNER/NAME", quote(text))
}

// RunURL is what the address of a run's or a job's page says. Attempt and JobID may be 0.
type RunURL struct {
	Repo    Repo
	RunID   int64
	Attempt int
	JobID   int64
}

// ParseRunURL reads HOST/OWNER/NAME/actions/runs/ID, with any /attempts/N or /job/ID after it.
func ParseRunURL(text string) (RunURL, error) {
	host, parts := splitLocation(text)
	if host == "" && len(parts) > 0 {
		host, parts = parts[0], parts[1:]
	}
	idAfter := func(word string) int64 {
		for i := 3; i+1 < len(parts); i += 2 {
			if id, err := strconv.ParseInt(parts[i+1], 10, 64); parts[i] == word && err == nil {
				return max(0, id)
			}
		}
		return 0
	}
	repo, ok := repoOf(host, parts)
	if !ok || idAfter("runs") == 0 || parts[2] != "actions" {
		return RunURL{}, fault.New(fault.Usage, "%q is not the address of a run: it should look like https://github.com/OWNER/NAME/actions/runs/ID", quote(text))
	}
	return RunURL{repo, idAfter("runs"), int(idAfter("attempts")), idAfter("job")}, nil
}

// splitLocation splits a URL, git's user@host:path, or a bare path, which has no host.
func splitLocation(text string) (host string, parts []string) {
	path := strings.TrimSpace(text)
	if u, err := url.Parse(path); err == nil && u.Host != "" {
		if host, path = u.Host, u.Path; !strings.HasPrefix(u.Scheme, "http") {
			host = u.Hostname() // the port is SSH's, not the API's
		}
	} else if before, after, ok := strings.Cut(path, ":"); ok && !strings.Contains(before, "/") && strings.Count(strings.Trim(after, "/"), "/") == 1 {
		host, path = before[strings.LastIndex(before, "@")+1:], after
	} else {
		path, _, _ = strings.Cut(path, "?")
		path, _, _ = strings.Cut(path, "#")
	}
	return host, strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func repoOf(host string, parts []string) (Repo, bool) {
	if len(parts) < 2 {
		return Repo{}, false
	}
	repo := Repo{normalHost(host), parts[0], strings.TrimSuffix(parts[1], ".git")}
	return repo, repo.valid()
}

// valid keeps names from changing the path of a request or becoming options of gh.
func (r Repo) valid() bool {
	isName := func(name string) bool {
		return strings.Trim(name, ".") != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
	}
	return isName(r.Owner) && isName(r.Name) && (r.Host == "" || r.Host[0] != '-' && isName(strings.Replace(r.Host, ":", "", 1)))
}

// Locate finds the repository that a caller in dir means: the one named, else
// GH_REPO, else a remote's. Only with a remote's is there a branch: the checked-out one.
func Locate(ctx context.Context, named, dir string, env []string) (repo Repo, branch string, err error) {
	e := environ.Parse(env)
	if named = cmp.Or(named, e["GH_REPO"]); named != "" {
		repo, err = ParseRepo(named)
		return repo, "", err
	}
	runner, err := git.NewRunner(e, dir)
	if err != nil {
		return Repo{}, "", err
	}
	remotes, err := runner.Run(ctx, "remote", "-v")
	if err != nil {
		return Repo{}, "", fault.New(fault.Usage, "no repository to ask GitHub about (%v): pass --repo OWNER/NAME", err)
	}
	// Neither exists on a detached HEAD, and a new branch has no upstream.
	ref, _ := runner.Line(ctx, "symbolic-ref", "-q", "HEAD")
	branch = strings.TrimPrefix(ref, "refs/heads/")
	tracked, _ := runner.Line(ctx, "config", "--get", "branch."+branch+".remote")

	home, err := homeSite(e)
	if err != nil {
		return Repo{}, "", err
	}
	best := -1
	for line := range strings.Lines(remotes) {
		fields := append(strings.Fields(line), "", "")
		host, _ := splitLocation(fields[1])
		candidate, err := ParseRepo(fields[1])
		if err != nil || host == "" {
			continue
		}
		rank := slices.Index([]string{"upstream", "origin", tracked}, fields[0]) + 1
		if candidate.Host == publicHost || candidate.Host == home.host {
			rank += 10
		}
		if rank > best {
			repo, best = candidate, rank
		}
	}
	if best < 0 {
		return Repo{}, "", fmt.Errorf("%s: %w", dir, ErrNoRemote)
	}
	return repo, branch, nil
}
