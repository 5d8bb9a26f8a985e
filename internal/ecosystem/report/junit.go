package report

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"actiond/internal/core/testrun"
)

// nodeClass is what node:test gives as the class of every test.
const nodeClass = "test"

type testCase struct {
	Name     string    `xml:"name,attr"`
	Class    string    `xml:"classname,attr"`
	File     string    `xml:"file,attr"`
	Line     string    `xml:"line,attr"`
	Seconds  string    `xml:"time,attr"`
	Skipped  *struct{} `xml:"skipped"`
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// DecodeXML fills value from an XML file, as far as that can be read.
func DecodeXML(path string, value any) error {
	if filepath.Ext(path) != ".xml" {
		return ErrFormat
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return newXMLDecoder(io.LimitReader(file, maxSize)).Decode(value)
}

// newXMLDecoder returns a decoder that bears with what tools write.
func newXMLDecoder(in io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(in)
	decoder.Strict = false
	decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // its byte order mark was followed
			return in, nil
		}
		return charmap.Windows1252.NewDecoder().Reader(in), nil
	}
	return decoder
}

func readJUnit(in io.Reader, visit func(testrun.Case)) error {
	decoder := newXMLDecoder(in)
	for isRoot := true; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if isRoot && !strings.HasPrefix(element.Name.Local, "testsuite") {
			return ErrFormat
		}
		isRoot = false
		if element.Name.Local == "testcase" {
			var test testCase
			if err := decoder.DecodeElement(&test, &element); err != nil {
				return err
			}
			visit(test.result())
		}
	}
}

func (t testCase) result() testrun.Case {
	c := testrun.Case{Name: testrun.Name{ID: t.Name, Unit: cmp.Or(t.File, t.Class)}, Outcome: testrun.Passed, File: t.File}
	if t.Class != "" && t.Class != nodeClass && !strings.HasPrefix(t.Name, t.Class) {
		c.ID = t.Class + "." + t.Name
	}
	c.Line, _ = strconv.Atoi(t.Line)                    // most have none
	c.Duration, _ = time.ParseDuration(t.Seconds + "s") // nor need they have this
	if problems := slices.Concat(t.Failures, t.Errors); len(problems) > 0 {
		c.Outcome, c.Detail = testrun.Failed, strings.TrimSpace(problems[0].Text)
		c.Message = cmp.Or(strings.TrimSpace(problems[0].Message), c.Detail, problems[0].Type)
	} else if t.Skipped != nil {
		c.Outcome = testrun.Skipped
	}
	return c
}
