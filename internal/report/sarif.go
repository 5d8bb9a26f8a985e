package report

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
)

type sarifRun struct {
	Tool struct {
		Driver struct {
			Rules []struct {
				ID                   string
				DefaultConfiguration struct{ Level string }
			}
		}
	}
	Results []sarifResult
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

// readSARIF returns the results of level "error". Warnings do not fail a job.
func readSARIF(in io.Reader) ([]Failure, error) {
	var log struct{ Runs []sarifRun }
	if err := json.NewDecoder(in).Decode(&log); err != nil {
		return nil, err
	}
	if log.Runs == nil {
		return nil, ErrFormat
	}
	var failures []Failure
	for _, run := range log.Runs {
		levels := map[string]string{}
		for _, rule := range run.Tool.Driver.Rules {
			levels[rule.ID] = rule.DefaultConfiguration.Level
		}
		for _, r := range run.Results {
			failed := cmp.Or(r.Level, levels[r.RuleID]) == "error" && cmp.Or(r.Kind, "fail") == "fail" && len(r.Suppressions) == 0
			if failed && len(failures) < MaxFailures {
				failures = append(failures, r.failure())
			}
		}
	}
	return failures, nil
}

func (r sarifResult) failure() Failure {
	f := Failure{Message: r.Message.Text}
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
