package check

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// Limits of a configuration file.
const (
	MaxFileSize = 256 << 10
	MaxChecks   = 500
)

// userSetup names the file's own set-up.
const userSetup = "setup"

// FileNames lists the spellings of the configuration file.
func FileNames() []string { return []string{".actiond.yml", ".actiond.yaml"} }

func isValidName(name string) bool {
	const maxLength = 100
	starts := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }
	foreign := func(r rune) bool { return !starts(r) && !unicode.IsMark(r) && !strings.ContainsRune(".:/@+ -", r) }
	return strings.IndexFunc(name, starts) == 0 && !strings.ContainsFunc(name, foreign) && utf8.RuneCountInString(name) <= maxLength
}

// Load applies a configuration file to the checks that detect finds. Every
// mistake is a usage error that names its line.
func Load(name string, content []byte, detect func() (Suite, error)) (Suite, error) {
	if len(content) > MaxFileSize {
		return Suite{}, TooLarge(name)
	}
	content, err := usertext.Decode(content)
	if err != nil {
		return Suite{}, syntaxError(name, nil, err)
	}
	root, err := parseYAML(name, content)
	if err != nil {
		return Suite{}, err
	}
	d := &decoder{file: name, source: string(content), lines: strings.Split(string(content), "\n")}
	var (
		detecting     = true
		keep, include []string
		setup, checks *yaml.Node
	)
	d.fields(root, map[string]func(*yaml.Node){
		"detect":  func(n *yaml.Node) { detecting = d.boolean(n) },
		"keep":    func(n *yaml.Node) { keep = d.list(n, d.keptPath) },
		"include": func(n *yaml.Node) { include = d.list(n, d.includedPath) },
		"setup":   func(n *yaml.Node) { setup = n },
		"checks":  func(n *yaml.Node) { checks = n },
	})
	suite := Suite{DetectionOff: !detecting}
	if detecting && d.err == nil {
		if suite, err = detect(); err != nil {
			return Suite{}, err
		}
	}
	suite.Keep, suite.Include = append(suite.Keep, keep...), include
	d.checks(checks, &suite)
	d.setup(setup, &suite)
	return suite, d.err
}

// TooLarge is the error for a file past MaxFileSize.
func TooLarge(name string) error {
	return fault.New(fault.Usage, "%s is larger than the limit of %d kB; move long commands into scripts", name, MaxFileSize>>10)
}

