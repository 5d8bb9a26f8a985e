package node

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/shell"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

// nodePackage is a package.json. Its loose types admit what npm admits.
type nodePackage struct {
	Name           any
	PackageManager any
	Scripts        map[string]any
	Workspaces     json.RawMessage
	ESLintConfig   any
	Prettier       any

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies any

	dir     string
	catalog *detect.Catalog
	project *detect.Project // of a workspace's member, once it has a check
}

func readPackage(d *detect.Detector, dir string) (*nodePackage, error) {
	name, pkg := path.Join(dir, "package.json"), &nodePackage{dir: dir, catalog: d.Catalog}
	return pkg, usertext.UnmarshalJSON(name, []byte(d.Read(name)), pkg)
}

// readMembers returns the packages of the workspace that root is the top of.
func readMembers(d *detect.Detector, root *nodePackage) (members []*nodePackage) {
	var listed struct{ Packages []string }
	if text := d.Read(root.dir, "pnpm-workspace.yaml"); text != "" {
		_ = yaml.Unmarshal([]byte(text), &listed) // the install says what is wrong with it
	} else if json.Unmarshal(root.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(root.Workspaces, &listed)
	}
	for _, dir := range detect.Below(d.Folders["package.json"], root.dir) {
		isMember := false
		for _, glob := range listed.Packages {
			glob, negated := strings.CutPrefix(glob, "!")
			if matches, _ := doublestar.Match(path.Clean(glob), detect.Relative(dir, root.dir)); matches {
				isMember = !negated
			}
		}
		if isMember && !strings.Contains(dir, "node_modules/") {
			member, _ := readPackage(d, dir) // a broken one fails the install
			members = append(members, member)
		}
	}
	return members
}

// dependencies maps the names of all kinds of dependency to their versions.
func (n *nodePackage) dependencies() map[string]string {
	all := map[string]string{}
	for _, kind := range []any{n.PeerDependencies, n.OptionalDependencies, n.DevDependencies, n.Dependencies} {
		listed, _ := kind.(map[string]any)
		for name, version := range listed {
			all[name], _ = version.(string)
		}
	}
	return all
}

func (n *nodePackage) dependsOn(names ...string) bool {
	all := n.dependencies()
	return slices.ContainsFunc(names, func(name string) bool { _, ok := all[name]; return ok })
}

func inDependencyOrder(packages []*nodePackage) (ordered []*nodePackage) {
	seen := map[*nodePackage]bool{}
	var visit func(*nodePackage)
	visit = func(pkg *nodePackage) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		needed := pkg.dependencies()
		for _, other := range packages {
			name, _ := other.Name.(string)
			if _, needs := needed[name]; needs {
				visit(other)
			}
		}
		ordered = append(ordered, pkg)
	}
	for _, pkg := range packages {
		visit(pkg)
	}
	return ordered
}

func (n *nodePackage) text(script string) string {
	text, _ := n.Scripts[script].(string)
	return text
}

// script returns the first of the names whose script does any work. The one from `npm init` only prints.
func (n *nodePackage) script(names ...string) string {
	for _, name := range names {
		if !shell.OnlyPrints(shell.EditCalls(n.text(name), n.withoutServices)) {
			return name
		}
	}
	return ""
}

// scriptOf returns the script that exactly these words run, or "".
func scriptOf(words []string) string {
	const starts = "npm run,npm run-script,npm run -s,npm run --silent,pnpm,pnpm run,yarn,yarn run,bun run"
	last := len(words) - 1
	if last < 1 || words[last] == "run" ||
		!slices.Contains(strings.Split(starts, ","), strings.Join(words[:last], " ")) {
		return ""
	}
	return words[last]
}

// reached returns the text of a script and of those that it calls.
func (n *nodePackage) reached(script string) string {
	names, text := []string{script}, ""
	for i := 0; i < len(names); i++ {
		text += n.text(names[i]) + "\n"
		for _, call := range shell.Reachable(n.text(names[i])) {
			for at := range call.Words {
				rest := call.Words[at:]
				called := cmp.Or(scriptOf(rest[:min(2, len(rest))]), scriptOf(rest[:min(3, len(rest))]))
				if called != "" && !slices.Contains(names, called) {
					names = append(names, called)
				}
			}
		}
	}
	return text
}

// onlyBuilds reports whether a script does just what the build script does.
func (n *nodePackage) onlyBuilds(script string) bool {
	if n.text("pre"+script)+n.text("post"+script) != "" {
		return false
	}
	calls := shell.Calls(n.text(script))
	return n.text(script) == n.text("build") && n.text("prebuild") == "" ||
		len(calls) == 1 && scriptOf(calls[0].Written) == "build"
}

// reaches reports whether the script leads to a command whose words fit the pattern.
func (n *nodePackage) reaches(script, pattern string) bool {
	return slices.ContainsFunc(shell.Reachable(n.reached(script)), func(call shell.Call) bool {
		return match.Groups(pattern, strings.Join(call.Words, " ")) != nil
	})
}

func (n *nodePackage) fansOut(script string) bool {
	return n.reaches(script, `--workspaces\b| -ws\b|\bworkspaces (?:run|foreach)|\bpnpm\b.* (?:-r|--recursive)\b|`+
		`--filter[ =](?:\./\w+/)?\*|\b(?:turbo|nx|lerna|wsrun) `)
}

func (n *nodePackage) startsRunner(script string) bool {
	return n.reaches(script, `\b(?:jest|vitest|mocha|ava)\b|\bnode\b.*--test\b|\bbun test\b`)
}

// command runs a script. CI=true stops most tools from watching; a script that insists,
// that rewrites files or that calls a service is spelled out so that it only checks.
func (n *nodePackage) command(manager, script string) string {
	const maxDepth = 5
	edit := func(words []string) []string { return onlyChecking(n.withoutServices(words)) }
	return cmp.Or(n.spellOut(manager, script, maxDepth, edit), manager+" run "+script)
}

// spellOut returns "" for a script that can run as it is.
func (n *nodePackage) spellOut(manager, script string, depth int, edit func(words []string) []string) string {
	if depth == 0 || n.text(script) == "" {
		return ""
	}
	text := shell.EditCalls(n.text(script), func(words []string) []string {
		if inner := n.spellOut(manager, scriptOf(words), depth-1, edit); inner != "" {
			return []string{"( " + inner + " )"}
		}
		return edit(words)
	})
	// A hook may well rewrite files, such as those that it has just generated.
	before := n.spellOut(manager, "pre"+script, depth-1, n.withoutServices)
	after := n.spellOut(manager, "post"+script, depth-1, n.withoutServices)
	if text == n.text(script) && before+after == "" {
		return ""
	}
	hook := func(name, spelled string) string {
		if spelled == "" {
			return manager + " run " + name
		}
		return "( " + spelled + " )"
	}
	text = shell.AsWritten(text)
	if n.text("pre"+script) != "" {
		text = hook("pre"+script, before) + " && ( " + text + " )"
	}
	if n.text("post"+script) != "" && after != "true" {
		text = "( " + text + " ) && " + hook("post"+script, after)
	}
	return text
}
