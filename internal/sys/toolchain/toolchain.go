// Package toolchain identifies the programs that a command would use, so that
// a pass is not reused once one of them has changed.
package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// smallFolder is the most programs that we examine one by one on every request.
// A larger folder belongs to a package manager, which replaces files and so
// changes the folder's own stamp.
const smallFolder = 64

const probeTimeout = 10 * time.Second

// Finder remembers the folders on PATH between requests.
type Finder struct {
	signs   Signs
	folders memo.Table[disk.Stamp, *folder]
}

type folder struct {
	names  map[string]bool
	digest string
}

// NewFinder returns an empty finder.
func NewFinder(signs Signs) *Finder {
	return &Finder{signs: signs, folders: memo.New[disk.Stamp, *folder](64)}
}

// Toolset is the state of the tools of one environment, at one moment.
type Toolset struct {
	signs   Signs
	env     environ.Env
	dirs    []string
	folders []*folder
	digest  string
	words   map[string]string
}

// Find looks at every program on PATH, since a script may call any of them,
// and at the settings by which version managers choose between installations.
func (f *Finder) Find(env environ.Env) *Toolset {
	toolset := &Toolset{signs: f.signs, env: env, words: map[string]string{}}
	digests := []string{f.signs.managerState(env)}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if stamp := disk.StampOf(dir); filepath.IsAbs(dir) && stamp.IsDir() {
			listing := f.folder(dir, stamp)
			toolset.dirs, toolset.folders = append(toolset.dirs, dir), append(toolset.folders, listing)
			digests = append(digests, listing.digest)
		}
	}
	toolset.digest = memo.Key(digests)
	return toolset
}

func (f *Finder) folder(dir string, stamp disk.Stamp) *folder {
	if listing, ok := f.folders.Get(stamp); ok {
		return listing
	}
	settled := stamp.Settled()
	entries, _ := os.ReadDir(dir) // an unreadable folder offers no programs
	listing := &folder{names: make(map[string]bool, len(entries))}
	var programs stamps
	for _, entry := range entries {
		listing.names[entry.Name()] = true
		if program := disk.StampOf(dir + "/" + entry.Name()); program.IsProgram() {
			programs.add(entry.Name(), program)
		}
	}
	listing.digest = programs.digest()
	if settled && len(entries) > smallFolder {
		f.folders.Add(stamp, listing)
	}
	return listing
}

// Identify returns a digest of the tools for a command made of these words.
func (s *Toolset) Identify(ctx context.Context, words []string) string {
	identities := []string{s.digest}
	for _, word := range words {
		identity, known := s.words[word]
		if !known {
			identity = s.identifyWord(ctx, word)
			s.words[word] = identity
		}
		if identity != "" {
			identities = append(identities, identity)
		}
	}
	return memo.Key(identities)
}

func (s *Toolset) identifyWord(ctx context.Context, word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = "$HOME/" + rest
	}
	word = os.Expand(word, func(name string) string { return s.env[name] })
	candidates := []string{word}
	for i, listing := range s.folders {
		if listing.names[word] {
			candidates = append(candidates, filepath.Join(s.dirs[i], word))
		}
	}
	for _, program := range candidates {
		if !filepath.IsAbs(program) {
			continue
		}
		if stamp := disk.StampOf(program); stamp.IsProgram() {
			return memo.Key(program, stamp, s.behind(ctx, program))
		}
	}
	return ""
}

// behind identifies what a program's own file does not show: the installed
// packages of an interpreter, and the toolchain that an unknown shim starts.
func (s *Toolset) behind(ctx context.Context, program string) string {
	packages, flag := s.signs.packageState(s.env, program), s.signs.Versions[filepath.Base(program)]
	if flag == "" || s.signs.isManaged(s.env, program) || !isScript(program) {
		return packages
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := exec.CommandContext(ctx, program, flag)
	probe.Dir, probe.Env, probe.WaitDelay = "/", s.env.List(), time.Second
	version, _ := probe.CombinedOutput() // a broken shim's complaint identifies it as well
	return packages + string(version)
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = file.Read(start)
	return err == nil && string(start) == "#!"
}
