package java

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/helper"
)

// module is a part of a Maven or Gradle build that has no modules inside it.
type module struct {
	dir       string
	files     []helper.IndexEntry
	tests     []string // source files, from the folder of their language
	build     string   // its build file
	name      string   // by which other build files refer to it
	wandering bool     // something in it points outside its folder
}

// layout is a build split into modules, and the rest of the tree, which affects them all.
type layout struct {
	maven       bool
	modules     []*module
	parents     []string
	shared      []helper.IndexEntry
	sharedBuild string
	sharedTests []string
}

func readLayout(s helper.Session, maven bool, dirs []string) (*layout, error) {
	l, byDir := &layout{maven: maven}, map[string]*module{}
	for _, dir := range dirs {
		if dir == "." || strings.HasSuffix(dir, "buildSrc") || strings.Contains(dir, "build-logic") ||
			slices.ContainsFunc(dirs, func(other string) bool { return strings.HasPrefix(other, dir+"/") }) {
			l.parents = append(l.parents, dir)
		} else {
			byDir[dir] = &module{dir: dir, name: path.Base(dir)}
			l.modules = append(l.modules, byDir[dir])
		}
	}
	entries, err := s.Index()
	if err != nil {
		return nil, err
	}
	parentLink := regexp.MustCompile(`<relativePath>[^<]*`)
	for _, entry := range entries {
		name := entry.Name
		var m *module
		for dir := path.Dir(name); m == nil && dir != "."; dir = path.Dir(dir) {
			m = byDir[dir]
		}
		isBuild := l.isBuildFile(name)
		var content []byte
		if m != nil || isBuild {
			if content, err = s.Read(name); err != nil {
				return nil, err
			}
		}
		if m == nil || isBuild || !isCompiled(name) { // a test may reach any data by a path that it computes
			l.shared = append(l.shared, entry)
		}
		if m == nil {
			if l.sharedBuild += string(content); strings.Contains(name, "src/test/") {
				l.sharedTests = append(l.sharedTests, strings.TrimSuffix(name, path.Ext(name)))
			}
			continue
		}
		if isBuild {
			content = parentLink.ReplaceAll(content, nil)
			m.build += string(content)
		}
		m.files = append(m.files, entry)
		m.wandering = m.wandering || !strings.HasPrefix(entry.Mode, "100") || mayLeaveModule(content)
		if rest, isTest := strings.CutPrefix(name, m.dir+"/src/test/"); isTest && !strings.HasPrefix(rest, "resources/") {
			_, class, _ := strings.Cut(rest, "/")
			m.tests = append(m.tests, strings.TrimSuffix(class, path.Ext(class)))
		}
	}
	return l, nil
}

func isCompiled(name string) bool {
	return slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, path.Ext(name)) && !strings.Contains(name, "/resources/")
}

// mayLeaveModule looks for the ways to a folder above the module, from where other modules' sources can be read.
func mayLeaveModule(content []byte) bool {
	return slices.ContainsFunc([]string{
		"../", `".."`, "'..'", "getParent()", "getParentFile()", ".parentFile", ".parent.", "resolveSibling", "rootDir", "rootProject", "ProjectDirectory", "RootDirectory", "rootDirectory",
	}, func(sign string) bool { return bytes.Contains(content, []byte(sign)) })
}

func (l *layout) isBuildFile(name string) bool {
	if l.maven {
		return path.Base(name) == "pom.xml" && !strings.HasPrefix(name, "../") && !strings.Contains(name, "src/")
	}
	return strings.HasSuffix(name, ".gradle") || strings.HasSuffix(name, ".gradle.kts") || strings.Contains(name, "buildSrc/") || strings.Contains(name, "build-logic/")
}

// plain reports whether the modules' own build files tell all their relations.
func (l *layout) plain() bool {
	all := l.sharedBuild
	for _, m := range l.modules {
		all += m.build
	}
	if l.maven { // a module may hide in a profile, and a name in a property
		return strings.Count(all, "<module>") == len(l.modules)+len(l.parents)-1 && !regexp.MustCompile(`<artifactId>[^<]*\$\{`).MatchString(all)
	}
	shared := strings.ReplaceAll(l.sharedBuild, "rootProject.name", "")
	return !regexp.MustCompile(`[pP]roject ?\(|\bprojects\.|includeBuild|\.name ?=`).MatchString(shared) &&
		!regexp.MustCompile(`project ?\((?:path ?[:=] ?)?[^'"p ]|project ?\([^)]*\$`).MatchString(all)
}

// fingerprints maps each module to a digest of all that its tests depend on.
func (l *layout) fingerprints(environment string) map[string]string {
	// Loose, so that Gradle's projects.myLib matches the folder my-lib.
	simple := func(text string) string { return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(text)) }
	inherited := ""
	if l.maven {
		outside := regexp.MustCompile(`(?s)<parent>.*?</parent>|<modules>.*?</modules>|<dependencyManagement>.*?</dependencyManagement>`)
		inherited = simple(outside.ReplaceAllString(l.sharedBuild, ""))
		ownName := regexp.MustCompile(`(?s)<artifactId>\s*([^<\s]+)`)
		nested := regexp.MustCompile(`(?s)<!--.*?-->|<dependencies>.*?</dependencies>|<build>.*?</build>`)
		for _, m := range l.modules {
			m.name = "" // which is found everywhere
			if found := ownName.FindStringSubmatch(nested.ReplaceAllString(outside.ReplaceAllString(m.build, ""), "")); found != nil {
				m.name = found[1]
			}
		}
	}
	own, direct := map[*module]string{}, map[*module][]*module{}
	for _, m := range l.modules {
		own[m] = memo.Key(m.files)
		text := simple(m.build) + inherited
		for _, other := range l.modules {
			if m.wandering || strings.Contains(text, simple(other.name)) {
				direct[m] = append(direct[m], other)
			}
		}
	}
	shared, prints := memo.Key(environment, l.shared), map[string]string{}
	for _, m := range l.modules {
		reached := map[string]string{m.dir: own[m]}
		for queue := []*module{m}; len(queue) > 0; queue = queue[1:] {
			for _, next := range direct[queue[0]] {
				if reached[next.dir] == "" {
					reached[next.dir], queue = own[next], append(queue, next)
				}
			}
		}
		prints[m.dir] = memo.Key(shared, slices.Sorted(maps.Values(reached)))
	}
	return prints
}
