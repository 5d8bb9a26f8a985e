package githubfake

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/forge/workflow"
)

// refusingHook is git's update hook. It refuses the branches that the config names.
const refusingHook = `#!/bin/sh
git config --get-all fake.refused | grep -qxF "$1" || exit 0
echo "error: GH006: Protected branch update failed for $1." >&2
exit 1
`

// Protect refuses pushes to a branch, and says so in the API.
func (r *Repo) Protect(branch string) {
	r.Refuse(branch)
	r.server.update(func() { r.protected = append(r.protected, branch) })
}

// Refuse refuses pushes to a branch that the API calls unprotected.
func (r *Repo) Refuse(branch string) {
	r.Git("config", "--add", "fake.refused", "refs/heads/"+branch)
	hook := filepath.Join(r.gitDir(), "hooks", "update")
	_ = os.MkdirAll(filepath.Dir(hook), 0o755) // if not, the write fails
	if err := os.WriteFile(hook, []byte(refusingHook), 0o755); err != nil {
		r.server.tb.Fatal(err)
	}
}

// Head returns a branch's commit, or "".
func (r *Repo) Head(branch string) string { return r.branches()[branch] }

// Git runs git in the bare repository.
func (r *Repo) Git(args ...string) string {
	return strings.TrimSpace(r.server.git(r.gitDir(), args...))
}

func (r *Repo) serveBranch(w http.ResponseWriter, request *http.Request) bool {
	name := request.PathValue("branch")
	sha := r.Head(name)
	person := object{"name": "test", "email": "test@example.com", "date": created}
	return sha != "" && ok(w, object{
		"name": name, "protected": slices.Contains(r.protected, name), "protection": object{}, "protection_url": r.apiURL(),
		"_links": object{"html": r.webURL(), "self": r.apiURL()},
		"commit": links(object{
			"sha": sha, "node_id": "C_1", "author": nil, "committer": nil, "parents": []object{},
			"commit": object{"url": r.apiURL(), "author": person, "committer": person, "message": "", "comment_count": 0, "tree": object{"sha": sha, "url": r.apiURL()}},
		}, r.apiURL()+"/commits/"+sha, "html comments"),
	})
}

func (r *Repo) file(commit, name string) (content string, found bool) {
	content, err := r.server.tryGit(r.gitDir(), "cat-file", "blob", commit+":"+name)
	return content, err == nil
}

func (r *Repo) serveFile(w http.ResponseWriter, request *http.Request) bool {
	name := request.PathValue("path")
	content, found := r.file(cmp.Or(request.URL.Query().Get("ref"), "main"), name)
	var wrapped strings.Builder
	for line := range slices.Chunk([]byte(content), 45) {
		wrapped.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return found && ok(w, links(object{
		"type": "file", "encoding": "base64", "content": wrapped.String(), "name": path.Base(name), "path": name, "sha": "", "size": len(content),
		"_links": fill(object{}, r.apiURL(), "git html self"),
	}, r.apiURL()+"/contents/file", "git html download"))
}

func (r *Repo) serveDispatch(w http.ResponseWriter, request *http.Request) bool {
	i := slices.IndexFunc(r.workflows, func(file workflowFile) bool { return number(file.id) == request.PathValue("workflow") })
	if i < 0 {
		return false
	}
	var body struct{ Ref string }
	_ = json.NewDecoder(request.Body).Decode(&body) // the description is checked elsewhere
	file, branch := r.workflows[i].path, strings.TrimPrefix(body.Ref, "refs/heads/")
	sha := r.Head(branch)
	content, _ := r.file(sha, file)
	if parsed, err := workflow.Parse(file, []byte(content)); err != nil || !slices.Contains(parsed.Events(), "workflow_dispatch") {
		refuse(w, http.StatusUnprocessableEntity, "Workflow does not have 'workflow_dispatch' trigger")
		return true
	}
	r.server.work.Go(func() { r.Dispatch(path.Base(file), branch) })
	w.WriteHeader(http.StatusNoContent)
	return true
}

// Dispatch starts a workflow, named by its file, on a branch's head.
func (r *Repo) Dispatch(file, branch string) {
	r.startRuns("workflow_dispatch", branch, r.Head(branch), file)
}