func parseYAML(name string, content []byte) (*yaml.Node, error) {
	var root *yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(name, content, err)
		case isEmpty(document.Content[0]):
		case root != nil:
			return nil, fault.New(fault.Usage, "%s:%d: a second YAML document starts here; remove the --- and merge the two", name, document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(name string, content []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		message = rest
	} else {
		message = "1: " + message // the library leaves out line 1
	}
	advice := "indent with spaces, and quote values that start with * or contain \": \""
	switch lookalike := usertext.Lookalike(string(content)); {
	case strings.Contains(message, "UTF-") || strings.Contains(message, "control characters"):
		advice = "save the file as UTF-8"
	case lookalike != "":
		advice = lookalike
	case strings.Contains(message, "did not find expected key"):
		advice = "line up the keys from here on, and if a value starts with a quote, quote all of it"
	}
	return fault.New(fault.Usage, "%s:%s; %s", name, message, advice)
}

func (d *decoder) setup(node *yaml.Node, suite *Suite) {
	if isEmpty(node) {
		return
	}
	setup := Setup{Name: userSetup, Command: Command{Timeout: DefaultTimeout}}
	d.commandOrFields(node, d.commandFields(&setup.Command))
	if setup.Run == "" {
		d.fail(node, "setup has no command; add `run: COMMAND`")
	}
	suite.Setups = append(suite.Setups, setup)
	for i := range suite.Checks {
		suite.Checks[i].Setups = append(slices.Clone(suite.Checks[i].Setups), userSetup)
	}
}

func (d *decoder) checks(node *yaml.Node, suite *Suite) {
	detected := suite.Names()
	needs := map[string]*yaml.Node{}
	d.entries(node, func(key, value *yaml.Node) {
		name := key.Value
		if !isValidName(name) {
			d.fail(key, "%q cannot name a check; use up to 100 letters, digits and _.:/-", name)
		}
		if _, isSetting := d.checkFields(&Check{})[name]; isSetting && name != "run" && len(needs) > 0 && value.Kind != yaml.MappingNode {
			d.fail(key, "%q is a setting; indent it below its check, or write `%[1]s: {run: COMMAND}` for a check of that name", name)
		}
		if len(suite.Checks) >= MaxChecks {
			d.fail(key, "more than %d checks; join some of them", MaxChecks)
			return
		}
		if suite.Find(name) == nil && d.switchOffSetup(key, value, suite) {
			return
		}
		if suite.Find(name) == nil {
			suite.Checks = append(suite.Checks, New(name, Custom, ""))
		}
		c := suite.Find(name)
		if own := New(name, Custom, ""); c.Plugin != nil || !c.HasCommand() || c.Unrun {
			own.Dir = c.Dir
			if d.check(value, &own); own.Run != "" {
				*c = own // it shares only the name and the folder
			}
		}
		needs[name] = d.check(value, c)
		for i := range suite.Checks {
			if other := &suite.Checks[i]; c.Disabled && other.isSubprojectOf(name) {
				other.Disabled = true
			}
		}
		if c.lacksCommand() && !c.Disabled && name != echo {
			hint := ""
			if meant := usertext.Nearest(name, detected); meant != "" {
				hint = fmt.Sprintf(", or did you mean the detected check %q?", meant)
			}
			d.fail(key, "check %q has no command; add `run: COMMAND`, indented below it%s", name, hint)
		}
	})
	dropEcho(suite)
	dropRepeats(suite, needs)
	for i := range suite.Checks {
		// Switching off a detected build does not take along the checks that only we made wait for it.
		if c := &suite.Checks[i]; needs[c.Name] == nil {
			c.Needs = slices.DeleteFunc(slices.Clone(c.Needs), func(need string) bool { return suite.Find(need).Disabled })
		}
	}
	d.verifyNeeds(suite, needs)
}

// switchOffSetup reports whether an entry is about a detected set-up, and not a check of the same name.
func (d *decoder) switchOffSetup(key, value *yaml.Node, suite *Suite) bool {
	isNamed := func(name string) bool { return name == key.Value || strings.HasPrefix(name, key.Value+":") }
	if !slices.ContainsFunc(suite.Setups, func(setup Setup) bool { return isNamed(setup.Name) }) {
		return false
	}
	var entry Check
	if d.check(value, &entry); entry.Run != "" {
		return false
	}
	if !entry.Disabled {
		d.fail(key, "%q is a detected set-up, which takes only `enabled: false`; write your own under `setup`",
			key.Value)
	}
	suite.Setups = slices.DeleteFunc(suite.Setups, func(setup Setup) bool { return isNamed(setup.Name) })
	for i := range suite.Checks {
		suite.Checks[i].Setups = slices.DeleteFunc(slices.Clone(suite.Checks[i].Setups), isNamed)
	}
	return true
}

// dropRepeats switches off a check from the project's CI if the file has the same command under another name.
func dropRepeats(suite *Suite, entries map[string]*yaml.Node) {
	for i, c := range suite.Checks {
		_, isAdjusted := entries[c.Name]
		isRepeated := func(own Check) bool {
			return own.Kind == Custom && own.Plugin == nil && own.Dir == c.Dir && strings.TrimSpace(own.Run) == c.ByHand()
		}
		isNeeded := func(other Check) bool { return slices.Contains(other.Needs, c.Name) }
		if c.Source != "" && !isAdjusted && slices.ContainsFunc(suite.Checks, isRepeated) &&
			!slices.ContainsFunc(suite.Checks, isNeeded) {
			suite.Checks[i].Disabled = true
		}
	}
}

// echo is ActionD's name for a job that runs nothing and always passes. A file may switch or need it, to no effect.
const echo = "echo"

func dropEcho(suite *Suite) {
	suite.Checks = slices.DeleteFunc(suite.Checks, func(c Check) bool { return c.Name == echo && c.lacksCommand() })
	if suite.Find(echo) != nil {
		return
	}
	for i, c := range suite.Checks {
		suite.Checks[i].Needs = slices.DeleteFunc(slices.Clone(c.Needs), func(need string) bool { return need == echo })
	}
}

func (c Check) lacksCommand() bool { return c.Run == "" && c.Plugin == nil && c.HasCommand() }

// check reads one check's settings over c, and returns its needs for later errors.
func (d *decoder) check(node *yaml.Node, c *Check) (needs *yaml.Node) {
	fields := d.checkFields(c)
	readNeeds := fields["needs"]
	fields["needs"] = func(n *yaml.Node) { needs = n; readNeeds(n) }
	d.commandOrFields(node, fields)
	return needs
}

func (d *decoder) checkFields(c *Check) map[string]func(*yaml.Node) {
	fields := d.commandFields(&c.Command)
	fields["run"] = func(n *yaml.Node) {
		// What we knew about a detected command does not hold for its replacement.
		c.Run, c.Manual, c.Reader, c.Skip, c.Tools = d.command(n), "", "", "", nil
		c.Refusal, c.Optional, c.Source = "", false, fmt.Sprintf("%s:%d", d.file, n.Line)
	}
	fields["enabled"] = func(n *yaml.Node) { c.Disabled = !d.boolean(n) }
	fields["needs"] = func(n *yaml.Node) { c.Needs = d.list(n, d.text) }
	fields["profiles"] = func(n *yaml.Node) { c.Profiles = d.choices(n, "profile", Profiles()) }
	fields["on"] = func(n *yaml.Node) { c.On = d.choices(n, "event", []string{OnPush, OnTag}) }
	fields["refs"] = func(n *yaml.Node) { c.Refs = d.list(n, d.ref) }
	fields["runs_on"] = func(n *yaml.Node) { c.RunsOn = d.list(n, d.text) }
	fields["cache"] = func(n *yaml.Node) { c.Cache = d.boolean(n) }
	fields["approval"] = func(n *yaml.Node) { c.Approval = d.boolean(n) }
	fields["artifacts"] = func(n *yaml.Node) { c.Artifacts = d.list(n, d.pathGlob) }
	return fields
}

func (d *decoder) commandFields(c *Command) map[string]func(*yaml.Node) {
	return map[string]func(*yaml.Node){
		"run":      func(n *yaml.Node) { c.Run = d.command(n) },
		"dir":      func(n *yaml.Node) { c.Dir = d.path(n) },
		"inputs":   func(n *yaml.Node) { c.Inputs = d.list(n, d.input) },
		"env":      func(n *yaml.Node) { c.Env = d.variables(n, c.Env) },
		"pass_env": func(n *yaml.Node) { c.PassEnv = d.list(n, d.variableGlob) },
		"timeout":  func(n *yaml.Node) { c.Timeout = d.duration(n) },
	}
}

// commandOrFields accepts a bare command as short for {run: COMMAND}. A bare
// boolean is refused: `lint: false` means "off" to some and a command to sh.
func (d *decoder) commandOrFields(node *yaml.Node, fields map[string]func(*yaml.Node)) {
	switch node = resolve(node); {
	case node.Tag == "!!bool":
		d.fail(node, "%q is ambiguous here; write {enabled: %[2]s} or {run: \"%[2]s\"}", node.Value, node.Value)
	case node.Kind == yaml.ScalarNode && !isEmpty(node):
		if key, _, found := strings.Cut(node.Value, ":"); found && node.Style == 0 && fields[key] != nil {
			d.fail(node, "put a space after \"%s:\"", key)
		}
		fields["run"](node)
	default:
		d.fields(node, fields)
	}
}

func (d *decoder) verifyNeeds(suite *Suite, nodes map[string]*yaml.Node) {
	verified := map[string]bool{}
	var visit func(c *Check, trail []string)
	visit = func(c *Check, trail []string) {
		if verified[c.Name] || c.Disabled {
			return
		}
		trail = append(trail, c.Name)
		for _, name := range c.Needs {
			switch need, start := suite.Find(name), slices.Index(trail, name); {
			case d.err != nil:
				return
			case need == nil:
				d.fail(nodes[c.Name], "%q needs unknown check %q; %s", c.Name, name, usertext.Suggest(name, suite.Names()))
			case need.Disabled:
				d.fail(nodes[c.Name], "%q needs %q, which is disabled; enable it or remove the need", c.Name, name)
			case start >= 0:
				d.fail(nodes[c.Name], "needs form a cycle: %s -> %s; remove one of them", strings.Join(trail[start:], " -> "), name)
			default:
				visit(need, trail)
			}
		}
		verified[c.Name] = true
	}
	for i := range suite.Checks {
		visit(&suite.Checks[i], nil)
	}
}

// Schema is the JSON Schema of .actiond.yml, for editors. A test holds it against Load.
//
//go:embed actiond.schema.json
var Schema []byte
