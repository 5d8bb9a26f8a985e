package server

import (
	"net/http"
	"os"
	"path"
	"strings"
)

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
