package agentsetup

import (
	"bytes"
	"path/filepath"
)

// Instructions is what a project may tell its coding agents.
const Instructions = `## Checking your work

- Run ` + "`actiond check`" + ` after your edits. It runs what CI runs, on your uncommitted files, and only the tests that they affect.
- Exit code 0 is a pass, and 1 a failure, shown with its place and a rerun command. 3 means that nothing was proved: say so.
- If something was failing before you began, ` + "`actiond check --base HEAD`" + ` fails only for what you broke.
- Fix the code. Do not remove, skip or weaken a test to get a pass.
`

// Instruct adds Instructions to the AGENTS.md of a project, unless that speaks of actiond's check already.
func Instruct(root string) (done Registration, err error) {
	done.Path = filepath.Join(root, "AGENTS.md")
	done.Changed, err = rewrite(done.Path, 0o644, func(content []byte) ([]byte, error) {
		if bytes.Contains(content, []byte("actiond check")) {
			return content, nil
		}
		if len(content) > 0 {
			content = append(bytes.TrimSuffix(content, []byte("\n")), "\n\n"...)
		}
		return append(content, Instructions...), nil
	})
	return done, err
}
