package golang

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"actiond/internal/core/unit"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/observe"
)

// tellerSource has each function of a package tell the observer of its first call.
const tellerSource = `package %s

import _actiondSystem "syscall"

var _actiondNames = [...]string{%s}

var _actiondSeen [len(_actiondNames)]bool

//go:norace
func _actiondRuns(function int) {
	if !_actiondSeen[function] {
		_actiondSeen[function] = true
		_ = _actiondSystem.Access(_actiondNames[function], 0)
	}
}
`

// learnTests runs the packages that have passed once more, to find out which functions they execute.
func learnTests(s helper.Session, args []string) error {
	t := &testRun{Session: s, program: args[0]}
	if !t.prepare(args[1:]) {
		return helper.ErrFailed
	}
	reply, err := t.choose(args)
	if err != nil || len(reply.Run) == 0 {
		return err
	}
	var linked []string
	for _, u := range t.ask.Units {
		if slices.Contains(reply.Run, u.Name) {
			linked = append(append(linked, u.Name), u.Components[u.Own:]...)
		}
	}
	slices.Sort(linked)
	overlay, err := writeOverlay(t.units.Dir, t.survey.detail(t.ask.Components, slices.Compact(linked)))
	if err != nil {
		return err
	}
	if reply, err = t.units.Call(unit.Request{Ask: t.ask}); err != nil { // now with the functions
		return err
	}
	return helper.Failure(t.run(reply.Run, func(string) {}, "-overlay="+overlay, "-vet=off"))
}

// writeOverlay returns a file for `go test -overlay`, with which the packages tell which functions run.
// It also moves every line, so that a test which depends on line numbers fails, and learns nothing.
func writeOverlay(dir string, packages []*syntax) (string, error) {
	replacements := map[string]string{}
	var err error
	replace := func(path string, content []byte) {
		replacements[path] = filepath.Join(dir, strconv.Itoa(len(replacements))+".go")
		err = errors.Join(err, os.WriteFile(replacements[path], content, 0o600))
	}
	for _, parsed := range packages {
		var names bytes.Buffer
		count := 0
		for _, file := range parsed.files {
			copied := file.offset(file.tree.Name.End())
			source := append(bytes.Clone(file.source[:copied]), "\n\n\n"...)
			for _, d := range file.declarations {
				if function, isFollowed := d.followed(); isFollowed {
					start := file.offset(function.Body.Lbrace) + 1
					source = fmt.Appendf(append(source, file.source[copied:start]...), "\n_actiondRuns(%d);", count)
					fmt.Fprintf(&names, "%q, ", observe.UseMark+parsed.nameOf(function))
					copied, count = start, count+1
				}
			}
			replace(file.path, append(source, file.source[copied:]...))
		}
		if count > 0 {
			first := parsed.files[0]
			teller := fmt.Appendf(nil, tellerSource, first.tree.Name.Name, &names)
			replace(filepath.Join(filepath.Dir(first.path), "actiond_runs.go"), teller)
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replacements}) // it is plain data
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, os.WriteFile(path, overlay, 0o600))
}
