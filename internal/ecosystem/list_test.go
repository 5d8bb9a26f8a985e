package ecosystem

import (
	"path/filepath"
	"slices"
	"testing"

	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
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
