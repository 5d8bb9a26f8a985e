package java

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/toolchain"
)

// modulesVariable lists the folders of a Java build's modules, one a line.
const modulesVariable = "JAVA_MODULES"

type modulePass struct {
	Fingerprint string
	At          time.Time
}

// testAffected runs a Maven or Gradle test command, leaving out the modules that
// passed in this workspace and whose inputs have not changed since.
func testAffected(s helper.Session, args []string) error {
	stateDir, tool, command := args[0], args[1], args[2:]
	l, err := readLayout(s, tool == "maven", strings.Split(os.Getenv(modulesVariable), "\n"))
	if err != nil {
		return err
	}
	if !l.plain() {
		return s.Run(nil, command...)
	}
	stateFile, passes := filepath.Join(stateDir, "passes.json"), map[string]modulePass{}
	maps.Copy(passes, helper.LoadState[map[string]modulePass](stateFile))
	prints := l.fingerprints(environment(s))
	affected := slices.DeleteFunc(slices.Clone(l.modules), func(m *module) bool {
		return passes[m.dir].Fingerprint == prints[m.dir] && time.Since(passes[m.dir].At) < check.PassLifetime
	})
	if !slices.ContainsFunc(affected, func(m *module) bool { return len(m.tests) > 0 }) {
		affected = l.modules // a pass needs at least one test behind it
	}
	for _, m := range affected {
		delete(passes, m.dir)
	}
	if err := helper.SaveState(stateFile, passes); err != nil {
		return s.Run(nil, command...) // a confined check may not write there
	}
	if len(affected) < len(l.modules) {
		s.Printf("testing the %d of %d modules that are affected since the last pass\n", len(affected), len(l.modules))
		if command, err = l.restrict(command, affected, stateDir); err != nil {
			return err
		}
	}
	if err := s.Run(nil, command...); err != nil {
		return err
	}
	if _, err := s.Output(nil, "git", "diff", "--quiet"); err != nil {
		return nil // the tests changed the tree, which the engine reports
	}
	for _, m := range affected {
		passes[m.dir] = modulePass{Fingerprint: prints[m.dir], At: time.Now()}
	}
	return helper.SaveState(stateFile, passes)
}

// environment identifies the variables and tools, as a check's key does.
func environment(s helper.Session) string {
	env := helper.Variables()
	return memo.Key(env, toolchain.NewFinder(s.Tools).Find(env).Identify(s.Ctx, []string{"java", "mvn", "gradle"}))
}

// restrict adds the arguments that leave out the other modules' tests. Where it cannot be sure, a test runs.
func (l *layout) restrict(command []string, affected []*module, stateDir string) ([]string, error) {
	others := slices.DeleteFunc(slices.Clone(l.modules), func(m *module) bool { return slices.Contains(affected, m) })
	if !l.maven {
		for _, m := range others {
			if len(m.tests) > 0 && l.includes(m) {
				command = append(command, "-x", ":"+strings.ReplaceAll(m.dir, "/", ":")+":test")
			}
		}
		return command, nil
	}
	chosen, wanted := slices.Clone(l.parents), strings.Join(l.sharedTests, "\n")+"\n"
	for _, m := range affected {
		chosen, wanted = append(chosen, m.dir), wanted+strings.Join(m.tests, "\n")+"\n"
	}
	// -am builds the modules that these need, and would run their tests too.
	excludes := "**/*$*\n" // Surefire's default, which any other exclusion replaces
	for _, m := range others {
		for _, class := range m.tests {
			if !strings.Contains(wanted, class+"\n") {
				excludes += class + ".java\n"
			}
		}
	}
	file := filepath.Join(stateDir, "excludes.txt")
	return append(command, "-pl", strings.Join(chosen, ","), "-am", "-Dsurefire.excludesFile="+file), os.WriteFile(file, []byte(excludes), 0o600)
}

// includes reports whether Gradle's settings name the module by its folder.
func (l *layout) includes(m *module) bool {
	name := strings.ReplaceAll(m.dir, "/", ":")
	return strings.Contains(l.sharedBuild, name+`'`) || strings.Contains(l.sharedBuild, name+`"`)
}
