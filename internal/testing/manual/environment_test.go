package manual

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"actiond/internal/ecosystem"
	"actiond/internal/heal"
)

func writeEnvironment(p *page) {
	p.block("# Environment variables")
	p.block("This page lists the variables that actiond reads, and those that it passes to checks or sets for them.")
	p.block("## Variables that actiond reads")
	for _, group := range variablesRead {
		p.block("### %s", group.title)
		p.block("%s", group.introduction)
		p.table([]string{"Variable", "Default", "Meaning"}, rowsOf(group.variables))
	}
	p.block("### Healing")
	p.block("While a repository is set up for [healing](healing-chains.md), " +
		"these variables of the service override [keys of `config.json`](configuration.md#healing).")
	var rows [][]string
	for _, pair := range heal.Variables() {
		rows = append(rows, []string{code(pair[0]), code("healing." + pair[1])})
	}
	p.table([]string{"Variable", "Key"}, rows)

	p.block("## Variables passed to checks")
	p.block("A check gets these variables from the command that started the run, plus those in its `pass_env`.\n" +
		"A set-up also gets the last column, which holds what downloads need.\n" +
		"[Checks](checks.md#environment) has the rules.")
	rows = nil
	for _, e := range ecosystem.Each() {
		if v := e.Variables; len(v.Passed)+len(v.Downloads) > 0 {
			rows = append(rows, []string{e.Detection.Name, codes(v.Passed, " "), codes(v.Downloads, " ")})
		}
	}
	p.table([]string{"Group", "Every check and set-up", "Set-ups only"}, rows)

	p.block("## Variables set for checks")
	rows = nil
	for _, v := range variablesSet {
		rows = append(rows, []string{codes(strings.Fields(v.names), ", "), v.meaning})
	}
	p.table([]string{"Variable", "Value"}, rows)
	p.block("Any other `ACTIOND_*` variable that a check or a hook sees is internal.")
}

func rowsOf(variables []variable) (rows [][]string) {
	for _, v := range variables {
		rows = append(rows, []string{codes(strings.Fields(v.names), ", "), v.fallback, v.meaning})
	}
	return rows
}

func TestTheManualListsExactlyTheVariablesInTheSource(t *testing.T) {
	listed := strings.Fields(internalVariables)
	for _, group := range append(slices.Clone(variablesRead), variableGroup{variables: variablesSet}) {
		for _, v := range group.variables {
			listed = append(listed, strings.Fields(v.names)...)
		}
	}
	inSource := upperCaseWords(t)
	for _, name := range slices.Sorted(maps.Keys(inSource)) {
		if strings.HasPrefix(name, "ACTIOND_") && !slices.Contains(listed, name) {
			t.Errorf("%s uses %s; describe it in variables_test.go, or mark it as internal there", inSource[name], name)
		}
	}
	for _, name := range listed {
		if inSource[name] == "" {
			t.Errorf("variables_test.go lists %s, which the source no longer has", name)
		}
	}
}

// upperCaseWords maps what may be a variable's name to a file of the product that has it.
// It reads the embedded scripts too, and so goes by text and not by Go's syntax.
func upperCaseWords(t *testing.T) map[string]string {
	word, found := regexp.MustCompile(`\b[A-Z][A-Z0-9_]*[A-Z0-9]\b`), map[string]string{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testing", entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir(), strings.HasSuffix(path, "_test.go"):
			return nil
		}
		content, err := os.ReadFile(path)
		for _, name := range word.FindAllString(string(content), -1) {
			found[name] = strings.TrimPrefix(path, root+"/")
		}
		return err
	}
	for _, dir := range []string{"cmd", "internal"} {
		must(t, filepath.WalkDir(filepath.Join(root, dir), visit))
	}
	return found
}
