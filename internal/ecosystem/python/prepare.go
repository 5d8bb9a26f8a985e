package python

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/spec"
)

// bytecodeVariable names the folder in which Python keeps all bytecode. Every detected check has it.
const bytecodeVariable = "PYTHONPYCACHEPREFIX"

//go:embed guard.py
var importGuard []byte

//go:embed actiond_tests.py
var pytestReporter []byte

//go:embed actiond_units.py
var pytestUnits []byte

// prepare keeps Python from importing the user's checkout through an editable install,
// and has pytest report each test.
func prepare(l *spec.Launch) error {
	l.Afterwards = append(l.Afterwards, func() { dropRacyCache(l) })
	// A checkout that is the home folder holds everything else too.
	checkouts := slices.DeleteFunc(slices.Clone(l.Checkouts), func(dir string) bool { return dir == l.Env["HOME"] })
	if !l.Guards("python") {
		return nil
	}
	if l.Env[bytecodeVariable] == "" && l.Command.Mentions("pytest") {
		l.Env[bytecodeVariable] = l.Cache // or each run would compile the project and its tests anew
	}
	if l.ExpectReports != nil {
		if err := l.ExpectReports(); err != nil {
			return err
		}
	}
	if l.ExpectReports != nil && l.OfferUnits != nil {
		if err := l.OfferUnits(); err != nil {
			return err
		}
	}
	if _, err := l.Lend("checkouts", []byte(strings.Join(checkouts, "\x00"))); err != nil {
		return err
	}
	content, err := packModules()
	if err != nil {
		return err
	}
	modules, err := l.Lend("python.zip", content)
	l.Env.Prepend("PYTHONPATH", modules)
	return err
}

// packModules hides our modules from a linter that walks the whole tree, the git folder included.
func packModules() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, module := range []struct {
		name   string
		source []byte
	}{{"sitecustomize.py", importGuard}, {"actiond_tests.py", pytestReporter}, {"actiond_units.py", pytestUnits}} {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: module.name, Method: zip.Store}) // needs no zlib
		if err == nil {
			_, err = file.Write(module.source)
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// dropRacyCache removes what a command cached if it ended in the second of the checkout. Python and
// mypy know a file by its size and that second, so they could miss the next checkout's change.
func dropRacyCache(l *spec.Launch) {
	const clockSlack = 20 * time.Millisecond // file times come from a coarser clock
	if l.Env[bytecodeVariable] != l.Cache && !l.Command.Mentions(check.CacheVariable) {
		return
	}
	index, err := os.Stat(filepath.Join(l.Root, ".git", "index"))
	if err == nil && time.Now().Add(-clockSlack).Unix() > index.ModTime().Unix() {
		return
	}
	since := time.Now().Add(-time.Second - 2*clockSlack)
	_ = filepath.WalkDir(l.Cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if entry.IsDir() && (entry.Name() == "site-packages" || entry.Name() == "dist-packages" ||
			mirrorsOtherFolder(l, path)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() && info.ModTime().After(since) {
			_ = os.Remove(path)
		}
		return nil
	})
}

// mirrorsOtherFolder reports whether a folder of the cache holds bytecode from
// outside the workspace, such as the standard library's, which no checkout changes.
func mirrorsOtherFolder(l *spec.Launch, cached string) bool {
	source, err := filepath.EvalSymlinks(strings.TrimPrefix(cached, l.Cache) + "/")
	root, rootErr := filepath.EvalSymlinks(l.Root)
	source, root = strings.TrimSuffix(source, "/")+"/", root+"/"
	return err == nil && rootErr == nil && !strings.HasPrefix(root, source) && !strings.HasPrefix(source, root)
}
