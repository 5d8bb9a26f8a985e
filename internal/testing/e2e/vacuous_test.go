package e2e

import "testing"

func TestAFormatterThatWouldRewriteFailsInstead(t *testing.T) {
	r := newToolMachine(t, "npm", "prettier").repo("app", files{
		"package.json": `{"scripts": {"lint": "prettier --write a.js"}}`, "a.js": "let   a=1\n",
	})
	equal(t, len(r.check(fail).ChangedFiles), 0)
	r.write(files{"a.js": "let a = 1;\n"})
	r.check(pass)
}

func TestDoctestsThatFindNoExampleDoNotPass(t *testing.T) {
	r := newToolMachine(t, systemPython).repo("calc", files{
		"setup.cfg": "", "sums.py": "", "README.md": "No example.\n", "Makefile": "docs:\n\tpython3 -m doctest README.md\n",
	})
	contains(t, r.check(unknown).Summary, "finds no example")
	r.write(files{"README.md": ">>> 1 + 1\n2\n"})
	contains(t, r.check(pass).Summary, "1 test")
	r.write(files{"README.md": ">>> 1 + 1\n2\n>>> 1 + 2\n4\n"})
	contains(t, r.check(fail).Summary, "2 tests, 1 failed")
}
