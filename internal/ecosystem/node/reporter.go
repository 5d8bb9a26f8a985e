package node

import (
	_ "embed"
	"strings"

	"actiond/internal/ecosystem/spec"
)

//go:embed reporter.cjs
var reporter []byte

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
