package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"path"
	"strings"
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

// Folder serves a static site. It is open to all, since a browser sends no token
// for a page's parts, so it lists no folder, hides dot files and follows no link outside.
func Folder(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Clean(r.URL.Path)
		for _, candidate := range []string{name, name + ".html", path.Join(name, "index.html")} {
			if !strings.Contains(name, "/.") && serveFile(w, r, dir, candidate) {
				return
			}
		}
		http.NotFound(w, r)
	})
}

func serveFile(w http.ResponseWriter, r *http.Request, dir, name string) (served bool) {
	file, err := os.OpenInRoot(dir, "."+name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if served = err == nil && info.Mode().IsRegular(); served {
		http.ServeContent(w, r, name, info.ModTime(), file)
	}
	return served
}
