package ecosystem

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
)

func TestEveryFolderIsInTheList(t *testing.T) {
	machinery := []string{"detect", "helper", "reading", "report", "spec"}
	sources, err := filepath.Glob("*/*.go")
	must(t, err)
	var folders []string
	for _, source := range sources {
		if folder := filepath.Dir(source); !slices.Contains(machinery, folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	names := map[string]bool{}
	for _, e := range all() {
		names[e.Detection.Name] = true
	}
	if len(names) != len(folders) || len(all()) != len(folders) {
		t.Errorf("the folders are %v, but list.go names %v", folders, names)
	}
}

func TestEveryCheckReaderAndHelperHasOneOwner(t *testing.T) {
	owners := map[string]string{}
	claim := func(e spec.Ecosystem, what string) {
		if owner, taken := owners[what]; taken {
			t.Errorf("both %s and %s define the %s", owner, e.Detection.Name, what)
		}
		owners[what] = e.Detection.Name
	}
	for _, e := range all() {
		for _, definition := range e.Detection.Checks {
			claim(e, "check "+definition.Name)
		}
		for _, command := range e.Helpers {
			claim(e, "helper "+command.Name)
		}
		for name := range e.Readers {
			if reading.GeneralFormats()[name] == nil {
				claim(e, "reader "+name)
			}
		}
	}
}

func TestASandboxKnowsTheCachesAndLoginsOfEveryEcosystem(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{".cache/go-build/a", "elsewhere/registry/a", ".cargo/credentials.toml", ".npmrc", "bin/java"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), nil, 0o700))
	}
	env := environ.Env{"HOME": home, "PATH": home + "/bin", "CARGO_HOME": home + "/elsewhere", "MAVEN_OPTS": "-Xmx1g"}
	writable, redirects := Known().Sandbox.SharedCaches(env, "/private")
	if want := []string{home + "/.cache/go-build", home + "/elsewhere/registry"}; !slices.Equal(writable, want) {
		t.Errorf("the caches are %q", writable)
	}
	want := environ.Env{
		"GRADLE_USER_HOME": "/private/GRADLE_USER_HOME", "MAVEN_OPTS": "-Xmx1g -Dmaven.repo.local=/private/MAVEN_OPTS",
	}
	if !maps.Equal(redirects, want) {
		t.Errorf("the redirects are %q", redirects)
	}
	hidden := Known().Sandbox.Credentials(env.List(), func([]byte) bool { return false })
	if !slices.Contains(hidden, home+"/.npmrc") || !slices.Contains(hidden, home+"/.cargo/credentials.toml") {
		t.Errorf("only %q are hidden", hidden)
	}
}
