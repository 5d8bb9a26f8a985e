package runner

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
)

// Limits of one job's artifacts.
const (
	maxArtifacts     = 10_000
	maxArtifactBytes = 2 << 30
)

// ArtifactDir returns the folder of a job's artifacts.
func ArtifactDir(outputDir string) string { return filepath.Join(outputDir, "artifacts") }

// collect copies the task's artifacts out of the workspace. Patterns count
// from the top of the tree and from the check's folder; no link leads outside.
func collect(task Task) ([]string, error) {
	if len(task.Artifacts) == 0 {
		return nil, nil
	}
	root, err := os.OpenRoot(task.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var names []string
	for _, pattern := range task.Artifacts {
		for _, glob := range []string{pattern, pattern + "/**", path.Join(task.Command.Dir, pattern), path.Join(task.Command.Dir, pattern, "**")} {
			matches, _ := doublestar.Glob(root.FS(), glob, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // patterns were validated
			names = append(names, matches...)
		}
	}
	slices.Sort(names)
	secrets := redact.NewSecrets(task.Secrets)
	var stored []string
	var total int64
	for _, name := range slices.Compact(names) {
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if total += info.Size(); total > maxArtifactBytes || len(stored) == maxArtifacts {
			return stored, fmt.Errorf("they pass the limit of %d files or %d GB; narrow `artifacts`", maxArtifacts, maxArtifactBytes>>30)
		}
		if err := copyArtifact(root, name, info.Mode(), task, secrets); err != nil {
			return stored, err
		}
		stored = append(stored, name)
	}
	return stored, nil
}

func copyArtifact(root *os.Root, name string, mode fs.FileMode, task Task, secrets redact.Secrets) error {
	source, err := root.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := disk.Create(filepath.Join(ArtifactDir(task.OutputDir), name), os.O_TRUNC, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	content := bufio.NewReader(source)
	start, _ := content.Peek(content.Size()) // the copy reports an error
	if len(task.Secrets) == 0 || bytes.IndexByte(start, 0) >= 0 {
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	// A text report may quote the secrets that the check was given.
	masked := secrets.Writer(file)
	if isXML(name, start) {
		masked = secrets.XMLWriter(file)
	}
	_, err = io.Copy(masked, content)
	return errors.Join(err, masked.Close(), file.Close())
}

func isXML(name string, start []byte) bool {
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	return bytes.HasPrefix(start, []byte("<?xml")) || bytes.HasPrefix(start, []byte("<testsuite")) ||
		bytes.HasPrefix(start, []byte("<")) && path.Ext(name) == ".xml"
}
