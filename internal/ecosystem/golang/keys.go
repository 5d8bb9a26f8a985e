package golang

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
	"actiond/internal/sys/disk"
)

// components reads the sources.
func (all *survey) components() (map[string]unit.Component, error) {
	err := all.eachSources(all.componentNames(), func(_ string, files *sources) error {
		for name := range files.digests {
			content, err := os.ReadFile(filepath.Join(all.dir, name))
			if err != nil {
				return err
			}
			files.digests[name] = digest(content)
			for _, word := range []string{"AllocsPer", "MemStats", "runtime/metrics"} {
				files.weighs = files.weighs || bytes.Contains(content, []byte(word))
			}
		}
		return nil
	})
	components := map[string]unit.Component{}
	for name, files := range all.sources {
		components[name] = unit.Component{Files: files.digests}
	}
	return components, err
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:10])
}

// unitOf describes a package's tests. headers is the digest of what C code may include.
func (all *survey) unitOf(tested *listedPackage, headers string) unit.Unit {
	own := []string{tested.ImportPath, tested.ImportPath + testsSuffix}
	u := unit.Unit{Name: tested.ImportPath, Own: len(own)}
	if all.hasTests(tested.ImportPath) {
		u.Scope = tested.Dir
	}
	var others, versions []string
	for _, p := range all.linkedInto(tested) {
		if p.Incomplete {
			u.Whole = "Go cannot load " + p.plainPath()
		}
		if module := p.Module; module != nil {
			versions = append(versions, module.Path+" "+module.Version+" "+module.GoVersion)
			if module.Replace != nil {
				versions = append(versions, module.Path+" "+module.Replace.Path+" "+module.Replace.Version)
			}
		}
		if path := p.plainPath(); all.sources[path] != nil && path != tested.ImportPath {
			others = append(others, path)
		}
		if all.isLocal(p) && len(p.foreignFiles()) > 0 {
			versions = append(versions, headers)
		}
	}
	slices.Sort(others)
	slices.Sort(versions)
	u.Components, u.Key = slices.Concat(own, slices.Compact(others)), memo.Key(slices.Compact(versions))
	weighs := func(name string) bool { return all.sources[name] != nil && all.sources[name].weighs }
	if slices.ContainsFunc(u.Components, weighs) {
		u.Own = len(u.Components)
	}
	return u
}

// key lists what all packages depend on beside their sources.
func (all *survey) key() []string {
	key := []string{all.dir}
	for _, name := range slices.Sorted(maps.Keys(all.settings)) {
		key = append(key, name+"="+all.settings[name])
	}
	manifests := []string{all.settings["GOWORK"]}
	for _, p := range all.tested {
		if p.Module != nil && !slices.Contains(manifests, p.Module.GoMod) {
			manifests = append(manifests, p.Module.GoMod)
		}
	}
	for _, manifest := range manifests {
		key = append(key, runtimeSettings(manifest))
	}
	return key
}

// tools lists the files that tell one toolchain from another.
func (all *survey) tools() []string {
	return disk.Glob(all.settings["GOROOT"], "VERSION", "pkg/tool/*/compile", "pkg/tool/*/link")
}

// runtimeSettings returns what a go.mod or go.work says beside the versions of modules, which units have one by one.
func runtimeSettings(manifest string) string {
	content, _ := os.ReadFile(manifest) // there need not be a go.work
	parsed, err := modfile.Parse(manifest, content, nil)
	if err != nil {
		return string(content)
	}
	parsed.SetRequire(nil)
	parsed.Cleanup()
	return string(modfile.Format(parsed.Syntax))
}
