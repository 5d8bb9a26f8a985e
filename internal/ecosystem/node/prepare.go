package node

import (
	"cmp"
	_ "embed"
	"strings"

	"actiond/internal/ecosystem/spec"
)

//go:embed reporter.cjs
var reporter []byte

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
	path, err := l.Lend("reporter.cjs", reporter)
	if err != nil {
		return err
	}
	l.Env.Append("NODE_OPTIONS", " ", `--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)+`"`)
	return l.ExpectReports()
}
