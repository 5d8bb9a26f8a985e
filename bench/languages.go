package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// otherLanguages times the built-in test checks on projects with nothing to install.
func otherLanguages(l *lab) {
	runs := max(3, l.runs/3)
	node := l.repo("node", map[string]string{
		"package.json": `{"name": "sums", "version": "1.0.0", "scripts": {"test": "node --test"}}`,
		"sums.test.js": "const test = require('node:test'), assert = require('node:assert')\ntest('adds', () => assert.equal(require('./sums').add(2, 3), 5))\n",
	})
	if isInstalled("npm") {
		edit := l.edit(filepath.Join(node, "sums.js"), "exports.add = (a, b) => a + b // %d\n")
		l.compare("node:test after a one-file edit", runs, l.checkAfter(node, edit, "1 test"),
			contender{name: "npm test, in place", dir: node, before: edit, argv: []string{"npm", "test"}, expect: "pass 1"})
	}
	python := l.repo("python", map[string]string{
		".gitignore":   "__pycache__\n.pytest_cache\n",
		"test_sums.py": "from sums import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
	})
	if exec.Command("python3", "-m", "pytest", "--version").Run() == nil {
		edit := l.edit(filepath.Join(python, "sums.py"), "def add(a, b):\n    return a + b  # %d\n")
		l.compare("pytest after a one-file edit", runs, l.checkAfter(python, edit, "1 test"),
			contender{name: "pytest, in place", dir: python, before: edit, argv: []string{"python3", "-m", "pytest"}, expect: "1 passed"})
	}

	files := noOpProject(20_000, 1)
	detecting := l.repo("detecting", files)
	l.run(l.root, "git", "clone", "-q", detecting, "plain")
	plain := filepath.Join(l.root, "plain")
	l.write(filepath.Join(plain, ".actiond.yml"), fmt.Sprint("detect: false\n", strings.TrimSpace(files[".actiond.yml"]), "\n"))
	l.run(plain, "git", "commit", "-qam", "no detection")
	cached := []string{l.program, "check", "--rev", "HEAD"}
	l.compare("cached verdict on a commit of 20,000 files", l.runs,
		contender{name: "actiond check", dir: detecting, argv: cached, expect: "cached"},
		contender{name: "with detect: false", dir: plain, argv: cached, expect: "cached"})
}
