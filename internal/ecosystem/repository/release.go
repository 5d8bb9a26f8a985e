package repository

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/git"
)

// writeReleaseNotes groups the conventional commits since the previous tag.
func writeReleaseNotes(s helper.Session, args []string) error {
	tags, err := s.Output(nil, "git", "tag", "--points-at", "HEAD", "--sort=-version:refname")
	if err != nil {
		return err
	}
	title, _, _ := strings.Cut(tags, "\n")
	span, notes := "HEAD", "# "+cmp.Or(title, "Unreleased")+"\n"
	quiet := s
	quiet.Out = io.Discard // a first release has no previous tag
	if previous, err := quiet.Output(nil, "git", "describe", "--tags", "--abbrev=0", "HEAD^"); err == nil {
		span, notes = "refs/tags/"+previous+"..HEAD", notes+"\nChanges since "+previous+".\n"
	}
	log, err := s.Output(nil, "git", "log", "--no-merges", "--no-show-signature", "-z", "--format=%h %s%n%b", span,
		"--")
	if err != nil {
		return err
	}
	notes += groupCommits(git.Records(log))
	s.Printf("%s", notes)
	return s.Write(args[0], []byte(notes))
}

func groupCommits(commits []string) (notes string) {
	const breaking, other = "Breaking changes", "Other changes"
	conventional := regexp.MustCompile(`^(\w+)(?:\(([^)]*)\))?(!?): +(.+)`)
	headings := map[string]string{"feat": "Features", "fix": "Fixes", "perf": "Performance", "docs": "Documentation"}
	// A subject is text: it must not become markup or a link.
	inert := strings.NewReplacer(`\`, `\\`, "<", `\<`, "[", `\[`, "*", `\*`)
	entries := map[string][]string{}
	for _, commit := range commits {
		first, body, _ := strings.Cut(commit, "\n")
		id, subject, _ := strings.Cut(first, " ")
		heading := other
		if parts := conventional.FindStringSubmatch(subject); parts != nil {
			if heading, subject = cmp.Or(headings[strings.ToLower(parts[1])], other), parts[4]; parts[2] != "" {
				subject = parts[2] + ": " + subject
			}
			if parts[3] != "" || strings.Contains(body, "BREAKING CHANGE:") ||
				strings.Contains(body, "BREAKING-CHANGE:") {
				heading = breaking
			}
		}
		entries[heading] = append(entries[heading], fmt.Sprintf("- %s (%s)\n", inert.Replace(subject), id))
	}
	for _, heading := range []string{breaking, "Features", "Fixes", "Performance", "Documentation", other} {
		if len(entries[heading]) > 0 {
			notes += "\n## " + heading + "\n\n" + strings.Join(entries[heading], "")
		}
	}
	return notes
}

type digestedFile struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

type manifest struct {
	Commit       string            `json:"commit"`
	Dirty        bool              `json:"dirty"`
	Runtimes     map[string]string `json:"runtimes"`
	Dependencies []digestedFile    `json:"dependencies"` // manifests and lockfiles
	Artifacts    []digestedFile    `json:"artifacts"`
}

// runtimeOf returns the toolchain of a manifest or lockfile, or "".
func runtimeOf(s helper.Session, name string) string {
	for names, program := range s.Runtimes {
		if detect.IsAmong(path.Base(name), names) {
			return program
		}
	}
	return ""
}

// writeManifest records what was built from what. The patterns name the builds' outputs.
func writeManifest(s helper.Session, args []string) error {
	file, patterns := args[0], args[1:]
	names, err := s.Files()
	if err != nil {
		return err
	}
	status, err := s.Output(nil, "git", "status", "--porcelain", "--untracked-files=no")
	if err != nil {
		return err
	}
	m := manifest{Dirty: status != "", Runtimes: map[string]string{}}
	m.Commit, _ = s.Output(nil, "git", "rev-parse", "--quiet", "--verify", "HEAD") // there may be no commit yet
	names = slices.DeleteFunc(names, func(name string) bool { return runtimeOf(s, name) == "" || holdsSamples(name) })
	for _, name := range names {
		program := runtimeOf(s, name)
		if m.Runtimes[program] != "" {
			continue
		}
		m.Runtimes[program] = "not installed"
		if version, err := exec.CommandContext(s.Ctx, program, s.Tools.Versions[program]).CombinedOutput(); err == nil {
			m.Runtimes[program], _, _ = strings.Cut(string(version), "\n")
		}
	}
	var outputs []string
	for _, pattern := range patterns {
		for _, glob := range []string{pattern, pattern + "/**"} {
			matches, _ := doublestar.Glob(os.DirFS(s.Dir), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
			outputs = append(outputs, matches...)
		}
	}
	if m.Dependencies, err = digest(s, names); err != nil {
		return err
	}
	if m.Artifacts, err = digest(s, outputs); err != nil {
		return err
	}
	content, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	s.Printf("recorded %d build outputs and %d dependency files\n", len(m.Artifacts), len(m.Dependencies))
	return s.Write(file, append(content, '\n'))
}

func digest(s helper.Session, names []string) ([]digestedFile, error) {
	slices.Sort(names)
	files := []digestedFile{}
	for _, name := range slices.Compact(names) {
		if info, err := os.Lstat(filepath.Join(s.Dir, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.Open(filepath.Join(s.Dir, name))
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		size, err := io.Copy(hash, file)
		if file.Close(); err != nil {
			return nil, err
		}
		files = append(files, digestedFile{Path: name, Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))})
	}
	return files, nil
}
