package githubfake

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// CloneURL creates the git repository if need be and returns its address, without credentials.
func (r *Repo) CloneURL() string {
	if _, err := os.Stat(r.gitDir()); err != nil {
		r.server.git(r.server.root, "init", "--quiet", "--bare", "--initial-branch=main", r.gitDir())
	}
	return r.webURL() + ".git"
}

// Push commits files on top of a branch, or of main for a new one, and pushes
// over HTTP as a user would. It returns the commit.
func (r *Repo) Push(branch, message string, files map[string]string) (sha string) {
	s, dir := r.server, r.server.tb.TempDir()
	s.git(dir, "clone", "--quiet", strings.Replace(r.CloneURL(), "://", "://x-access-token:"+Token+"@", 1), ".")
	if _, exists := r.branches()[branch]; exists {
		s.git(dir, "checkout", "--quiet", branch, "--")
	}
	for name, content := range files {
		file := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if err == nil {
			err = os.WriteFile(file, []byte(content), 0o644)
		}
		if err != nil {
			s.tb.Fatal(err)
		}
	}
	s.git(dir, "add", "--all")
	s.git(dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--allow-empty", "--message", message)
	s.git(dir, "push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return strings.TrimSpace(s.git(dir, "rev-parse", "HEAD"))
}

func (r *Repo) gitDir() string { return filepath.Join(r.server.root, r.fullName+".git") }

func (r *Repo) branches() map[string]string {
	heads := map[string]string{}
	for line := range strings.Lines(r.server.git(r.gitDir(), "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")) {
		branch, sha, _ := strings.Cut(strings.TrimSpace(line), " ")
		heads[branch] = sha
	}
	return heads
}

func (s *Server) gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.root, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
}

func (s *Server) git(dir string, args ...string) string {
	output, err := s.tryGit(dir, args...)
	if err != nil {
		s.tb.Error(err)
	}
	return output
}

func (s *Server) tryGit(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, s.gitEnv(), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %v: %w: %s", args, err, &stderr)
	}
	return string(output), err
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, _ := r.BasicAuth()
	if !isToken(token) {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	var repo *Repo
	name, _, _ := strings.Cut(r.URL.Path[1:], ".git/")
	s.update(func() { repo = s.repos[name] })
	program, err := exec.LookPath("git")
	if repo == nil || err != nil {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}
	// CGI cannot take the chunked bodies of large pushes.
	body, _ := io.ReadAll(r.Body)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"},
		Env: append(s.gitEnv(), "GIT_PROJECT_ROOT="+s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test")}
	if !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
		s.aboutToReply(r)
		backend.ServeHTTP(w, r)
		return
	}

	repo.pushes <- struct{}{}
	before, reply := repo.branches(), httptest.NewRecorder()
	backend.ServeHTTP(reply, r)
	for branch, sha := range repo.branches() {
		if before[branch] != sha && token != TokenOfWorkflow {
			repo.startRuns("push", branch, sha, "")
			var proposed bool
			if s.update(func() { proposed = repo.hasOpenPull(branch) }); proposed {
				repo.startRuns("pull_request", branch, sha, "")
			}
		}
	}
	<-repo.pushes
	s.aboutToReply(r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}
