package console

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/history"
	"actiond/internal/logs/logview"
	"actiond/internal/run/runner"
)

func (c *console) jobRoutes() routes {
	return routes{
		"GET /jobs/{id}":                      view(c.job),
		"GET /jobs/{id}/log":                  download(c.rawLog),
		"GET /jobs/{id}/log/outline":          data(c.logOutline),
		"GET /jobs/{id}/log/pages/{page}":     data(c.logPage),
		"GET /jobs/{id}/log/texts":            data(c.logTexts),
		"GET /jobs/{id}/log/matches":          data(c.logMatches),
		"GET /jobs/{id}/artifacts/{file...}":  download(c.artifact),
		"POST /jobs/{id}/log":                 download(c.rawLog),
		"POST /jobs/{id}/artifacts/{file...}": download(c.artifact),
	}
}

func (c *console) job(r *http.Request) (page, error) {
	run, err := c.History.Report(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	if run.HasID(r.PathValue("id")) {
		return c.run(r)
	}
	job, err := c.History.Job(r.Context(), r.PathValue("id"))
	waiting, waitingErr := c.approvals(r.Context(), []history.Entry{job})
	title := jobState(job).word + " · " + job.Name + " · " + repoOf(r.Context(), run.Stored).Label
	return page{title: title, section: "/runs", refresh: runRefresh(run), body: jobPage(run, job, waiting)}, cmp.Or(err, waitingErr)
}

func diagnosed(job history.Entry) bool {
	return job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0
}

// hasReason is false where a bare exit code would only push the diagnosis down.
func hasReason(job history.Entry) bool {
	if diagnosed(job) {
		return job.Why() != "" && (job.ExitCode == nil || job.Why() != runner.ExitReason(*job.ExitCode))
	}
	return job.Cached() || remark(job) != ""
}

// logVersion tells a job's log from the one that it wrote before a restart.
type logVersion struct {
	path    string
	started int64
}

type logReader[T any] func(history.Entry, *logview.Index, *io.SectionReader) (T, error)

// readLog hands read the log as it is now. A job that has printed nothing has an empty one.
func readLog[T any](c *console, r *http.Request, read logReader[T]) (none T, _ error) {
	job, err := c.History.Job(r.Context(), r.PathValue("id"))
	if err != nil {
		return none, err
	}
	file, err := os.Open(job.LogPath())
	if errors.Is(err, fs.ErrNotExist) {
		return read(job, &logview.Index{}, io.NewSectionReader(strings.NewReader(""), 0, 0))
	}
	if err != nil {
		return none, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return none, err
	}
	index := &logview.Index{}
	if known, ok, _ := c.indexes.PeekOrAdd(logVersion{job.LogPath(), job.StartedAt.UnixMicro()}, index); ok {
		index = known
	}
	return read(job, index, io.NewSectionReader(file, 0, size))
}

type logOutline struct {
	logview.Outline
	PageLines int    `json:"pageLines"`
	Version   string `json:"version"` // changes when the log starts over
	Ended     bool   `json:"ended"`
}

func (c *console) logOutline(r *http.Request) (logOutline, error) {
	return readLog(c, r, func(job history.Entry, index *logview.Index, log *io.SectionReader) (logOutline, error) {
		outline, err := index.Outline(log)
		return logOutline{Outline: outline, PageLines: logview.PageLines, Version: job.StartedAt.String(), Ended: job.Outcome != ""}, err
	})
}

func (c *console) logPage(r *http.Request) ([]logview.Line, error) {
	number, err := strconv.Atoi(r.PathValue("page"))
	if err != nil {
		return nil, fault.New(fault.Usage, "a page of a log is a whole number, not %.40q", r.PathValue("page"))
	}
	return readLog(c, r, func(_ history.Entry, index *logview.Index, log *io.SectionReader) ([]logview.Line, error) {
		return index.Page(log, number, r.FormValue("text"))
	})
}

func (c *console) logTexts(r *http.Request) ([]string, error) {
	first, firstErr := strconv.Atoi(r.FormValue("first"))
	last, lastErr := strconv.Atoi(r.FormValue("last"))
	if firstErr != nil || lastErr != nil {
		return nil, fault.New(fault.Usage, "the first and the last line of a passage are whole numbers")
	}
	return readLog(c, r, func(_ history.Entry, index *logview.Index, log *io.SectionReader) ([]string, error) {
		return index.Texts(log, first, last)
	})
}

func (c *console) logMatches(r *http.Request) (logview.Matches, error) {
	return readLog(c, r, func(_ history.Entry, _ *logview.Index, log *io.SectionReader) (logview.Matches, error) {
		return logview.Search(log, r.FormValue("text"))
	})
}

func (c *console) rawLog(r *http.Request) (string, io.ReadCloser, error) {
	job, err := c.History.Job(r.Context(), r.PathValue("id"))
	if err != nil {
		return "", nil, err
	}
	return phrase.ShortID(job.ID) + ".log", c.History.OpenLog(r.Context(), job, 0, false), nil
}

func (c *console) artifact(r *http.Request) (string, io.ReadCloser, error) {
	job, err := c.History.Job(r.Context(), r.PathValue("id"))
	if err != nil {
		return "", nil, err
	}
	file, err := job.OpenArtifact(r.PathValue("file"))
	return r.PathValue("file"), file, err
}
