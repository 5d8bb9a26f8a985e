package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"actiond/internal/door/route"
)

// Attach marks a reply as a download. A check wrote it, so no browser may take it for a page of ours.
func Attach(w http.ResponseWriter, name string) {
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)})
	w.Header().Set("Content-Type", route.Binary)
	w.Header().Set("Content-Disposition", disposition)
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

func (s *server) getArtifact(w http.ResponseWriter, r *http.Request, in route.Artifact) error {
	job, err := s.job(r.Context(), in.ID)
	if err != nil {
		return err
	}
	file, err := job.OpenArtifact(in.File)
	if err != nil {
		return err
	}
	defer file.Close()
	Attach(w, in.File)
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (s *server) readLog(w http.ResponseWriter, r *http.Request, in route.LogPart) error {
	job, err := s.job(r.Context(), in.ID)
	if err != nil {
		return err
	}
	log := s.History.OpenLog(r.Context(), job, in.Offset, in.Follow)
	defer log.Close()
	if _, err := io.Copy(flushing{w}, log); err != nil {
		panic(http.ErrAbortHandler) // so that half a log does not look whole
	}
	return nil
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
