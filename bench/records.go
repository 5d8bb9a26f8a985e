package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// largeRecords is for what observing costs at the largest sizes. It reads the daemon's figures from /proc.
func largeRecords(l *lab) {
	manyFiles(l)
	l.run(l.root, l.program, "restart")
	manyTests(l)
}

// manyFiles has a check read half of its files in the tree, and half outside.
func manyFiles(l *lab) {
	const half, runs = 100_000, 5
	files := map[string]string{".actiond.yml": "checks: {reads: 'find data " + l.root + "/outside -type f -exec cat {} + | wc -c', idle: 'true'}"}
	for i := range half {
		name := fmt.Sprintf("p%d/f%d.txt", i/200, i)
		files["data/"+name] = "x"
		l.write(filepath.Join(l.root, "outside", name), "x")
	}
	dir := l.repo("wide", files)
	l.run(dir, l.program, "check")
	l.settle()
	edit := l.edit(filepath.Join(dir, "README.md"), "%d\n")
	edit()
	l.run(dir, l.program, "check")
	l.compare("cached verdict after an edit, on a check that reads 200,000 files", runs,
		contender{name: "actiond check", dir: dir, argv: []string{l.program, "check", "reads"}, before: edit, expect: "cached"},
		contender{name: "a check that reads none", dir: dir, argv: []string{l.program, "check", "idle"}, before: edit, expect: "cached"},
		contender{name: "git status", dir: dir, argv: []string{"git", "status"}, expect: "README"})
	fmt.Printf("  the daemon's peak memory is %.0f MB\n", l.daemonMegabytes("VmHWM"))
}

func manyTests(l *lab) {
	const packages, tests, runs = 50, 1000, 5
	files := map[string]string{"go.mod": "module many\n\ngo 1.24\n", "edited/edited.go": "package edited\n"}
	for i := range packages {
		var source strings.Builder
		source.WriteString("package p\n\nimport \"testing\"\n")
		for j := range tests {
			fmt.Fprintf(&source, "\nfunc Test%d(*testing.T) {}\n", j)
		}
		files[fmt.Sprintf("p%d/p_test.go", i)] = source.String()
	}
	dir := l.repo("tests", files)
	edit := l.edit(filepath.Join(dir, "edited/edited.go"), "package edited\n\nconst Edit = %d\n")
	l.compare("50,000 Go tests in 50 packages, after an edit that reaches none", runs,
		contender{name: "actiond check", dir: dir, argv: []string{l.program, "check", "go-test-fast"}, before: edit, expect: "50 reused"},
		contender{name: "go test -json, in place", dir: dir, argv: []string{"go", "test", "-json", "-short", "./..."}, before: edit, expect: "cached"})
	fmt.Printf("  the daemon's peak memory is %.0f MB\n", l.daemonMegabytes("VmHWM"))
}
