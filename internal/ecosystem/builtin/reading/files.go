package reading

import (
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/ecosystem/report"
	"actiond/internal/sys/disk"
)

// pytestCollectedNothing is pytest's exit code when no test was found or all were deselected.
const pytestCollectedNothing = 5

func finishPytest(t *tally, end Ending) {
	countReports(t, end)
	t.empty = end.ExitCode == pytestCollectedNothing
}

// countReports counts the cases of JUnit reports. Without a report, no test ran.
func countReports(t *tally, end Ending) {
	t.counted = true
	outcome := "passed"
	eachElement(end.Artifacts, func(token xml.Token, _ int) {
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "testcase":
				outcome = "passed"
			case "failure", "error":
				outcome = "failed"
			case "skipped":
				outcome = "skipped"
			}
		case xml.EndElement:
			if element.Name.Local == "testcase" {
				t.add(outcome, 1)
			}
		}
	})
}

// readJaCoCo adds up the line counters at the top of each report.
func readJaCoCo(t *tally, end Ending) {
	lines := map[string]int{}
	eachElement(end.Artifacts, func(token xml.Token, depth int) {
		counter, ok := token.(xml.StartElement)
		if ok && depth == 2 && counter.Name.Local == "counter" && slices.Contains(counter.Attr, xml.Attr{Name: xml.Name{Local: "type"}, Value: "LINE"}) {
			for _, attribute := range counter.Attr {
				lines[attribute.Name.Local] += number(attribute.Value)
			}
		}
	})
	if all := lines["covered"] + lines["missed"]; all > 0 {
		t.coverage = new(100 * float64(lines["covered"]) / float64(all))
	}
}

// eachElement visits the starts and ends of the elements in XML files, as far as each can be read.
func eachElement(paths []string, visit func(token xml.Token, depth int)) {
	for _, path := range paths {
		if filepath.Ext(path) != ".xml" {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		decoder, depth := xml.NewDecoder(io.LimitReader(file, report.MaxSize)), 0
		decoder.Strict = false
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token.(type) {
			case xml.StartElement:
				depth++
				visit(token, depth)
			case xml.EndElement:
				visit(token, depth)
				depth--
			}
		}
		file.Close()
	}
}

func hasGoTests(dir string) bool {
	return anySource(dir, "_test.go", `(?m)^func (Test\w*\(\w+ \*\w+\.T\)|Fuzz\w*\()`, func(folder string) bool {
		return IsIgnoredByGo(filepath.Base(folder)) || disk.StampOf(filepath.Join(folder, "go.mod")).Exists()
	})
}

// IsIgnoredByGo reports whether ./... passes over a folder of that name.
func IsIgnoredByGo(name string) bool {
	return name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

func hasRustTests(dir string) bool {
	return anySource(dir, ".rs", `(?m)^\s*#\[(\w+::)*(rs)?test\b`, func(folder string) bool {
		return slices.Contains([]string{"target", "vendor", "examples", "fixtures", "testdata", "node_modules", ".git"}, filepath.Base(folder))
	})
}

// anySource searches files. It is only asked when no test ran, which keeps that cost out of detection.
func anySource(dir, suffix, expression string, skip func(folder string) bool) (found bool) {
	pattern := regexp.MustCompile(expression)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != dir && skip(path):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, suffix):
			content, _ := os.ReadFile(path)
			if found = pattern.Match(content); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
