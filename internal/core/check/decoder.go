package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/fault"
	"actiond/internal/core/shell"
	"actiond/internal/core/usertext"
)

// maxValues bounds how far YAML aliases may multiply a file.
const maxValues = 200_000

// decoder turns YAML nodes into values and keeps the first mistake.
type decoder struct {
	file   string
	source string
	lines  []string
	values int
	err    error
}

func (d *decoder) fail(node *yaml.Node, format string, args ...any) {
	if d.err != nil {
		return
	}
	line := 1
	if node != nil {
		line = node.Line
	}
	d.err = fault.New(fault.Usage, "%s:%d: %s", d.file, line, fmt.Sprintf(format, args...))
}

func (d *decoder) withinLimit(node *yaml.Node) bool {
	if d.values += len(node.Content) + 1; d.values > maxValues {
		d.fail(node, "aliases expand to more than %d values; repeat less", maxValues)
	}
	return d.err == nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool { return node == nil || resolve(node).Tag == "!!null" }

// entries visits a mapping, with merged (<<) entries first so that its own win.
func (d *decoder) entries(node *yaml.Node, visit func(key, value *yaml.Node)) {
	if node = resolve(node); isEmpty(node) || !d.withinLimit(node) {
		return
	}
	if node.Kind != yaml.MappingNode {
		advice := cmp.Or(usertext.Lookalike(node.Value), "check the indentation and the space after each colon")
		if node.Kind == yaml.SequenceNode {
			advice = "a list, with dashes or in [ ], does not fit"
		}
		d.fail(node, "expected `name: value` lines here; %s", advice)
		return
	}
	var own [][]*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag != "!!merge" {
			own = append(own, pair)
			continue
		}
		for _, merged := range slices.Backward(items(pair[1])) {
			d.entries(merged, visit)
		}
	}
	lines := map[string]int{}
	for _, pair := range own {
		key := resolve(pair[0])
		if first, repeated := lines[key.Value]; repeated {
			d.fail(key, "%q is already set on line %d; keep one of them", key.Value, first)
		}
		if d.err != nil {
			return
		}
		lines[key.Value] = key.Line
		visit(key, resolve(pair[1]))
	}
}

func (d *decoder) fields(node *yaml.Node, fields map[string]func(*yaml.Node)) {
	d.entries(node, func(key, value *yaml.Node) {
		if read, known := fields[key.Value]; known {
			read(value)
		} else {
			d.fail(key, "unknown key %q; %s", key.Value, cmp.Or(usertext.Lookalike(key.Value), usertext.Suggest(key.Value, slices.Sorted(maps.Keys(fields)))))
		}
	})
}

// items takes a single value as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch node = resolve(node); {
	case isEmpty(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func (d *decoder) list(node *yaml.Node, read func(*yaml.Node) string) (values []string) {
	if d.withinLimit(node) {
		for _, item := range items(node) {
			values = append(values, read(resolve(item)))
		}
	}
	return values
}

func (d *decoder) text(node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode:
		d.fail(node, "expected one piece of text, not a list or mapping; quote it if it starts with [ or { or contains \": \"")
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		d.fail(node, "YAML drops the leading %q from this value; put the value in quotes", node.Tag)
	case strings.ContainsRune(node.Value, 0):
		d.fail(node, "a value cannot hold a NUL character; remove it")
	case isEmpty(node):
		return ""
	}
	return node.Value
}

// command also catches the ways of writing one that would pass when they should fail.
func (d *decoder) command(node *yaml.Node) string {
	command := strings.TrimSpace(node.Value)
	switch {
	case d.startsWithBang(node): // which leaves no trace in the node
		d.fail(node, "YAML drops the leading \"!\" from this command; put the command in quotes")
	case node.Kind == yaml.SequenceNode && node.Style != yaml.FlowStyle:
		d.fail(node, "a command is not a list; write `run: |` and the commands below it, without dashes")
	case node.Style == 0 && !strings.Contains(d.source, command):
		d.fail(node, "YAML joins these lines into one command; write `run: |` above several commands, or `run: >` above one long one")
	case strings.HasPrefix(command, "“") || strings.HasPrefix(command, "‘"):
		d.fail(node, "%s", usertext.Lookalike(command))
	}
	command = strings.TrimSpace(d.text(node))
	_, err := shell.Strict(node.Value)
	if mistake, ok := errors.AsType[*shell.SyntaxError](err); ok {
		d.fail(&yaml.Node{Line: fileLine(node, mistake.Line)}, "the command has a syntax error: %s", mistake.Problem)
	}
	return command
}

// fileLine finds a line of a value in the file. Only after `|` does YAML keep the lines apart.
func fileLine(node *yaml.Node, line int) int {
	if node.Style&yaml.LiteralStyle != 0 {
		return node.Line + line
	}
	return node.Line
}

