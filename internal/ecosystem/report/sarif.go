package report

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"

	"actiond/internal/core/testrun"
)

// maxErrors bounds what is read of an analyser's findings.
const maxErrors = 100

type sarifTool struct {
	Driver struct {
		Rules []struct {
			ID                   string
			DefaultConfiguration struct{ Level string }
		}
	}
}

type sarifResult struct {
	RuleID, Level, Kind string
	Message             struct{ Text string }
	Suppressions        []struct{}
	Locations           []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
}

// readSARIF visits the results of level "error". Warnings do not fail a job.
// It decodes a result at a time, and leaves other JSON at its first key.
func readSARIF(in io.Reader, visit func(testrun.Case)) error {
	decoder, visited := json.NewDecoder(in), 0
	return eachKey(decoder, func(key string) error {
		switch key {
		case "runs":
			return eachItem(decoder, func() error {
				found, err := readRun(decoder)
				for _, failure := range found[:min(len(found), maxErrors-visited)] {
					visit(failure)
					visited++
				}
				return err
			})
		case "$schema", "version", "properties", "inlineExternalProperties":
			return decoder.Decode(&ignored{})
		}
		return ErrFormat
	})
}

func readRun(decoder *json.Decoder) (failures []testrun.Case, _ error) {
	var tool sarifTool
	var results []sarifResult // that may be errors: the tool's default levels can come after them
	kept := map[[2]string]int{}
	err := eachKey(decoder, func(key string) error {
		switch key {
		case "tool":
			return decoder.Decode(&tool)
		case "results":
			return eachItem(decoder, func() error {
				var r sarifResult
				err := decoder.Decode(&r)
				counts := cmp.Or(r.Level, "error") == "error" && cmp.Or(r.Kind, "fail") == "fail" && len(r.Suppressions) == 0
				if sort := [2]string{r.RuleID, r.Level}; err == nil && counts && kept[sort] < maxErrors {
					kept[sort]++
					results = append(results, r)
				}
				return err
			})
		}
		return decoder.Decode(&ignored{})
	})
	levels := map[string]string{}
	for _, rule := range tool.Driver.Rules {
		levels[rule.ID] = rule.DefaultConfiguration.Level
	}
	for _, r := range results {
		if cmp.Or(r.Level, levels[r.RuleID]) == "error" {
			failures = append(failures, r.failure())
		}
	}
	return failures, err
}

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// eachItem calls read for each item of the next array or object, which read must consume.
func eachItem(decoder *json.Decoder, read func() error) error {
	token, err := decoder.Token()
	if _, opens := token.(json.Delim); !opens {
		return err // null, as for a tool that did not run
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// eachKey calls read for each key of the next object, and read must consume the value.
func eachKey(decoder *json.Decoder, read func(key string) error) error {
	return eachItem(decoder, func() error {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return read(key)
	})
}

func (r sarifResult) failure() testrun.Case {
	f := testrun.Case{Outcome: testrun.Failed, Message: r.Message.Text}
	if r.RuleID != "" {
		f.Message += " (" + r.RuleID + ")"
	}
	if len(r.Locations) > 0 {
		at := r.Locations[0].PhysicalLocation
		f.File, f.Line = at.ArtifactLocation.URI, at.Region.StartLine
		if path, err := url.PathUnescape(f.File); err == nil {
			f.File = path
		}
	}
	return f
}
