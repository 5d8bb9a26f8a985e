package golang

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"actiond/internal/core/unit"
)

// splitter finds each package's output and result in what `go test` prints.
type splitter struct {
	isJSON  bool
	pending map[string][]byte // by package, for those that have not ended; in text, all under ""
	passed  map[string]bool
	ended   func(unit.Done)
}

func newSplitter(isJSON bool, packages []string, ended func(unit.Done)) *splitter {
	s := &splitter{isJSON: isJSON, pending: map[string][]byte{"": nil}, passed: map[string]bool{}, ended: ended}
	for _, name := range packages {
		s.pending[name] = nil
	}
	return s
}

func (s *splitter) read(line []byte) {
	if s.isJSON {
		s.readEvent(line)
		return
	}
	s.keep("", line)
	word, rest, _ := strings.Cut(string(line), "\t")
	fields := strings.Fields(rest)
	if passed := word == "ok  " || word == "?   "; len(fields) > 1 && (passed || word == "FAIL") {
		duration, _ := time.ParseDuration(fields[1]) // there is none without tests
		s.end(unit.Done{Name: fields[0], Passed: passed, Duration: duration}, "")
	}
}

func (s *splitter) readEvent(line []byte) {
	_, rest, found := bytes.Cut(line, []byte(`"Package":"`))
	name, rest, _ := bytes.Cut(rest, []byte(`"`))
	if !found {
		return
	}
	s.keep(string(name), line)
	var e event
	if !bytes.HasPrefix(rest, []byte(`,"Test":`)) && json.Unmarshal(line, &e) == nil && e.Test == "" {
		if passed := e.Action == "pass" || e.Action == "skip"; passed || e.Action == "fail" {
			duration := time.Duration(e.Elapsed * float64(time.Second))
			s.end(unit.Done{Name: e.Package, Passed: passed, Duration: duration}, e.Package)
		}
	}
}

func (s *splitter) keep(name string, line []byte) {
	if output, isPending := s.pending[name]; isPending && len(output) <= unit.MaxOutput {
		s.pending[name] = append(output, line...)
	}
}

// end reports a package whose output was kept under that name.
func (s *splitter) end(done unit.Done, kept string) {
	_, isPending := s.pending[done.Name]
	isTakenBack := s.passed[done.Name] && !done.Passed // a test has printed a line like Go's
	if !isPending && !isTakenBack || done.Name == "" {
		return
	}
	s.passed[done.Name] = done.Passed
	if done.Passed {
		done.Output = s.pending[kept]
	}
	delete(s.pending, done.Name)
	s.pending[""] = nil
	s.ended(done)
}