func (d *decoder) startsWithBang(node *yaml.Node) bool {
	if node.Line > len(d.lines) {
		return false
	}
	line := []rune(d.lines[node.Line-1])
	return node.Column <= len(line) && strings.HasPrefix(string(line[node.Column-1:]), "! ")
}

func (d *decoder) boolean(node *yaml.Node) bool {
	value := strings.ToLower(d.text(node))
	yes := slices.Contains([]string{"true", "yes", "on"}, value)
	if !yes && !slices.Contains([]string{"false", "no", "off"}, value) {
		d.fail(node, "%q is not a boolean; write true or false", node.Value)
	}
	return yes
}

func (d *decoder) duration(node *yaml.Node) time.Duration {
	duration, err := time.ParseDuration(strings.ReplaceAll(d.text(node), " ", ""))
	if err != nil || duration <= 0 {
		d.fail(node, "%q is not a duration; write a number with its unit, such as 90s, 5m or 1h30m", node.Value)
	}
	return duration
}

func (d *decoder) choices(node *yaml.Node, what string, allowed []string) []string {
	chosen := d.list(node, func(item *yaml.Node) string {
		if !slices.Contains(allowed, d.text(item)) {
			d.fail(item, "unknown %s %q; %s", what, item.Value, usertext.Suggest(item.Value, allowed))
		}
		return item.Value
	})
	if len(chosen) == 0 {
		d.fail(node, "no %s is named; choose from %s, or remove the key", what, strings.Join(allowed, ", "))
	}
	return chosen
}

func (d *decoder) path(node *yaml.Node) string { return d.insideTree(node, d.text(node)) }

func (d *decoder) insideTree(node *yaml.Node, value string) string {
	clean := path.Clean(value)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		d.fail(node, "%q lies outside the repository; write a path relative to its top folder", value)
	}
	if strings.Contains(value, `\`) {
		d.fail(node, "%q holds a backslash; separate folders with /", value)
	}
	if clean == "." {
		return ""
	}
	return clean
}

func (d *decoder) glob(node *yaml.Node, glob string) string {
	if !doublestar.ValidatePattern(glob) {
		d.fail(node, "%q is not a valid pattern; close each [ and {", node.Value)
	}
	if glob == "" {
		return "**"
	}
	return glob
}

func (d *decoder) pathGlob(node *yaml.Node) string { return d.glob(node, d.path(node)) }

func (d *decoder) input(node *yaml.Node) string {
	if rest, excluded := strings.CutPrefix(d.text(node), "!"); excluded {
		return "!" + d.glob(node, d.insideTree(node, rest))
	}
	return d.pathGlob(node)
}

func (d *decoder) keptPath(node *yaml.Node) string {
	glob := d.pathGlob(node)
	if strings.Trim(glob, "*/") == "" {
		d.fail(node, "keeping everything would let an earlier run's output pass for this one's; name the folders to keep")
	}
	return "/" + glob
}

func (d *decoder) includedPath(node *yaml.Node) string {
	glob := d.pathGlob(node)
	if first, _, _ := strings.Cut(glob, "/"); strings.Trim(glob, "*/") == "" || first == ".git" {
		d.fail(node, "%q is too much to bring into a workspace; name the ignored files that the checks need",
			node.Value)
	}
	return glob
}

// ref completes a bare branch or tag pattern such as "main" or "v*".
func (d *decoder) ref(node *yaml.Node) string {
	glob := d.glob(node, d.text(node))
	if strings.Contains(glob, " ") || strings.Contains(glob, ",") && !strings.Contains(glob, "{") {
		d.fail(node, "%q is not one branch or tag; list several in brackets, such as [main, \"v*\"]", node.Value)
	}
	if strings.HasPrefix(glob, "refs/") {
		return glob
	}
	return "refs/{heads,tags}/" + glob
}

func (d *decoder) variableGlob(node *yaml.Node) string {
	if _, err := path.Match(d.text(node), ""); err != nil || node.Value == "" || strings.ContainsAny(node.Value, "=$, ") {
		d.fail(node, "%q is not a variable name; list names or patterns, such as [DATABASE_URL, \"AWS_*\"]", node.Value)
	}
	return node.Value
}

func (d *decoder) variables(node *yaml.Node, base map[string]string) map[string]string {
	variables := map[string]string{}
	maps.Copy(variables, base)
	d.entries(node, func(key, value *yaml.Node) {
		if name := d.text(key); name == "" || strings.Contains(name, "=") {
			d.fail(key, "%q is not a variable name; write NAME: value", name)
		}
		variables[key.Value] = d.text(value)
	})
	return variables
}
