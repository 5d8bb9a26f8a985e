package node

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"actiond/internal/ecosystem/spec"
)

//go:embed reporter
var reporter embed.FS

// bypassCaches keeps task runners from answering with a remembered result, unless the command asks for that.
func bypassCaches(l *spec.Launch) error {
	forced := map[string]string{"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "WIREIT_CACHE": "none"}
	for name, value := range forced {
		l.Env[name] = cmp.Or(l.Command.Env[name], value)
	}
	return nil
}

// preloadReporter has the test runners that a command starts report each test.
func preloadReporter(l *spec.Launch) error {
	if l.ExpectReports == nil || !l.Guards("node") {
		return nil
	}
	names, err := fs.Glob(reporter, "reporter/*")
	var path string
	for i := 0; i < len(names) && err == nil; i++ {
		content, _ := reporter.ReadFile(names[i]) // it has just been listed
		path, err = l.Lend(names[i], content)
	}
	if path = filepath.Join(filepath.Dir(path), "reporter.cjs"); l.OfferUnits != nil {
		err = errors.Join(err, l.OfferUnits())
	}
	if err != nil {
		return err
	}
	l.Env.Append("NODE_OPTIONS", " ", `--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
	return l.ExpectReports()
}
