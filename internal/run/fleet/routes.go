package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/evidence"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/sys/disk"
)

const (
	ordersPath  = Route + "orders/"
	shelvesPath = Route + "units/"

	// failureTrailer says why an answer that had begun was cut short.
	failureTrailer = "Actiond-Failure"

	maxOutput = 3 << 30 // of a job; above the limits that the worker applies to a log and artifacts
	maxReport = 256 << 20
)

var errRefused = errors.New("the order has no such thing")

// mountOrders serves what an order's worker fetches and delivers. Once the lease has ended, each answer is 410.
func (f *Fleet) mountOrders(mux *http.ServeMux) {
	for route, serve := range map[[2]string]func(*assignment, http.ResponseWriter, *http.Request) error{
		{"POST", "pack/{source}"}:               (*assignment).servePack,
		{"GET", "outputs"}:                      (*assignment).serveOutputs,
		{"PUT", "outputs"}:                      (*assignment).keepOutputs,
		{"PUT", "jobs/{job}/file"}:              (*assignment).keepFile,
		{"POST", "jobs/{job}/shares"}:           (*assignment).serveDivision,
		{"GET", "jobs/{job}/shares/{position}"}: (*assignment).serveReport,
		{"PUT", "report"}:                       (*assignment).keepReport,
	} {
		mux.HandleFunc(route[0]+" "+ordersPath+"{lease}/"+route[1], func(w http.ResponseWriter, r *http.Request) {
			a := f.enter(r.PathValue("lease"))
			if a == nil {
				http.Error(w, "the order has ended", http.StatusGone)
				return
			}
			defer a.requests.Done()
			defer interruptAtEnd(a.lease, w)()
			refuse(w, serve(a, w, r))
		})
	}
}

// enter returns the assignment of a lease, which then waits for the request before it ends.
func (f *Fleet) enter(lease string) *assignment {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := f.leases[lease]
	if a == nil || a.lease.Err() != nil {
		return nil
	}
	a.requests.Add(1)
	return a
}

// interruptAtEnd keeps a request from waiting for a worker that is cut off.
func interruptAtEnd(lease context.Context, w http.ResponseWriter) (stop func()) {
	interrupted := make(chan struct{})
	unwatch := context.AfterFunc(lease, func() {
		defer close(interrupted)
		connection := http.NewResponseController(w)
		_, _ = connection.SetReadDeadline(time.Now()), connection.SetWriteDeadline(time.Now()) // HTTP/1.1 has both
	})
	return func() {
		if !unwatch() {
			<-interrupted
		}
	}
}

func refuse(w http.ResponseWriter, err error) {
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func decode(r *http.Request, value any) error {
	return json.NewDecoder(io.LimitReader(r.Body, maxMessage)).Decode(value)
}

// servePack takes the objects that the worker holds. git tells a pack that is cut short by its checksum.
func (a *assignment) servePack(w http.ResponseWriter, r *http.Request) error {
	var held []string
	number, err := strconv.Atoi(r.PathValue("source"))
	if err != nil || number < 0 || number >= len(a.sources) || decode(r, &held) != nil {
		return errRefused
	}
	from := a.sources[number]
	if err := from.repo.Pack(a.lease, from.tips, held, w); err != nil {
		w.Header().Set(http.TrailerPrefix+failureTrailer, err.Error())
	}
	return nil
}

// Between the stages of a run, as around an approval, the daemon keeps what its
// checks have made as one archive, which only workers open.
func (a *assignment) archive() string { return filepath.Join(a.work.Outputs.Dir, "outputs.tar") }

func (a *assignment) serveOutputs(w http.ResponseWriter, r *http.Request) error {
	if !a.order.Restore {
		return errRefused
	}
	if _, err := os.Stat(a.archive()); err != nil {
		return err
	}
	http.ServeFile(w, r, a.archive())
	return nil
}

func (a *assignment) keepOutputs(_ http.ResponseWriter, r *http.Request) error {
	if !a.order.Save {
		return errRefused
	}
	return disk.Fill(a.archive(), os.O_TRUNC, 0o666, r.Body)
}

// jobFiles are those of a job's folder that a worker delivers, beside the artifacts.
func jobFiles() []string { return []string{joblog.Path(""), testlog.Path(""), units.ReasonsPath("")} }

// keepFile starts a file of a job's folder or, with `append`, adds to it.
func (a *assignment) keepFile(_ http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	job, isUnfinished := a.unfinishedJob(r.PathValue("job"))
	name := filepath.Clean(query.Get("name"))
	isArtifact := disk.Within(filepath.Dir(name), runner.ArtifactDir(""))
	if !isUnfinished || !isArtifact && !slices.Contains(jobFiles(), name) {
		return errRefused
	}
	a.mu.Lock()
	a.stored[job.ID] += r.ContentLength
	isTooMuch := r.ContentLength < 0 || a.stored[job.ID] > maxOutput
	a.mu.Unlock()
	if isTooMuch {
		return errors.New("more output than a job may have")
	}
	mode, _ := strconv.ParseUint(query.Get("mode"), 10, 32) // without one, it is private
	flag := map[bool]int{false: os.O_TRUNC, true: os.O_APPEND}[query.Has("append")]
	return disk.Fill(filepath.Join(a.home.Job(job.ID), name), flag, fs.FileMode(mode).Perm()|0o600, r.Body)
}

func (a *assignment) serveDivision(w http.ResponseWriter, r *http.Request) error {
	var offer units.Offer
	job, isUnfinished := a.unfinishedJob(r.PathValue("job"))
	if !isUnfinished || decode(r, &offer) != nil {
		return errRefused
	}
	return json.NewEncoder(w).Encode(a.divide(job, offer))
}

// serveReport answers with nothing for a share that the job's worker must run itself.
func (a *assignment) serveReport(w http.ResponseWriter, r *http.Request) error {
	job, isUnfinished := a.unfinishedJob(r.PathValue("job"))
	shares := a.suites.of(job.ID)
	position, err := strconv.Atoi(r.PathValue("position"))
	if !isUnfinished || err != nil || position < 0 || position >= len(shares) {
		return errRefused
	}
	_, err = w.Write(shares[position].collect(a.lease))
	return err
}

func (a *assignment) keepReport(w http.ResponseWriter, r *http.Request) error {
	report, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReport))
	if err == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.report = report
	}
	return err
}

var shelfFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9*-]{1,64}$`) })

// mountShelves serves units.Files to all workers, apart from the daemon's own. They need no lease, as workers also
// learn in idle time, and each pass names all that it depends on.
func (f *Fleet) mountShelves(mux *http.ServeMux) {
	mux.HandleFunc(shelvesPath+"{repo}/{name}", func(w http.ResponseWriter, r *http.Request) {
		repo, name := r.PathValue("repo"), r.PathValue("name")
		if !filepath.IsLocal(repo) || filepath.Base(repo) != repo || !shelfFile().MatchString(name) {
			refuse(w, errRefused)
			return
		}
		files := units.Directory(units.Dir(filepath.Join(f.home.Repos(), repo), "workers\x00"+r.URL.Query().Get("check")))
		switch r.Method {
		case http.MethodGet:
			_, _ = w.Write(files.Read(name)) // the worker notices a failure
		case http.MethodHead:
			if !files.Has(name) {
				w.WriteHeader(http.StatusNotFound)
			}
		case http.MethodDelete:
			files.Delete(name)
		case http.MethodPut:
			content, err := io.ReadAll(http.MaxBytesReader(w, r.Body, evidence.MaxSize))
			if err == nil {
				err = files.Write(name, content)
			}
			refuse(w, err)
		default:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	})
}
