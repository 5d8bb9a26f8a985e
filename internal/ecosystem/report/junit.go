package report

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// nodeClass is what node:test gives as the class of every test.
const nodeClass = "test"

type testCase struct {
	Name     string    `xml:"name,attr"`
	Class    string    `xml:"classname,attr"`
	File     string    `xml:"file,attr"`
	Line     string    `xml:"line,attr"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func readJUnit(in io.Reader) ([]Failure, error) {
	decoder := xml.NewDecoder(in)
	decoder.Strict = false
	decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // its byte order mark was followed
			return in, nil
		}
		return charmap.Windows1252.NewDecoder().Reader(in), nil
	}
	var failures []Failure
	for root := true; len(failures) < MaxFailures; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return failures, err
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if root && !strings.HasPrefix(element.Name.Local, "testsuite") {
			return nil, ErrFormat
		}
		if root = false; element.Name.Local != "testcase" {
			continue
		}
		var c testCase
		if err := decoder.DecodeElement(&c, &element); err != nil {
			return failures, err
		}
		if problems := slices.Concat(c.Failures, c.Errors); len(problems) > 0 {
			failures = append(failures, c.failure(problems[0]))
		}
	}
	return failures, nil
}

func (c testCase) failure(p problem) Failure {
	f := Failure{Test: c.Name, File: c.File, Detail: strings.TrimSpace(p.Text)}
	if c.Class != "" && c.Class != nodeClass && !strings.HasPrefix(c.Name, c.Class) {
		f.Test = c.Class + "." + c.Name
	}
	f.Line, _ = strconv.Atoi(c.Line)
	f.Message = cmp.Or(strings.TrimSpace(p.Message), f.Detail, p.Type)
	return f
}
