package reading

import (
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"actiond/internal/ecosystem/report"
)

// EachElement visits the starts and ends of the elements in XML files, as far as each can be read.
func EachElement(paths []string, visit func(token xml.Token, depth int)) {
	for _, path := range paths {
		if filepath.Ext(path) != ".xml" {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		decoder, depth := report.NewXMLDecoder(io.LimitReader(file, report.MaxSize)), 0
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token.(type) {
			case xml.StartElement:
				depth++
				visit(token, depth)
			case xml.EndElement:
				visit(token, depth)
				depth--
			}
		}
		file.Close()
	}
}

// AnySource searches files. It is only asked when no test ran, which keeps that cost out of detection.
func AnySource(dir, suffix, expression string, skip func(folder string) bool) (found bool) {
	pattern := regexp.MustCompile(expression)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != dir && skip(path):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(path, suffix):
			content, _ := os.ReadFile(path)
			if found = pattern.Match(content); found {
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}
