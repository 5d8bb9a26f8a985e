package golang

import (
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
)

// testsSuffix makes of a package's path the name of the component that has its tests.
const testsSuffix = " (tests)"

// listedPackage is what `go list` says of a package, or of its variant "PATH [OTHER.test]".
type listedPackage struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly, Incomplete  bool
	Imports                        []string
	Module                         *listedModule

	GoFiles, CgoFiles, EmbedFiles                                             []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SwigFiles, SwigCXXFiles []string
	SysoFiles, TestGoFiles, XTestGoFiles, TestEmbedFiles, XTestEmbedFiles     []string
	IgnoredGoFiles, IgnoredOtherFiles                                         []string
}

type listedModule struct {
	Path, Version, GoMod, GoVersion string
	Main                            bool
	Replace                         *listedModule
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Incomplete,Imports,Module," +
	"GoFiles,CgoFiles,EmbedFiles,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SwigFiles,SwigCXXFiles,SysoFiles," +
	"TestGoFiles,XTestGoFiles,TestEmbedFiles,XTestEmbedFiles,IgnoredGoFiles,IgnoredOtherFiles"

// buildSettingNames are those of `go env` that change what is built.
const buildSettingNames = `GOVERSION GOROOT GOFLAGS GOWORK GOMODCACHE GOTMPDIR GOOS GOARCH GOAMD64 GOARM GOARM64 GO386
	GOEXPERIMENT GOFIPS140 CC CXX CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS`

// noStamps keeps Go from asking git about the whole tree, which `go test` does not either.
var noStamps = []string{"-buildvcs=false"}

// plainPath is the package's path without its variant.
func (p *listedPackage) plainPath() string {
	path, _, _ := strings.Cut(p.ImportPath, " [")
	return path
}

// foreignFiles are those that are compiled, but not by Go's compiler.
func (p *listedPackage) foreignFiles() []string {
	return slices.Concat(p.CgoFiles, p.CFiles, p.CXXFiles, p.MFiles, p.HFiles, p.FFiles, p.SFiles, p.SwigFiles,
		p.SwigCXXFiles, p.SysoFiles)
}

// survey is all that Go says goes into some packages' tests.
type survey struct {
	dir      string
	settings map[string]string
	packages map[string]*listedPackage // by ImportPath
	tested   []*listedPackage
	order    []string            // in which Go would test them, if the command keeps it
	sources  map[string]*sources // by the name of their component
}

// sources are the files of a component.
type sources struct {
	pkg     *listedPackage
	goFiles []string
	digests map[string]string // of all its files, by their paths from the command's folder
	weighs  bool              // it counts allocations, which code that it never executes can change
}

func takeSurvey(s helper.Session, goProgram string, command testCommand) (*survey, error) {
	found := &survey{dir: disk.Resolved(s.Dir), packages: map[string]*listedPackage{}, sources: map[string]*sources{}}
	found.dir, _ = filepath.Abs(found.dir) // Go has the same complaint
	s.Out = io.Discard                     // and so has `go test`
	var asking errgroup.Group
	asking.Go(func() error {
		text, err := s.Output(nil, append([]string{goProgram, "env", "-json"}, strings.Fields(buildSettingNames)...)...)
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(text), &found.settings)
	})
	list := func(flags ...string) (string, error) {
		start := []string{goProgram, "list", "-e"}
		return s.Output(nil, slices.Concat(start, flags, command.buildFlags, noStamps, command.patterns)...)
	}
	if command.keepsOrder() {
		asking.Go(func() error {
			paths, err := list("-find", "-json=false")
			found.order = strings.Fields(paths)
			return err
		})
	}
	listed, err := list("-deps", "-test", "-json="+listedFields)
	for packages := json.NewDecoder(strings.NewReader(listed)); err == nil && packages.More(); {
		p := &listedPackage{}
		err = packages.Decode(p)
		found.packages[p.ImportPath] = p
	}
	if unset := asking.Wait(); err != nil || unset != nil {
		return nil, helper.ErrFailed
	}
	for _, path := range slices.Sorted(maps.Keys(found.packages)) {
		p := found.packages[path]
		isTestMain := strings.HasSuffix(path, ".test") && found.packages[strings.TrimSuffix(path, ".test")] != nil
		if p.ForTest != "" || isTestMain {
			continue
		}
		if found.isLocal(p) {
			found.addSources(path, p, p.GoFiles, p.foreignFiles(), p.EmbedFiles)
		}
		if !p.DepOnly { // vet reads the ignored files too
			found.tested = append(found.tested, p)
			found.addSources(path+testsSuffix, p, slices.Concat(p.TestGoFiles, p.XTestGoFiles),
				p.TestEmbedFiles, p.XTestEmbedFiles, p.IgnoredGoFiles, p.IgnoredOtherFiles)
		}
	}
	return found, nil
}

// isLocal reports whether a package's files can change while its version does not.
func (all *survey) isLocal(p *listedPackage) bool {
	isPublished := p.Standard || disk.Within(p.Dir, all.settings["GOMODCACHE"])
	return p.Dir != "" && (!isPublished || !p.DepOnly)
}

func (all *survey) addSources(component string, p *listedPackage, goFiles []string, others ...[]string) {
	found := &sources{pkg: p, goFiles: goFiles, digests: map[string]string{}}
	for _, name := range slices.Concat(append(others, goFiles)...) {
		found.digests[all.nameOf(p, name)] = ""
	}
	all.sources[component] = found
}

// nameOf returns the path of a package's file as seen from the command's folder.
func (all *survey) nameOf(p *listedPackage, file string) string {
	name, _ := filepath.Rel(all.dir, filepath.Join(p.Dir, file)) // both are absolute
	return name
}

// eachSources does work for the named components, on all processors.
func (all *survey) eachSources(names []string, work func(name string, files *sources) error) error {
	var working errgroup.Group
	working.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		if files := all.sources[name]; files != nil {
			working.Go(func() error { return work(name, files) })
		}
	}
	return working.Wait()
}

func (all *survey) componentNames() []string { return slices.Sorted(maps.Keys(all.sources)) }

// linkedInto returns the packages that are built into a package's tests, or into the package if it has none.
func (all *survey) linkedInto(tested *listedPackage) []*listedPackage {
	first := tested
	if main := all.packages[tested.ImportPath+".test"]; main != nil {
		first = main
	}
	linked, seen := []*listedPackage{first}, map[string]bool{}
	for i := 0; i < len(linked); i++ {
		for _, path := range linked[i].Imports {
			if p := all.packages[path]; p != nil && !seen[path] && !p.Standard {
				linked, seen[path] = append(linked, p), true
			}
		}
	}
	return linked
}

// foreignFolders returns those of the local packages that have C or assembly.
func (all *survey) foreignFolders() (folders []string) {
	for _, files := range all.sources {
		if len(files.pkg.foreignFiles()) > 0 {
			folders = append(folders, all.nameOf(files.pkg, ""))
		}
	}
	return folders
}

func (all *survey) hasTests(path string) bool { return all.packages[path+".test"] != nil }
