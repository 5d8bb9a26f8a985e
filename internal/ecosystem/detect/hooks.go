package detect

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/core/verdict"
)

// hookJobs returns what the project runs before a commit or push.
func (d *Detector) hookJobs(suite *check.Suite) (jobs []ci.Job) {
	for _, rules := range d.rules {
		if rules.Hooks == nil {
			continue
		}
		found, err := rules.Hooks(d)
		if jobs = append(jobs, found...); err != nil {
			suite.NotCovered = append(suite.NotCovered, Unreadable(err))
		}
	}
	return jobs
}

// Unreadable is the gap for a file whose error starts with FILE:LINE.
func Unreadable(err error) verdict.Gap {
	source, problem, _ := strings.Cut(err.Error(), ": ")
	file, _, _ := strings.Cut(source, ":")
	return verdict.Gap{Step: file, Source: source, Why: "it cannot be read: " + problem}
}

// ReadYAML decodes a file of the tree. An error starts with FILE:LINE.
func (d *Detector) ReadYAML(name string, value any) error {
	err := yaml.Unmarshal([]byte(d.Read(name)), value)
	if err == nil {
		return nil
	}
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	message, _, _ = strings.Cut(message, "\n")
	if rest, hasLine := strings.CutPrefix(message, "line "); hasLine {
		return fmt.Errorf("%s:%s", name, rest)
	}
	return fmt.Errorf("%s:1: %s", name, message)
}
