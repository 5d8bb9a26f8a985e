package diagnose

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"actiond/internal/logs/match"
)

// checkouts match the folders that CI systems check a repository out into.
var checkouts = []string{
	`^/(?:home|Users)/runner/work/[^/]+/[^/]+/`, `^[A-Z]:/a/[^/]+/[^/]+/`, `^/__w/[^/]+/[^/]+/`, `^.*/_work/[^/]+/[^/]+/`, `^/github/workspace/`,
	`^/(?:home|Users)/travis/(?:build|gopath/src/[^/]+)/[^/]+/[^/]+/`, `^/.+/workspace/[^/]+/`, `^/builds/[^/]+/[^/]+/`,
}

// resolver turns paths as tools print them into paths of the repository.
type resolver struct {
	root, dir string
	files     []string
	tree      fs.StatFS
	changed   []string
	byName    map[string][]string
	resolved  map[[2]string]string // a stack trace names few files many times
	exists    map[string]bool
}

func newResolver(opts Options) *resolver {
	return &resolver{
		root: strings.TrimSuffix(slashed(opts.Root), "/"), dir: opts.Dir, files: opts.Files, tree: opts.Tree, changed: opts.ChangedFiles,
		resolved: map[[2]string]string{}, exists: map[string]bool{},
	}
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name[min(1, len(name)):], ":/")
}

func isForeign(name string) bool {
	rooted := "/" + name
	return slices.ContainsFunc(known().ForeignFolders, func(folder string) bool { return strings.Contains(rooted, folder) })
}

// jvmLanguage returns the name of the source folder for a file that stack traces name by its class, or "".
func jvmLanguage(name string) string {
	return map[string]string{".java": "java", ".kt": "kotlin", ".scala": "scala"}[path.Ext(name)]
}

// resolveIn is resolve for a tool that ran in dir. Go's tests and the JVM name files by their package, wherever they run.
func (r *resolver) resolveIn(dir, printed, pkg string) (string, bool) {
	if name := slashed(printed); dir != "" && pkg == "" && jvmLanguage(name) == "" && !isAbsolute(name) && !strings.Contains(name, ":") && !strings.HasPrefix(name, dir+"/") {
		file := path.Join(dir, name)
		if _, own := r.resolve(printed, ""); !isForeign(file) && r.has(file) || own && len(r.files) == 0 && !r.has(name) && fs.ValidPath(file) {
			return file, true
		}
	}
	return r.resolve(printed, pkg)
}

// resolve reports false for a file that is not the project's. pkg is the Go package that named it, if any.
func (r *resolver) resolve(printed, pkg string) (string, bool) {
	file, known := r.resolved[[2]string{printed, pkg}]
	if !known {
		file = r.find(printed, pkg)
		r.resolved[[2]string{printed, pkg}] = file
	}
	return file, file != ""
}

// inCheckout returns a path without the folder that the repository is checked out in.
func (r *resolver) inCheckout(name string) (string, bool) {
	if rest, ok := strings.CutPrefix(name, r.root+"/"); ok && r.root != "" {
		return rest, true
	}
	for i := 0; isAbsolute(name) && i < len(checkouts); i++ {
		if root := match.Lazy(checkouts[i]).Find([]byte(name)); root != nil {
			return name[len(root[0]):], true
		}
	}
	return name, false
}

func (r *resolver) find(printed, pkg string) string {
	name := strings.TrimPrefix(slashed(printed), "file://")
	name = strings.TrimPrefix(name, rootPlaceholder(name))
	if _, source, found := strings.Cut(name, "/./"); found && strings.HasPrefix(name, "webpack") {
		name = source
	}
	if name == "" || strings.Contains(name, "://") || strings.ContainsAny(name, "*$") || strings.Contains(name, "/_actions/") {
		return ""
	}
	name, inside := r.inCheckout(path.Clean(name))
	if isForeign(name) {
		return ""
	}
	if inside {
		return name
	}
	joined := name
	if !isAbsolute(name) {
		joined = path.Join(r.dir, name)
	}
	if slices.Contains(r.named(name), joined) && (pkg == "" || strings.Contains(name, "/")) {
		return joined
	}
	if slices.ContainsFunc(known().ForeignRoots, func(root string) bool { return strings.HasPrefix(name, root) }) {
		return ""
	}
	if strings.HasPrefix(name, "internal/") && path.Ext(name) == ".js" && len(r.named(name)) == 0 {
		return "" // Node's own
	}
	for strings.HasPrefix(name, "../") { // from a build folder
		name = name[len("../"):]
	}
	if found := cmp.Or(r.search(name, pkg), r.probe(name, pkg)); found != "" {
		return found
	}
	switch parts := strings.Split(pkg, "/"); {
	case len(r.files) > 0, slices.Contains(known().ForeignNames, name):
		return ""
	case isAbsolute(name):
		return name
	case len(parts) > 3 && parts[0] == "github.com" && !strings.Contains(name, "/"):
		if match.Lazy(`^v\d+$`).Match([]byte(parts[3])) {
			parts = parts[1:]
		}
		return path.Join(path.Join(parts[3:]...), name)
	case strings.HasPrefix(joined, "../"):
		return name
	}
	return joined
}

func (r *resolver) named(name string) []string {
	if r.byName == nil {
		r.byName = make(map[string][]string, len(r.files))
		for _, file := range r.files {
			r.byName[path.Base(file)] = append(r.byName[path.Base(file)], file)
		}
	}
	return r.byName[path.Base(name)]
}

// search returns the repository's file that ends like name, or that an absolute name ends in.
// Of several, it prefers the package's, then one in the check's folder, then a changed one.
func (r *resolver) search(name, pkg string) string {
	wanted := "/" + name
	if pkg != "" && !strings.Contains(name, "/") {
		wanted = "/" + pkg + wanted
	}
	best, bestScore := "", 0.0
	for _, file := range r.named(name) {
		if !strings.HasSuffix("/"+file, "/"+name) && (!isAbsolute(name) || !strings.HasSuffix(name, "/"+file)) {
			continue
		}
		inDir := strings.TrimPrefix(file, r.dir+"/")
		shared := sharedTail(wanted, "/"+file)
		score := float64(shared) + when(shared > strings.Count(inDir, "/"), 0.5) + when(inDir != file, 0.25) + when(slices.Contains(r.changed, file), 0.125)
		if score > bestScore {
			best, bestScore = file, score
		}
	}
	return best
}

// probe looks for a file of a Go package or a JVM class where convention puts it.
func (r *resolver) probe(name, pkg string) string {
	if r.tree == nil {
		return ""
	}
	var folders []string
	for rest, more := pkg, pkg != ""; more; _, rest, more = strings.Cut(rest, "/") {
		folders = append(folders, rest)
	}
	if language := jvmLanguage(name); language != "" {
		folders = []string{"src/main/" + language, "src/test/" + language}
	}
	for _, folder := range folders {
		if file := path.Join(r.dir, folder, name); r.has(file) {
			return file
		}
	}
	return ""
}

// has reports whether the repository is known to hold a file.
func (r *resolver) has(file string) bool {
	if r.tree == nil {
		return slices.Contains(r.named(file), file)
	}
	exists, known := r.exists[file]
	if !known {
		_, err := r.tree.Stat(file)
		exists, r.exists[file] = err == nil, err == nil
	}
	return exists
}

// sharedTail counts the last elements that two paths have in common.
func sharedTail(x, y string) int {
	n := 0
	for i := 1; i <= len(x) && i <= len(y) && x[len(x)-i] == y[len(y)-i]; i++ {
		if x[len(x)-i] == '/' {
			n++
		}
	}
	return n
}
