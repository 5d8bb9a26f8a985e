package detect

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"actiond/internal/core/check"
)

const starterHead = `# The checks of this repository. Those below were detected, and go on being detected.
# ` + "`actiond init --schema`" + ` prints the JSON Schema of this file.
#
# To switch a check off, set "enabled: false". To replace its command, take the "#" from
# its "run" line; it is then judged by its exit code alone.
detect: true

checks:
`

const starterTail = `
  # A check of your own:
  # smoke:
  #   run: ./scripts/smoke-test
  #   timeout: 2m
`

// Starter returns an .actiond.yml that shows a detected suite and changes nothing about it.
// Commands are comments, because a pinned one would not follow the project as it changes.
func (c *Catalog) Starter(suite check.Suite) string {
	var file strings.Builder
	file.WriteString(starterHead)
	for _, found := range suite.Checks {
		definition, _ := c.Lookup(found.Name)
		if found.Unrun && found.Refusal != "" {
			definition.Description = "Tests that no check runs; give their command, or set enabled: false"
		}
		if found.Source != "" { // as an entry, it would be a mistake once CI no longer has the command
			fmt.Fprintf(&file, "  # %s: # From %q\n  #   run: %s\n", yamlText(found.Name), found.Source,
				yamlText(found.ByHand()))
			continue
		}
		fmt.Fprintf(&file, "  %s: # %s\n    # run: %s\n", yamlText(found.Name), definition.Description,
			yamlText(found.Run))
		fmt.Fprintf(&file, "    profiles: [%s]\n    on: [%s]\n    timeout: %dm\n",
			strings.Join(found.Profiles, ", "), strings.Join(found.On, ", "), found.Timeout/time.Minute)
	}
	for _, gap := range suite.NotCovered {
		fmt.Fprintf(&file, "  # Not covered: %s\n", strings.Join(strings.Fields(gap.String()), " "))
	}
	return file.String() + starterTail
}

// yamlText quotes a key or a value where YAML would read it otherwise.
func yamlText(text string) string {
	if strings.ContainsAny(text, ":#\n\r\u0085\u2028\u2029") || strings.ContainsAny(text[:1], `"'{[!&*`) {
		return strconv.Quote(text)
	}
	return text
}
