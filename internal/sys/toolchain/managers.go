package toolchain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Signs says where it shows which tools a command would get. Its places are those of [environ.Env.Place].
type Signs struct {
	Pins     []string          // files that choose a version, in a tree or in the home folder
	Managers []string          // the places of version managers that have a folder of shims
	Settings []environ.Files   // globs for other files that choose or configure a toolchain
	Versions map[string]string // by program, the flag that prints the version behind an unknown shim

	Interpreters []string // globs for the programs that load installed packages
	Packages     []string // globs for the folders of those, below an installation
	Prefixes     []string // the places of installations beside the interpreter's own
	Installs     []string // the folders of a version manager that hold more of them
	SearchPaths  []string // variables that list further folders of packages
}

// stamps collects the state of files.
type stamps struct{ data []byte }

func (s *stamps) add(name string, stamp disk.Stamp) {
	s.data = append(append(s.data, name...), 0)
	for _, number := range []int64{int64(stamp.Inode), stamp.Size, stamp.Modified, stamp.Changed} {
		s.data = binary.LittleEndian.AppendUint64(s.data, uint64(number))
	}
}

// addGlobs adds what matches each of the patterns under root.
func (s *stamps) addGlobs(root string, patterns ...string) {
	for _, match := range disk.Glob(root, patterns...) {
		s.add(match, disk.StampOf(match))
	}
}

func (s *stamps) digest() string {
	sum := sha256.Sum256(s.data)
	return hex.EncodeToString(sum[:])
}

// managerFiles lists the files outside the tree by which version managers
// choose a toolchain, and the toolchains' own settings.
func (signs Signs) managerFiles(env environ.Env) []string {
	found := disk.Glob(env["HOME"], signs.Pins...)
	for _, manager := range signs.Managers {
		found = append(found, disk.Glob(env.Place(manager), "version", "versions", "installs/*")...)
	}
	for _, files := range signs.Settings {
		found = append(found, disk.Glob(env.Place(files.In), strings.Fields(files.Names)...)...)
	}
	return found
}

func (signs Signs) managerState(env environ.Env) string {
	var state stamps
	for _, file := range signs.managerFiles(env) {
		state.add(file, disk.StampOf(file))
	}
	return state.digest()
}

// isManaged reports whether a program is a shim that managerState sees through.
func (signs Signs) isManaged(env environ.Env, program string) bool {
	return slices.ContainsFunc(signs.Managers, func(manager string) bool {
		return filepath.Dir(program) == env.Place(manager)+"/shims"
	})
}

// packageState covers the folders that an interpreter loads installed packages
// from. Installing or removing a package changes its folder's stamp.
func (signs Signs) packageState(env environ.Env, program string) string {
	if !slices.ContainsFunc(signs.Interpreters, func(glob string) bool {
		matches, _ := filepath.Match(glob, filepath.Base(program)) // the globs are constants
		return matches
	}) {
		return ""
	}
	prefixes := []string{filepath.Dir(filepath.Dir(program))}
	if real, err := filepath.EvalSymlinks(program); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(real)))
	}
	for _, place := range signs.Prefixes {
		prefixes = append(prefixes, env.Place(place))
	}
	if filepath.Base(filepath.Dir(program)) == "shims" {
		for _, installs := range signs.Installs {
			prefixes = append(prefixes, disk.Glob(filepath.Join(prefixes[0], installs), "*")...)
		}
	}
	var state stamps
	for _, prefix := range prefixes {
		state.addGlobs(prefix, signs.Packages...)
	}
	for _, variable := range signs.SearchPaths {
		for _, dir := range filepath.SplitList(env[variable]) {
			state.addGlobs(dir, "*")
		}
	}
	return state.digest()
}
