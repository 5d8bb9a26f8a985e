package toolchain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// stamps collects the state of files.
type stamps struct{ data []byte }

func (s *stamps) add(name string, stamp disk.Stamp) {
	s.data = append(append(s.data, name...), 0)
	for _, number := range []int64{int64(stamp.Inode), stamp.Size, stamp.Modified, stamp.Changed} {
		s.data = binary.LittleEndian.AppendUint64(s.data, uint64(number))
	}
}

// addGlobs adds what matches each of the space-separated patterns under root.
func (s *stamps) addGlobs(root, patterns string) {
	if !disk.StampOf(root).IsDir() {
		return
	}
	escaped := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`).Replace(root)
	for pattern := range strings.FieldsSeq(patterns) {
		matches, _ := filepath.Glob(filepath.Join(escaped, pattern)) // the patterns are constants
		for _, match := range matches {
			s.add(match, disk.StampOf(match))
		}
	}
}

func (s *stamps) digest() string {
	sum := sha256.Sum256(s.data)
	return hex.EncodeToString(sum[:])
}

// folderOf returns the folder that a variable names, or its default under HOME.
func folderOf(env environ.Env, variable, standard string) string {
	if dir := env[variable]; dir != "" {
		return dir
	}
	return filepath.Join(env["HOME"], standard)
}

func miseData(env environ.Env) string {
	if dir := env["MISE_DATA_DIR"]; dir != "" {
		return dir
	}
	return filepath.Join(folderOf(env, "XDG_DATA_HOME", ".local/share"), "mise")
}

// rbenvFamily lists the folders of the managers that copy rbenv's layout.
func rbenvFamily(env environ.Env) (roots []string) {
	for _, name := range []string{"pyenv", "rbenv", "nodenv", "goenv", "jenv"} {
		roots = append(roots, folderOf(env, strings.ToUpper(name)+"_ROOT", "."+name))
	}
	return roots
}

// managerState covers the files outside the tree by which version managers
// choose a toolchain, and the toolchains' own settings.
func managerState(env environ.Env) string {
	var state stamps
	for _, root := range rbenvFamily(env) {
		state.addGlobs(root, "version versions")
	}
	config := folderOf(env, "XDG_CONFIG_HOME", ".config")
	state.addGlobs(env["HOME"], ".tool-versions .python-version .node-version .ruby-version .go-version .java-version .mise.toml mise.toml .npmrc .m2/settings.xml")
	state.addGlobs(config, "mise/config.toml go/env")
	state.addGlobs(folderOf(env, "ASDF_DATA_DIR", ".asdf"), "installs/*")
	state.addGlobs(miseData(env), "installs/*")
	state.addGlobs(folderOf(env, "RUSTUP_HOME", ".rustup"), "settings.toml toolchains/*/bin/rustc")
	state.addGlobs(folderOf(env, "CARGO_HOME", ".cargo"), "config.toml")
	state.addGlobs(folderOf(env, "VOLTA_HOME", ".volta"), "tools/user/platform.json")
	state.addGlobs(folderOf(env, "GRADLE_USER_HOME", ".gradle"), "gradle.properties")
	state.addGlobs(env["JAVA_HOME"], "release")
	state.addGlobs(env["GOROOT"], "VERSION")
	for _, file := range []string{env["GOENV"], filepath.Join(env["HOME"], "Library/Application Support/go/env"), "/etc/alternatives"} {
		state.add(file, disk.StampOf(file))
	}
	return state.digest()
}

// managedShims lists the folders whose shims managerState sees through.
func managedShims(env environ.Env) (dirs []string) {
	for _, root := range append(rbenvFamily(env), folderOf(env, "ASDF_DATA_DIR", ".asdf"), miseData(env)) {
		dirs = append(dirs, filepath.Join(root, "shims"))
	}
	return dirs
}

// addPackages covers the folders that an interpreter loads installed packages
// from. Installing or removing a package changes its folder's stamp.
func (s *stamps) addPackages(env environ.Env, program string) {
	const packages = "lib/python*/site-packages lib/python*/dist-packages local/lib/python*/dist-packages lib/node_modules lib/ruby/gems/*/gems"
	prefixes := []string{filepath.Dir(filepath.Dir(program)), folderOf(env, "PYTHONUSERBASE", ".local")}
	if real, err := filepath.EvalSymlinks(program); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(real)))
	}
	if filepath.Base(filepath.Dir(program)) == "shims" {
		for _, installs := range []string{"versions", "installs/python"} {
			versions, _ := os.ReadDir(filepath.Join(prefixes[0], installs)) // each manager has one of the two
			for _, version := range versions {
				prefixes = append(prefixes, filepath.Join(prefixes[0], installs, version.Name()))
			}
		}
	}
	for _, prefix := range prefixes {
		s.addGlobs(prefix, packages)
	}
	for _, dir := range filepath.SplitList(env["PYTHONPATH"]) {
		s.addGlobs(dir, "*")
	}
}
