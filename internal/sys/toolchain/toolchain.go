// Package toolchain identifies the programs that a command would use, so that
// a pass is not reused once one of them has changed.
package toolchain

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	signs    Signs
	folders  memo.Table[disk.Stamp, *folder]
	versions memo.Table[string, string]
}

type folder struct {
	names  map[string]bool
	digest string
	sizes  string // a digest that is the same on each machine with these programs
}

// NewFinder returns an empty finder.
func NewFinder(signs Signs) *Finder {
	return &Finder{signs: signs, folders: memo.New[disk.Stamp, *folder](64), versions: memo.New[string, string](256)}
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
	var programs, sizes stamps
	for _, entry := range entries {
		listing.names[entry.Name()] = true
		if program := disk.StampOf(dir + "/" + entry.Name()); program.IsProgram() {
			programs.add(entry.Name(), program)
			sizes.add(entry.Name(), disk.Stamp{Size: program.Size})
		}
	}
	listing.digest, listing.sizes = programs.digest(), sizes.digest()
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
	program, stamp := s.programOf(word)
	if program == "" {
		return ""
	}
	return memo.Key(program, stamp, s.behind(ctx, program))
}

// IdentifyAnywhere is Identify with the same result on each machine that has these tools. It goes by the content
// of the programs that are named and of the tools' settings, and by the names and sizes of the other programs.
func (s *Toolset) IdentifyAnywhere(words []string) string {
	var identities []any
	for _, listing := range s.folders {
		identities = append(identities, listing.sizes)
	}
	for _, word := range words {
		if program, stamp := s.programOf(word); program != "" {
			identities = append(identities, disk.ContentDigest(program, stamp))
		}
	}
	for _, file := range s.signs.managerFiles(s.env) {
		identities = append(identities, filepath.Base(file))
		if stamp := disk.StampOf(file); stamp.IsRegular() {
			identities = append(identities, disk.ContentDigest(file, stamp))
		}
	}
	return memo.Key(identities...)
}

// programOf returns the program that a word of a command names, or "".
func (s *Toolset) programOf(word string) (string, disk.Stamp) {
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
			return program, stamp
		}
	}
	return "", disk.Stamp{}
}

// behind identifies what a program's own file does not show: the installed
// packages of an interpreter, and the toolchain that an unknown shim starts.
func (s *Toolset) behind(ctx context.Context, program string) string {
	packages, flag := s.signs.packageState(s.env, program), s.signs.Versions[filepath.Base(program)]
	if flag == "" || s.signs.isManaged(s.env, program) || !isScript(program) {
		return packages
	}
	return packages + s.probe(ctx, "/", program, flag) // a broken shim's complaint identifies it as well
}

func (s *Toolset) probe(ctx context.Context, dir, program, flag string) string {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := exec.CommandContext(ctx, program, flag)
	// Asked for its version, a manager must not start to download the one that the folder names.
	env := s.env.With(environ.Env{"GOTOOLCHAIN": "local", "RUSTUP_AUTO_INSTALL": "0",
		"MISE_NOT_FOUND_AUTO_INSTALL": "0"})
	probe.Dir, probe.Env, probe.WaitDelay = dir, env.List(), time.Second
	said, _ := probe.CombinedOutput()
	return string(said)
}

// Version returns the number of the version that a program has in a folder, or "" if that is not known.
func (f *Finder) Version(ctx context.Context, tools *Toolset, dir, name string) string {
	program, isInstalled := tools.env.LookPath(name, "/")
	if !isInstalled {
		return ""
	}
	var pins []disk.Stamp
	for _, pin := range f.signs.Pins {
		pins = append(pins, disk.StampOf(filepath.Join(dir, pin)))
	}
	version, _ := f.versions.Load(memo.Key(tools.digest, disk.StampOf(program), program, pins), func() (string, error) {
		said := tools.probe(ctx, cmp.Or(dir, "/"), program, cmp.Or(f.signs.Versions[name], "--version"))
		first, _, _ := strings.Cut(said, "\n")
		first, _, _ = strings.Cut(first, " built with ") // and its compiler's version
		if strings.Contains(first, "not ") {             // a manager that lacks the version names it too
			return "", ctx.Err()
		}
		return regexp.MustCompile(`\d+(\.\d+)+`).FindString(first), ctx.Err()
	})
	return version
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
