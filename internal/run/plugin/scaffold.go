package plugin

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/sys/config"
)

// The script reports "skipped", so that it proves nothing before it checks something.
const starterScript = `#!/bin/sh
# Called as: run.sh --repo TREE --out ARTIFACT_DIR, with the event as JSON on stdin.
set -eu
cd "$2"

# Check the tree here. Files written to "$ARTIFACT_DIR" are kept with the job.
# Then report success, failed or skipped; a non-zero exit code fails too.
echo '{"status": "skipped", "summary": "its run.sh checks nothing yet"}'
`

// Scaffold writes a new plugin below folder, and returns its own folder.
func Scaffold(folder, name, repoFilter string) (string, error) {
	if err := VerifyName(name); err != nil {
		return "", err
	}
	if IsOurs(name) || isBundled(name) {
		return "", fault.New(fault.Usage, "the name %q is taken by a built-in or by ActionD's bundle; choose another", name)
	}
	manifest, err := json.MarshalIndent(Manifest{Name: name, Version: "0.1.0", Plugin: config.Plugin{
		Command: "sh", Args: []string{"run.sh"}, Triggers: []string{Trigger(check.OnPush)}, Languages: []string{"*"}, Timeout: "5m", RepoFilter: repoFilter,
	}}, "", "  ")
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return "", err
	}
	dir := filepath.Join(folder, name)
	if err = os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return "", fault.New(fault.Conflict, "%s exists already; edit it, or choose another name", dir)
	}
	return dir, errors.Join(err,
		os.WriteFile(filepath.Join(dir, "run.sh"), []byte(starterScript), 0o755),
		os.WriteFile(filepath.Join(dir, manifestName), append(manifest, '\n'), 0o644))
}
