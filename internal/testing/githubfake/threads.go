package githubfake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// Thread is an issue or, with a Head, a pull request. They share their numbers.
type Thread struct {
	Number         int
	Title, Body    string
	Head, Base     string // branches
	Closed, Merged bool
	Comments       []string

	updated time.Time
}

// Issues returns the issues, the oldest first.
func (r *Repo) Issues() []Thread { return r.copyThreads(false) }

// Pulls returns the pull requests, the oldest first.
func (r *Repo) Pulls() []Thread { return r.copyThreads(true) }

func (r *Repo) copyThreads(pulls bool) (threads []Thread) {
	r.server.update(func() {
		for _, t := range r.threads {
			if (t.Head != "") == pulls {
				threads = append(threads, *t)
			}
		}
	})
	return threads
}

// OpenPull opens a pull request as a person would, and starts its runs.
func (r *Repo) OpenPull(head, base string) {
	r.server.update(func() { r.addThread(Thread{Title: head, Head: head, Base: base}) })
	r.startRuns("pull_request", head, r.Head(head), "")
}

// testMerge makes the commit that the runs of a branch's pull request check out.
func (r *Repo) testMerge(branch, sha string) string {
	var pull Thread
	r.server.update(func() {
		for _, t := range r.threads {
			if t.Head == branch {
				pull = *t
			}
		}
	})
	dir, person := r.server.tempDir(), []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	r.server.git(dir, "clone", "--quiet", "--branch", pull.Base, r.gitDir(), ".")
	r.server.git(dir, append(person, "merge", "--quiet", "--no-ff", "--no-edit", sha)...)
	r.Git("fetch", "--quiet", dir, "+HEAD:"+mergeRef(pull.Number))
	return r.Git("rev-parse", mergeRef(pull.Number))
}

func mergeRef(pull int) string { return "refs/pull/" + strconv.Itoa(pull) + "/merge" }

// DisableIssues makes the API refuse new issues.
func (r *Repo) DisableIssues() { r.server.update(func() { r.noIssues = true }) }

// Close closes an issue or a pull request.
func (r *Repo) Close(number int) { r.server.update(func() { r.threads[number-1].Closed = true }) }

// Merge squashes a pull request whose base has not moved, and returns the new commit.
func (r *Repo) Merge(number int) (sha string) {
	var base string
	r.server.update(func() {
		t := r.threads[number-1]
		t.Closed, t.Merged, base = true, true, t.Base
		sha = r.Git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit-tree", "-m", t.Title, "-p", "refs/heads/"+base, "refs/heads/"+t.Head+"^{tree}")
		r.Git("update-ref", "refs/heads/"+base, sha)
	})
	r.startRuns("push", base, sha, "")
	return sha
}

func (r *Repo) addThread(t Thread) *Thread {
	t.Number, t.updated = len(r.threads)+1, time.Now()
	r.threads = append(r.threads, &t)
	return &t
}

func (r *Repo) findThread(request *http.Request) *Thread {
	if n, _ := strconv.Atoi(request.PathValue("number")); n >= 1 && n <= len(r.threads) {
		return r.threads[n-1]
	}
	return nil
}

func (r *Repo) hasOpenPull(head string) bool {
	return slices.ContainsFunc(r.threads, func(t *Thread) bool { return t.Head == head && !t.Closed })
}

// listed applies the filters that the two lists share, and puts the newest first.
func (r *Repo) listed(request *http.Request, keep func(*Thread) bool) (threads []*Thread) {
	state := cmp.Or(request.URL.Query().Get("state"), "open")
	for _, t := range slices.Backward(r.threads) {
		if (state == "all" || state == t.state()) && keep(t) {
			threads = append(threads, t)
		}
	}
	return threads
}

// readThread refuses a text over GitHub's limits.
func readThread(w http.ResponseWriter, request *http.Request) (t Thread, fits bool) {
	_ = json.NewDecoder(request.Body).Decode(&t) // the description is checked elsewhere
	if fits = utf8.RuneCountInString(t.Body) <= 65536 && utf8.RuneCountInString(t.Title) <= 256; !fits {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
	}
	return t, fits
}

func (r *Repo) serveIssues(w http.ResponseWriter, request *http.Request) bool {
	since, _ := time.Parse(time.RFC3339, request.URL.Query().Get("since"))
	return ok(w, page(w, request, r.listed(request, func(t *Thread) bool { return !t.updated.Before(since) }), r.issueJSON))
}

