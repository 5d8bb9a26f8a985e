package githubfake

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A route runs under the server's lock, and reports whether what it was asked for exists.
type route func(repo *Repo, w http.ResponseWriter, r *http.Request) (found bool)

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, serve := range map[string]route{
		"GET ":                                            (*Repo).serveRepo,
		"GET /installation":                               (*Repo).serveInstallation,
		"GET /actions/workflows":                          (*Repo).serveWorkflows,
		"GET /actions/workflows/{workflow}/runs":          (*Repo).serveRuns,
		"GET /actions/runs":                               (*Repo).serveRuns,
		"GET /actions/runs/{run}":                         (*Repo).serveRun,
		"GET /actions/runs/{run}/attempts/{attempt}":      (*Repo).serveRun,
		"GET /actions/runs/{run}/jobs":                    (*Repo).serveJobs,
		"GET /actions/runs/{run}/attempts/{attempt}/jobs": (*Repo).serveJobs,
		"POST /actions/runs/{run}/rerun":                  (*Repo).serveRerun,
		"POST /actions/runs/{run}/rerun-failed-jobs":      (*Repo).serveRerun, // it runs the others again too
		"POST /actions/workflows/{workflow}/dispatches":   (*Repo).serveDispatch,
		"GET /branches/{branch}":                          (*Repo).serveBranch,
		"GET /contents/{path}":                            (*Repo).serveFile,
		"GET /issues":                                     (*Repo).serveIssues,
		"POST /issues":                                    (*Repo).serveNewIssue,
		"GET /issues/{number}/comments":                   (*Repo).serveComments,
		"POST /issues/{number}/comments":                  (*Repo).serveNewComment,
		"GET /pulls":                                      (*Repo).servePulls,
		"POST /pulls":                                     (*Repo).serveNewPull,
		"PATCH /pulls/{number}":                           (*Repo).servePullChange,
		"GET /actions/jobs/{job}":                         (*Repo).serveJob,
		"GET /actions/jobs/{job}/logs":                    (*Repo).serveLogLink,
		"GET /check-runs/{job}/annotations":               (*Repo).serveAnnotations,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " "+apiPrefix+"/repos/{owner}/{name}", 1), func(w http.ResponseWriter, r *http.Request) {
			if repo := s.repos[r.PathValue("owner")+"/"+r.PathValue("name")]; repo == nil || !serve(repo, w, r) {
				refuse(w, http.StatusNotFound, "Not Found")
			}
		})
	}
	mux.HandleFunc("POST "+apiPrefix+"/app/installations/{id}/access_tokens", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusCreated, object{"token": installationToken, "expires_at": stamp(time.Now().Add(s.tokenLife))})
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not Found") })
	return mux
}

func ok(w http.ResponseWriter, body any) bool {
	send(w, http.StatusOK, body)
	return true
}

func (r *Repo) serveRepo(w http.ResponseWriter, _ *http.Request) bool { return ok(w, r.full()) }

func (r *Repo) serveInstallation(w http.ResponseWriter, _ *http.Request) bool {
	return ok(w, r.installation())
}

func (r *Repo) serveWorkflows(w http.ResponseWriter, request *http.Request) bool {
	return ok(w, object{"total_count": len(r.workflows), "workflows": page(w, request, r.workflows, r.workflowJSON)})
}

func (r *Repo) serveRuns(w http.ResponseWriter, request *http.Request) bool {
	isAskedFor := func(file workflowFile) bool {
		return slices.Contains([]string{"", number(file.id), path.Base(file.path)}, request.PathValue("workflow"))
	}
	if request.PathValue("workflow") != "" && !slices.ContainsFunc(r.workflows, isAskedFor) {
		return false
	}
	query, filtered := request.URL.Query(), false
	has := func(parameter string, values ...string) bool {
		filtered = filtered || query.Has(parameter)
		return !query.Has(parameter) || slices.Contains(values, query.Get(parameter))
	}
	var runs []*attempt
	for _, run := range slices.Backward(r.runs) {
		if a := run.latest(); isAskedFor(run.workflow) && has("branch", run.spec.Branch) && has("head_sha", run.spec.SHA) &&
			has("event", run.spec.Event) && has("status", status(a.conclusion), a.conclusion) {
			runs = append(runs, a)
		}
	}
	if filtered {
		runs = runs[:min(len(runs), 1000)]
	}
	return ok(w, object{"total_count": len(runs), "workflow_runs": page(w, request, runs, (*attempt).json)})
}

func (r *Repo) serveRun(w http.ResponseWriter, request *http.Request) bool {
	a := r.findAttempt(request)
	return a != nil && ok(w, a.json())
}

func (r *Repo) serveJobs(w http.ResponseWriter, request *http.Request) bool {
	a := r.findAttempt(request)
	return a != nil && ok(w, object{"total_count": len(a.jobs), "jobs": page(w, request, a.jobs, (*job).json)})
}

func (r *Repo) serveRerun(w http.ResponseWriter, request *http.Request) bool {
	switch a := r.findAttempt(request); {
	case a == nil:
		return false
	case a.conclusion == "":
		refuse(w, http.StatusForbidden, "This workflow is already running")
	case time.Since(a.run.created) > 30*24*time.Hour:
		refuse(w, http.StatusForbidden, "Unable to retry this workflow run because it was created over a month ago")
	default:
		a.run.rerun()
		send(w, http.StatusCreated, object{})
	}
	return true
}

func (r *Repo) serveJob(w http.ResponseWriter, request *http.Request) bool {
	j := r.findJob(request.PathValue("job"))
	return j != nil && ok(w, j.json())
}

func (r *Repo) serveAnnotations(w http.ResponseWriter, request *http.Request) bool {
	j := r.findJob(request.PathValue("job"))
	return j != nil && ok(w, page(w, request, j.Annotations, Annotation.json))
}

func (r *Repo) serveLogLink(w http.ResponseWriter, request *http.Request) bool {
	switch j := r.findJob(request.PathValue("job")); {
	case j == nil:
		return false
	case j.ExpiredLog:
		refuse(w, http.StatusGone, "Server Error")
	default:
		w.Header().Set("Location", r.server.storage.URL+"/"+r.fullName+"/"+number(j.id)+"?sig=made-up")
		w.WriteHeader(http.StatusFound)
	}
	return true
}

// serveLog is the storage behind the redirect: same host name, other port.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	s.delay()
	code, log := http.StatusNotFound, JobSpec{Log: "<Error><Code>BlobNotFound</Code></Error>"}
	s.update(func() {
		var j *job
		if repo := s.repos[strings.Trim(path.Dir(r.URL.Path), "/")]; repo != nil {
			j = repo.findJob(path.Base(r.URL.Path))
		}
		switch {
		case r.Header.Get("Authorization") != "":
			code, log.Log = http.StatusForbidden, "<Error><Code>AuthenticationFailed</Code></Error>"
		case j == nil || j.Conclusion == "" || j.MissingLog || !j.started():
		case j.LateLog > 0:
			j.LateLog--
		default:
			code, log = http.StatusOK, j.JobSpec
		}
		s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.Header.Get("Authorization"), code, true})
	})
	length := len(log.Log)
	if log.BrokenLog {
		length++
	}
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(code)
	_, _ = io.WriteString(w, log.Log)
}
