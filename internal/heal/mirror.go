package heal

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"actiond/internal/ecosystem"
	"actiond/internal/forge/github"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// transferTimeout covers the first fetch of a large repository.
const transferTimeout = 30 * time.Minute

// mirror is our own bare copy of a repository. It has no remote and no credentials on disk.
type mirror struct {
	dir    string
	git    git.Runner
	github *github.Writer

	mu       sync.Mutex // held while fetching
	location git.Location
}

func mirrorName(repo string) string { return strings.ToLower(repo) + ".git" }

func newMirror(dir string, env environ.Env, writer *github.Writer) (*mirror, error) {
	runner, err := git.NewRunner(ecosystem.Standard(env).With(environ.Env{"GIT_DIR": dir}), dir)
	return &mirror{dir: dir, git: runner, github: writer}, err
}

// transfer runs fetch or push. The token is in this one command's environment, and is sent to one address only.
func (m *mirror) transfer(ctx context.Context, command []string, refspecs ...string) (string, error) {
	address, token, err := m.github.Remote(ctx)
	if err != nil {
		return "", err
	}
	settings := [][2]string{
		{"http." + address + ".extraHeader", "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))},
		{"http.followRedirects", "false"}, {"credential.helper", ""}, {"core.askPass", ""}, {"gc.autoDetach", "false"}, {"maintenance.autoDetach", "false"},
		// The longest match wins, so none of the user's rules can send us elsewhere.
		{"url." + address + ".insteadOf", address}, {"url." + address + ".pushInsteadOf", address},
	}
	env := environ.Env{"GIT_CONFIG_COUNT": strconv.Itoa(len(settings))}
	for i, setting := range settings {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = setting[0], setting[1]
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	out, err := m.git.With(env).Isolated().Run(ctx, slices.Concat(command, []string{address}, refspecs)...)
	if err != nil && strings.Contains(err.Error(), "returned error: 403") {
		err = hopeless{err}
	}
	return out, err
}

// fetch brings all branches and tags up to date.
func (m *mirror) fetch(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.location.GitDir == "" || !disk.StampOf(filepath.Join(m.dir, "HEAD")).Exists() {
		err := os.MkdirAll(m.dir, 0o700)
		if err == nil {
			_, err = m.git.Run(ctx, "init", "--quiet", "--bare", "--template=")
		}
		if err == nil {
			m.location, err = git.Locate(ctx, m.git)
		}
		if err != nil {
			return err
		}
	}
	_, err := m.transfer(ctx, []string{"fetch", "--quiet", "--prune", "--no-write-fetch-head"}, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	return err
}

func (m *mirror) place() git.Location {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.location
}

// holding returns the mirror's place, after a fetch if it lacks the commit.
func (m *mirror) holding(ctx context.Context, commit string) (git.Location, error) {
	if _, err := m.git.Run(ctx, "cat-file", "-e", commit); err != nil || m.place().GitDir == "" {
		if err := m.fetch(ctx); err != nil {
			return git.Location{}, err
		}
	}
	return m.place(), nil
}

// mergeBase returns the last commit that a branch shares with the given one, or "".
func (m *mirror) mergeBase(ctx context.Context, commit, branch string) (string, error) {
	if _, err := m.holding(ctx, commit); err != nil {
		return "", err
	}
	base, err := m.git.Line(ctx, "merge-base", commit, "refs/heads/"+branch)
	if _, none := errors.AsType[*git.Error](err); none {
		return "", nil
	}
	return base, err
}

// commit makes the commit of a tree that lies in another object folder, and keeps all of it here.
func (m *mirror) commit(ctx context.Context, objects, tree, parent, message string) (string, error) {
	const name, email = "actiond", "actiond@localhost"
	runner := m.git.With(environ.Env{
		"GIT_ALTERNATE_OBJECT_DIRECTORIES": strconv.Quote(objects),
		"GIT_AUTHOR_NAME":                  name, "GIT_AUTHOR_EMAIL": email, "GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": email,
	})
	commit, err := runner.Line(ctx, "commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, tree)
	if err == nil {
		_, err = runner.Feed(ctx, commit+"\n^"+parent+"\n", "pack-objects", "--quiet", "--revs", "objects/pack/pack")
	}
	if err == nil {
		_, err = m.git.Isolated().Run(ctx, "update-ref", "refs/actiond/"+commit, commit)
	}
	return commit, err
}

// push moves a branch forward to a commit, never by force. It reports whether GitHub's rules refused that.
func (m *mirror) push(ctx context.Context, commit, branch string) (refused bool, err error) {
	if _, err := m.git.Run(ctx, "cat-file", "-e", commit); err != nil && ctx.Err() == nil {
		return false, hopeless{errors.New("the commit with the fix is gone from " + m.dir)}
	}
	out, err := m.transfer(ctx, []string{"push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}, commit+":refs/heads/"+branch)
	return strings.Contains(out, "[remote rejected]"), err
}

// head returns a branch's commit as last fetched, or "".
func (m *mirror) head(ctx context.Context, branch string) string {
	commit, _ := m.git.Line(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return commit
}

// contains reports whether a branch, as last fetched, has the commit in its history.
func (m *mirror) contains(ctx context.Context, branch, commit string) bool {
	_, err := m.git.Run(ctx, "merge-base", "--is-ancestor", commit, "refs/heads/"+branch)
	return err == nil
}