func (r *Repo) serveNewIssue(w http.ResponseWriter, request *http.Request) bool {
	if r.noIssues {
		refuse(w, http.StatusGone, "Issues are disabled for this repo")
	} else if t, fits := readThread(w, request); fits {
		send(w, http.StatusCreated, r.issueJSON(r.addThread(t)))
	}
	return true
}

func (r *Repo) serveComments(w http.ResponseWriter, request *http.Request) bool {
	t := r.findThread(request)
	return t != nil && ok(w, page(w, request, t.Comments, r.commentJSON))
}

func (r *Repo) serveNewComment(w http.ResponseWriter, request *http.Request) bool {
	t := r.findThread(request)
	if t == nil {
		return false
	}
	if comment, fits := readThread(w, request); fits {
		t.Comments, t.updated = append(t.Comments, comment.Body), time.Now()
		send(w, http.StatusCreated, r.commentJSON(comment.Body))
	}
	return true
}

func (r *Repo) servePulls(w http.ResponseWriter, request *http.Request) bool {
	head := request.URL.Query().Get("head")
	return ok(w, page(w, request, r.listed(request, func(t *Thread) bool {
		return t.Head != "" && (head == "" || head == path.Dir(r.fullName)+":"+t.Head)
	}), r.pullJSON))
}

func (r *Repo) serveNewPull(w http.ResponseWriter, request *http.Request) bool {
	t, fits := readThread(w, request)
	switch heads := r.branches(); {
	case !fits:
	case heads[t.Head] == "" || heads[t.Base] == "" || heads[t.Head] == heads[t.Base] || r.hasOpenPull(t.Head):
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
	default:
		send(w, http.StatusCreated, r.pullJSON(r.addThread(t)))
		if request.Header.Get("Authorization") != "Bearer "+TokenOfWorkflow {
			r.server.work.Go(func() { r.startRuns("pull_request", t.Head, heads[t.Head], "") })
		}
	}
	return true
}

func (r *Repo) servePullChange(w http.ResponseWriter, request *http.Request) bool {
	t := r.findThread(request)
	if t == nil || t.Head == "" {
		return false
	}
	var change struct{ State string }
	_ = json.NewDecoder(request.Body).Decode(&change) // the description is checked elsewhere
	t.Closed = change.State == "closed"
	return ok(w, r.pullJSON(t))
}

func (t *Thread) state() string {
	if t.Closed {
		return "closed"
	}
	return "open"
}

func (r *Repo) threadJSON(t *Thread, kind string) object {
	o := links(object{
		"id": t.Number, "node_id": "I_1", "number": t.Number, "state": t.state(), "locked": false, "title": t.Title, "body": t.Body,
		"user": r.owner(), "labels": []object{}, "comments": len(t.Comments), "author_association": "OWNER",
		"created_at": created, "updated_at": stamp(t.updated), "html_url": r.webURL() + kind + strconv.Itoa(t.Number),
	}, r.apiURL()+"/issues/"+strconv.Itoa(t.Number), "comments events labels repository")
	return fill(o, nil, "assignee milestone closed_at")
}

func (r *Repo) issueJSON(t *Thread) object {
	o := r.threadJSON(t, "/issues/")
	if t.Head != "" {
		o["pull_request"] = links(object{}, r.apiURL(), "html diff patch")
	}
	return o
}

func (r *Repo) pullJSON(t *Thread) object {
	o, heads := r.threadJSON(t, "/pull/"), r.branches()
	for side, branch := range map[string]string{"head": t.Head, "base": t.Base} {
		o[side] = object{"label": branch, "ref": branch, "sha": heads[branch], "repo": r.full(), "user": r.owner()}
	}
	o["_links"] = fill(object{}, object{"href": r.apiURL()}, "comments commits statuses html issue review_comments review_comment self")
	o["merged"], o["mergeable_state"], o["maintainer_can_modify"] = t.Merged, "unknown", false
	fill(o, nil, "merged_at merged_by mergeable auto_merge")
	o["merge_commit_sha"] = nullable(r.Git("for-each-ref", "--format=%(objectname)", mergeRef(t.Number)))
	fill(o, 0, "additions deletions changed_files commits review_comments")
	if t.Merged {
		o["merged_at"] = created
	}
	return links(o, r.apiURL()+"/pulls/"+strconv.Itoa(t.Number), "commits diff issue patch review_comment review_comments statuses")
}

func (r *Repo) commentJSON(body string) object {
	return links(object{"id": 1, "node_id": "IC_1", "body": body, "user": r.owner(), "author_association": "OWNER", "created_at": created, "updated_at": created},
		r.apiURL()+"/issues/comments/1", "html issue")
}
