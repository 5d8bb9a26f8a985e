package environ

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"
)

// Files is some entries of a folder.
type Files struct {
	In    string // see [Env.Place]
	Names string // separated by spaces
}

// Place returns the first absolute path among alternatives such as "$TOOL_HOME|~/.tool", or "". Each starts
// with /, ~, a variable, or %cache or %config for the system's folder of that kind.
// XDG's variables have their defaults.
func (e Env) Place(alternatives string) string {
	for alternative := range strings.SplitSeq(alternatives, "|") {
		start, rest, _ := strings.Cut(alternative, "/")
		if folder := e.folder(start); filepath.IsAbs(folder) {
			return filepath.Join(folder, rest)
		}
	}
	return ""
}

func (e Env) folder(start string) string {
	switch start {
	case "":
		return "/"
	case "~":
		return e["HOME"]
	case "%cache":
		return e.native("~/Library/Caches", "$XDG_CACHE_HOME")
	case "%config":
		return e.native("~/Library/Application Support", "$XDG_CONFIG_HOME")
	case "$XDG_CACHE_HOME", "$XDG_CONFIG_HOME":
		kind := strings.ToLower(strings.Split(start, "_")[1])
		return cmp.Or(e[start[1:]], e.Place("~/."+kind))
	case "$XDG_DATA_HOME":
		return cmp.Or(e[start[1:]], e.Place("~/.local/share"))
	}
	value := e[start[1:]]
	if strings.HasSuffix(start, "PATH") { // a list, whose first entry is written to
		value, _, _ = strings.Cut(value, string(filepath.ListSeparator))
	}
	return value
}

func (e Env) native(mac, elsewhere string) string {
	if runtime.GOOS == "darwin" {
		return e.Place(mac)
	}
	return e.Place(elsewhere)
}

// Paths returns where the files would be, or nothing if their folder is not known.
func (e Env) Paths(files Files) (paths []string) {
	if dir := e.Place(files.In); dir != "" {
		for name := range strings.FieldsSeq(files.Names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
