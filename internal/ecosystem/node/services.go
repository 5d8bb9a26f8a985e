package node

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/detect"
)

// callsService reports whether a command of a script audits, publishes or uploads, which a check never does.
func (n *nodePackage) callsService(written []string) bool {
	calls := shell.Calls(strings.Join(written, " "))
	if len(calls) == 0 || len(calls[0].Words) == 0 || n.text(scriptOf(written)) != "" {
		return false
	}
	switch role, language, program := n.catalog.RoleOfCall(calls[0].Words); role {
	case detect.Publishes: // general tools such as rsync have harmless uses too
		return language == "node" && !calls[0].Has("--dry-run")
	case detect.Asks:
		return true
	default:
		return program == "codecov"
	}
}

// withoutServices leaves the rest of the script to run as if such a command had succeeded.
func (n *nodePackage) withoutServices(words []string) []string {
	if n.callsService(words) {
		return []string{"true"}
	}
	return words
}

// nameAudits lists as not covered the audits that are taken out of a script and its hooks.
func (p *project) nameAudits(pkg *nodePackage, script string) {
	for _, call := range shell.Calls(pkg.reached("pre"+script) + pkg.reached(script) + pkg.reached("post"+script)) {
		if !pkg.callsService(call.Written) {
			continue
		}
		gap := verdict.Gap{
			Step: strings.Join(call.Written, " "), Source: path.Join(pkg.dir, "package.json"), Why: detect.WhyNotAsk,
		}
		if role, _, _ := p.RoleOfCall(call.Words); role == detect.Asks && !slices.Contains(p.Suite.NotCovered, gap) {
			p.Suite.NotCovered = append(p.Suite.NotCovered, gap)
		}
	}
}
