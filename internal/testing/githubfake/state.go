package githubfake

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Repo is a repository. Its default branch is main.
type Repo struct {
	server    *Server
	id        int64
	fullName  string
	runs      []*RunHandle // oldest first
	workflows []workflowFile
	hook      *Hook
	threads   []*Thread
	noIssues  bool
	protected []string
	pushes    chan struct{} // holds one push at a time
}

type workflowFile struct {
	id         int64
	name, path string
}

// Run describes a scripted run. Every field is optional.
type Run struct {
	Workflow   string // the file; default ci.yml
	Name       string // default CI
	Branch     string // default main
	SHA        string
	Event      string // default push
	Fork       bool
	Conclusion string        // empty while it runs
	Age        time.Duration // how long ago it last changed
	Jobs       []JobSpec

	tested string // the commit that its jobs check out
}

// JobSpec describes a job. One with no steps and no log never got a runner.
type JobSpec struct {
	Name        string
	Conclusion  string // empty while it runs
	Steps       []Step
	Log         string
	Annotations []Annotation
	Took        time.Duration

	LateLog    int  // how many requests for the log get 404 first
	MissingLog bool // 404 for ever
	ExpiredLog bool // 410
	BrokenLog  bool // the connection drops before the log's end
}

// PassedJob has checked out the code and tested it. A successful run that names no job gets one.
func PassedJob(name string) JobSpec {
	steps := []Step{{"Run actions/checkout@v4", "success"}, {"Run make test", "success"}}
	return JobSpec{Name: name, Conclusion: "success", Steps: steps}
}

// Step is a step of a job.
type Step struct{ Name, Conclusion string }

// Annotation is an annotation of a job. Level defaults to failure, and Path to ".github".
type Annotation struct {
	Level, Path, Message string
	Line                 int
}

// RunHandle is a run that the server holds.
type RunHandle struct {
	ID int64

	repo     *Repo
	spec     Run
	workflow workflowFile
	created  time.Time
	attempts []*attempt
	execute  func() // for a run that a push started
}

type attempt struct {
	run        *RunHandle
	number     int
	conclusion string
	updated    time.Time
	jobs       []*job
}

type job struct {
	JobSpec
	id      int64
	attempt *attempt
}

// Repo returns the repository OWNER/NAME, creating it if need be.
func (s *Server) Repo(fullName string) (repo *Repo) {
	s.update(func() {
		if repo = s.repos[fullName]; repo == nil {
			repo = &Repo{server: s, id: s.nextID(), fullName: fullName, pushes: make(chan struct{}, 1)}
			s.repos[fullName] = repo
		}
	})
	return repo
}

// AddRun adds a scripted run.
func (r *Repo) AddRun(spec Run) (run *RunHandle) {
	spec.Workflow, spec.Name = ".github/workflows/"+cmp.Or(spec.Workflow, "ci.yml"), cmp.Or(spec.Name, "CI")
	spec.Branch, spec.Event, spec.SHA = cmp.Or(spec.Branch, "main"), cmp.Or(spec.Event, "push"), cmp.Or(spec.SHA, strings.Repeat("0", 40))
	r.server.update(func() {
		i := slices.IndexFunc(r.workflows, func(w workflowFile) bool { return w.path == spec.Workflow })
		if i < 0 {
			i, r.workflows = len(r.workflows), append(r.workflows, workflowFile{r.server.nextID(), spec.Name, spec.Workflow})
		}
		run = &RunHandle{ID: r.server.nextID(), repo: r, spec: spec, workflow: r.workflows[i], created: time.Now().Add(-spec.Age)}
		r.runs = append(r.runs, run)
		run.attempts = []*attempt{{run: run, number: 1}}
		run.announce("requested")
		run.settle(spec.Conclusion, spec.Jobs, run.created)
	})
	return run
}

// Finish ends the latest attempt with these jobs.
func (h *RunHandle) Finish(conclusion string, jobs ...JobSpec) {
	h.repo.server.update(func() { h.settle(conclusion, jobs, time.Now()) })
}

// Rerun begins another attempt. The run keeps its id and its place in lists.
func (h *RunHandle) Rerun() { h.repo.server.update(h.rerun) }

// URL is the run's page.
func (h *RunHandle) URL() string { return h.repo.webURL() + "/actions/runs/" + number(h.ID) }

// JobURL is the page of a job of the latest attempt.
func (h *RunHandle) JobURL(index int) (address string) {
	h.repo.server.update(func() { address = h.latest().jobs[index].webURL() })
	return address
}

// Await waits until the commit has a run and all its runs have ended. It returns their conclusions.
func (r *Repo) Await(sha string) (conclusions []string) {
	s := r.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		conclusions = nil
		for _, run := range r.runs {
			if run.spec.SHA == sha {
				conclusions = append(conclusions, run.latest().conclusion)
			}
		}
		if len(conclusions) > 0 && !slices.Contains(conclusions, "") {
			return conclusions
		}
		s.changed.Wait()
	}
}

func (h *RunHandle) latest() *attempt { return h.attempts[len(h.attempts)-1] }

func (h *RunHandle) rerun() {
	h.attempts = append(h.attempts, &attempt{run: h, number: len(h.attempts) + 1, updated: time.Now()})
	h.announce("in_progress") // a re-run is never "requested"
	if h.execute != nil {
		h.repo.server.work.Go(h.execute)
	}
}

func (h *RunHandle) settle(conclusion string, jobs []JobSpec, at time.Time) {
	if conclusion == "success" && len(jobs) == 0 {
		jobs = []JobSpec{PassedJob("passed")}
	}
	a := h.latest()
	a.conclusion, a.updated, a.jobs = conclusion, at, nil
	for _, spec := range jobs {
		a.jobs = append(a.jobs, &job{spec, h.repo.server.nextID(), a})
	}
	if conclusion != "" {
		h.announce("completed")
	}
}

func (r *Repo) findRun(id string) *RunHandle {
	if i := slices.IndexFunc(r.runs, func(h *RunHandle) bool { return number(h.ID) == id }); i >= 0 {
		return r.runs[i]
	}
	return nil
}

// findAttempt finds the attempt that a request's path names, by default the latest.
func (r *Repo) findAttempt(request *http.Request) *attempt {
	run := r.findRun(request.PathValue("run"))
	if run == nil {
		return nil
	}
	for _, a := range slices.Backward(run.attempts) {
		if wanted := request.PathValue("attempt"); wanted == "" || wanted == number(int64(a.number)) {
			return a
		}
	}
	return nil
}

func (r *Repo) findJob(id string) *job {
	for _, run := range r.runs {
		for _, a := range run.attempts {
			if i := slices.IndexFunc(a.jobs, func(j *job) bool { return number(j.id) == id }); i >= 0 {
				return a.jobs[i]
			}
		}
	}
	return nil
}
