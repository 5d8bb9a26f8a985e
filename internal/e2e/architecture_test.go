package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestImportsRunDownTheRowsOfTheArchitecturesTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	must(t, err)
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "\n## ")
	rows := map[string]int{}
	for number, line := range strings.Split(table, "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 2 && strings.Contains(cells[1], "`") {
			for name := range strings.SplitSeq(cells[1], ",") {
				rows["actiond/internal/"+strings.Trim(name, " `")] = number
			}
		}
	}
	listing, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "actiond/internal/cli").Output()
	must(t, err)
	found := 0
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if !strings.HasPrefix(paths[0], "actiond/") {
			continue
		}
		row, listed := rows[paths[0]]
		if !listed {
			t.Errorf("%s is not in the table", paths[0])
			continue
		}
		found++
		for _, imported := range paths[1:] {
			if rows[imported] >= row {
				t.Errorf("%s imports %s, which is not in an earlier row", paths[0], imported)
			}
		}
	}
	equal(t, found, len(rows))
}
