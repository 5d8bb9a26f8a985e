package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"actiond/internal/sys/disk"
)

// maxFolders bounds the search below one plugin folder, and with it the stamps that every request compares.
const maxFolders = 1000

// UserFolder is where a user installs plugins.
func UserFolder(userHome string) string { return filepath.Join(userHome, ".localgithub", "plugins") }

// Found is what the plugin folders hold. Callers must not change it.
type Found struct {
	Manifests []Installed // the first of each name
	Problems  []string
}

// Installed is a manifest and where it is.
type Installed struct {
	Manifest
	Path string
}

// Finder searches plugin folders, and again only after a change. Noticing one
// costs a stat for each manifest and each folder above one.
type Finder struct {
	mu      sync.Mutex
	folders []string
	last    *search
}

// Find returns the plugins in the folders, of which earlier ones win.
func (f *Finder) Find(folders []string) Found {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.last == nil || !slices.Equal(folders, f.folders) || f.last.unsettled || !f.last.stamps.Unchanged() {
		f.folders, f.last = folders, &search{stamps: disk.Stamps{}, seen: map[string]bool{}}
		for _, folder := range folders {
			f.last.searchRoot(folder)
		}
	}
	return f.last.Found
}

// Forget has the next Find search afresh.
func (f *Finder) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = nil
}

type search struct {
	Found
	stamps    disk.Stamps
	unsettled bool            // something may yet change without its stamp showing it
	seen      map[string]bool // folders by their real path
}

func (s *search) watch(path string) disk.Stamp {
	stamp := disk.StampOf(path)
	s.stamps[path], s.unsettled = stamp, s.unsettled || !stamp.Settled()
	return stamp
}

func (s *search) report(format string, args ...any) {
	s.Problems = append(s.Problems, fmt.Sprintf(format, args...))
}

// searchRoot goes level by level, so that the limit cuts off the deepest folders.
func (s *search) searchRoot(root string) {
	queue := []string{root}
	for i := 0; i < len(queue); i++ {
		if i == maxFolders {
			s.report("%s has more than %d folders, and the rest was not searched; keep only plugins there", root, maxFolders)
			return
		}
		dir := queue[i]
		real, err := filepath.EvalSymlinks(dir)
		if err == nil && s.seen[real] {
			continue
		}
		s.seen[real] = true
		if manifest := filepath.Join(dir, manifestName); disk.StampOf(manifest).IsRegular() {
			if s.load(manifest); dir != root {
				continue // the rest is the plugin's own, and may be huge or change with every run
			}
		}
		if s.watch(dir).IsDir() {
			queue = append(queue, s.subfolders(dir)...)
		}
	}
}

func (s *search) subfolders(dir string) (folders []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		s.report("%v", err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" && disk.StampOf(path).IsDir() {
			folders = append(folders, path)
		}
	}
	return folders
}

func (s *search) load(path string) {
	s.watch(path)
	if info, err := os.Stat(path); err == nil && !slices.Contains([]int{0, os.Getuid()}, int(info.Sys().(*syscall.Stat_t).Uid)) {
		// With the binary in /tmp, anyone could have put it beside it.
		s.report("%s belongs to another user, so it was not loaded; chown it if you trust it", path)
		return
	}
	manifest, err := readManifest(path)
	if err != nil {
		s.report("%v; the plugin was not loaded", err)
		return
	}
	if slices.ContainsFunc(s.Manifests, func(first Installed) bool { return first.Name == manifest.Name }) {
		return
	}
	if err := VerifyTimeout(manifest.Timeout); err != nil {
		s.report("%s: %v; %s applies", path, err, defaultTimeout)
	}
	s.Manifests = append(s.Manifests, Installed{Manifest: manifest, Path: path})
}
