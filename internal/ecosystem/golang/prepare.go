package golang

import (
	"bytes"
	"crypto/rand"
	"os"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
)

// salt starts a setting in GODEBUG that only keeps Go from reusing test results.
const salt = "actiondrun="

// settingsFile is where `go env -w` writes.
const settingsFile = "$GOENV|%config/go/env"

func storedSettings(env environ.Env) environ.Env {
	content, _ := os.ReadFile(env.Place(settingsFile)) // most users have none
	return environ.Parse(strings.Split(string(content), "\n"))
}

// offerPackages lets each `go test` of a command run only the packages that an edit can affect.
// In a tree with C files, it also has each go command that compiles notice a changed header.
func offerPackages(l *spec.Launch) error {
	if !l.Guards("go") {
		return nil
	}
	var compiling []string
	if l.Guards("native") {
		l.Env[hasCVariable], compiling = "1", strings.Fields("build generate install run test tool vet")
	}
	switch isHelper := strings.HasPrefix(l.Command.Run, detect.HelperCommand); {
	case isHelper && l.OfferUnits != nil:
		return l.OfferUnits()
	case isHelper, l.OfferUnits == nil && compiling == nil:
		return nil
	}
	return l.StandIn("go", compiling...)
}

// bypassCache keeps Go from reusing test results, since it does not see all that a test reads.
func bypassCache(l *spec.Launch) error {
	// Every test's key covers GODEBUG, and the runtime ignores a setting that it does not know.
	l.Env.Append("GODEBUG", ",", salt+rand.Text())
	if !l.Guards("go") {
		return nil
	}
	// A script may set GODEBUG itself, or clear its whole environment.
	l.Doubts = append(l.Doubts, doubtCachedResult)
	return addFlag(l, "-count=1")
}

// nameTests has a project's own `go test` print each test's result. No other command takes this spelling of -v.
func nameTests(l *spec.Launch) error {
	if !l.NamesTests || strings.HasPrefix(l.Command.Run, detect.HelperCommand) {
		return nil
	}
	return addFlag(l, "-test.v")
}

// addFlag gives a flag to each go command that takes it.
func addFlag(l *spec.Launch, flag string) (err error) {
	if l.Env["GOFLAGS"] != "" {
		l.Env.Append("GOFLAGS", " ", flag)
		return nil
	}
	// The flag goes into a copy of Go's settings, as a Makefile would pass GOFLAGS on to commands that refuse it.
	settings := storedSettings(l.Env)
	settings.Append("GOFLAGS", " ", flag)
	l.Env["GOENV"], err = l.Lend("go-"+memo.Key(settings)[:12]+".env", []byte(strings.Join(settings.List(), "\n")+"\n"))
	return err
}

func doubtCachedResult(line []byte) string {
	if !isCachedResult(line) {
		return ""
	}
	return "go test answered from its cache, which misses some edits; give it -count=1"
}

func isCachedResult(line []byte) bool {
	if rest, isText := bytes.CutPrefix(line, []byte("ok  \t")); isText {
		return bytes.Contains(rest, []byte("\t(cached)"))
	}
	return bytes.HasPrefix(line, []byte(`{"Time"`)) && bytes.Contains(line, []byte(`"Output":"ok  \t`)) &&
		bytes.Contains(line, []byte(`\t(cached)`)) && !bytes.Contains(line, []byte(`"Test":`))
}
