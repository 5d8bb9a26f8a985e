package rust

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
)

// forgetCrates has cargo build the tree's own packages again, and keeps their dependencies. Cargo
// does not know what a macro or build script reads, and never empties the folder that a script writes.
func forgetCrates(s helper.Session, targets []string) error {
	files, err := s.Files()
	for _, file := range files {
		if path.Base(file) != "Cargo.toml" {
			continue
		}
		var manifest struct{ Package struct{ Name string } }
		content, _ := s.Read(file)
		if toml.Unmarshal(content, &manifest) != nil || manifest.Package.Name == "" {
			continue // cargo says what is wrong with it
		}
		for _, target := range targets {
			err = errors.Join(err, forgetCrate(filepath.Join(s.Dir, target), manifest.Package.Name))
		}
	}
	return err
}

func forgetCrate(target, name string) (err error) {
	const hash = "-????????????????"
	for _, folder := range []string{"*/.fingerprint/", "*/build/", "*/*/.fingerprint/", "*/*/build/"} {
		found, _ := fs.Glob(os.DirFS(target), folder+name+hash) // no valid name spoils the pattern
		for _, dir := range found {
			if dir = filepath.Join(target, dir); disk.LeadsWithin(dir, target) {
				err = errors.Join(err, disk.RemoveAll(dir))
			}
		}
	}
	return err
}
