package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"actiond/internal/cli"
	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/run/policy"
	settings "actiond/internal/sys/config"
	"actiond/internal/testing/testkit"
)

func TestTheManualsLinksResolve(t *testing.T) {
	for _, page := range manual(t) {
		for _, link := range page.links {
			if err := followLink(t, page, link); err != nil {
				t.Errorf("%s: %v", page.path, err)
			}
		}
	}
}

func TestTheManualsExamplesAreAcceptedByTheirReaders(t *testing.T) {
	for _, page := range manual(t) {
		for _, e := range page.examples {
			if err := readExample(t, e); err != nil {
				t.Errorf("%s: %v, in\n%s", page.path, err, e.text)
			}
		}
	}
}

func TestMistakesInAManualAreFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	text := "# A `title`\n\n| [a](gone.md) | [b](#a-tittle) | `actiond chek` | `actiond check --forse NAME` |\n\n"
	blocks := []example{
		{"yaml", "checks: {a: {runs: x}}"}, {"json", `{"slots": "many"}`}, {"json", `{"retention": {"day": 1}}`}, {"json", `{"merge": {"lint": true}}`},
		{"json", `{"name": "a", "command": "b", "triggers": ["push"]}`}, {"json", `{"plugins": {"a": {"timeout": "soon"}}}`}, {"json", `{"status": "fine"}`},
		{"sh", "git push && actiond watch --comit HEAD"}, {"sh", "echo $(actiond token extra)"}, {"sh", "actiond plugins lst"}, {"console", "$ actiond list -n few"},
	}
	for _, block := range blocks {
		text += "```" + block.language + "\n" + block.text + "\n```\n\n"
	}
	must(t, os.WriteFile(path, []byte(text), 0o600))
	page := readManualPage(t, path)
	equal(t, fmt.Sprint(len(page.links), len(page.examples)), fmt.Sprint(2, 3+len(blocks)))
	must(t, followLink(t, page, "#a-title"))
	for _, link := range page.links {
		equal(t, followLink(t, page, link) != nil, true)
	}
	for _, e := range page.examples[1:] {
		if readExample(t, e) == nil {
			t.Errorf("%s was accepted", e.text)
		}
	}
}

// Each page's commands run in order, in a repository whose one check passes. The guides have a test of their own.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range slices.DeleteFunc(manual(t), manualPage.isGuide) {
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			h := newHub(newMachine(t))
			h.install("unit", "true")
			repo := h.repo("app", files{"app.txt": ""})
			for _, e := range page.examples {
				commands, err := commandsIn(e.script())
				must(t, err)
				if asksOnlyTheService(e.script(), commands) {
					testkit.Need(t, "curl")
					script := strings.ReplaceAll(e.script(), "localhost:3000", strings.TrimPrefix(repo.serve().url, "http://"))
					repo.start("bash", "-e", "-o", "pipefail", "-c", strings.ReplaceAll(script, "curl ", "curl --fail ")).wait().exits(0)
					continue
				}
				for _, words := range commands {
					if words[0] == "actiond" && needsNothingOutside(words[1:]) {
						t.Log(words)
						repo.actiond(words[1:]...).exits(0)
					}
				}
			}
		})
	}
}

func asksOnlyTheService(script string, commands [][]string) bool {
	return strings.Contains(script, "localhost:3000/api") && !slices.ContainsFunc(commands, func(words []string) bool {
		return !slices.Contains([]string{"api", "curl", "tail"}, words[0]) && !slices.Equal(words, []string{"actiond", "token"})
	})
}

// needsNothingOutside is false for what takes an id, a file, GitHub, an agent or a browser, or does not end.
func needsNothingOutside(args []string) bool {
	command, rest, err := cli.Commands().Find(args)
	if err != nil || command.ParseFlags(rest) != nil {
		return false
	}
	name, flags := strings.TrimPrefix(command.CommandPath(), "actiond "), command.Flags()
	switch name {
	case "start":
		return flags.Changed("daemon") && flags.NFlag() == 1
	case "open":
		return flags.Changed("print") && flags.NArg() == 0
	case "ledger", "profile":
		return true
	case "check", "init", "hook install", "hook uninstall", "list", "log", "report", "handoff", "cleanup", "plugins list", "plugins recommend", "plugins reload",
		"chains list", "watch list", "setup", "stop", "restart", "status", "doctor", "token", "version":
		return flags.NArg() == 0 && !slices.ContainsFunc([]string{"follow", "job", "workflow", "rev"}, flags.Changed)
	}
	return false
}

func followLink(t *testing.T, from manualPage, link string) error {
	if strings.Contains(link, "://") {
		return nil
	}
	file, anchor, _ := strings.Cut(link, "#")
	path := filepath.Join(filepath.Dir(from.path), cmp.Or(file, filepath.Base(from.path)))
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("the link %s leads to no file", link)
	}
	if anchor != "" && !slices.Contains(readManualPage(t, path).anchors, anchor) {
		return fmt.Errorf("the link %s leads to no heading", link)
	}
	return nil
}

func readExample(t *testing.T, e example) error {
	switch e.language {
	case "yaml", "yml":
		return readYAMLExample(e.text)
	case "json":
		return readJSONExample(t, e.text)
	case "inline":
		if usage, ours := strings.CutPrefix(e.text, "actiond "); ours {
			return readUsage(usage)
		}
	}
	commands, err := commandsIn(e.script())
	for _, words := range commands {
		if words[0] == "actiond" {
			err = errors.Join(err, readCommand(words[1:]))
		}
	}
	return err
}

// readYAMLExample takes anything but a workflow for an .actiond.yml, in a project that has every built-in.
func readYAMLExample(text string) error {
	var keys map[string]any
	if err := yaml.Unmarshal([]byte(text), &keys); err != nil || keys["jobs"] != nil {
		return err
	}
	_, err := check.Load(".actiond.yml", []byte(text), func() (suite check.Suite, _ error) {
		for _, definition := range ecosystem.Builtins().Definitions {
			suite.Checks = append(suite.Checks, check.Check{Name: definition.Name, Command: check.Command{Run: "true"}})
		}
		return suite, nil
	})
	return err
}

// readJSONExample tells the kind by the keys. What is nothing else must be a config.json.
func readJSONExample(t *testing.T, text string) error {
	var keys map[string]any
	if err := json.Unmarshal([]byte(text), &keys); err != nil {
		return err
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "example", "manifest.json")
	must(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	var problems []string
	switch {
	case keys["run_id"] != nil, keys["mcpServers"] != nil, keys["mcp"] != nil: // our output, and other programs' settings
	case keys["command"] != nil:
		problems = new(plugin.Finder).Find([]string{dir}).Problems
	case keys["status"] != nil:
		if report := plugin.ParseOutput([]byte(text), strings.Clone); report.Outcome == "error" {
			return errors.New(report.Reason)
		}
	case keys["merge"] != nil:
		if result := policy.Judge([]byte(text), nil); result.Decision == "" {
			return errors.New(result.Reason)
		}
	default:
		loaded, err := settings.Load(path)
		if key, found := settings.UnknownKey(path); err != nil || found {
			return cmp.Or(err, fmt.Errorf("config.json has no key %s", key))
		}
		problems = plugin.Machine{Config: loaded}.For("", "").Problems
	}
	if len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}

func readCommand(args []string) error {
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if err := command.ParseFlags(rest); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if !command.Runnable() {
		return fmt.Errorf("%q names no command", args)
	}
	return errors.Join(command.ValidateArgs(command.Flags().Args()), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
}

// readUsage checks only the names in a command that a sentence mentions, since it has placeholders or lacks arguments.
func readUsage(usage string) error {
	words := strings.FieldsFunc(usage, func(r rune) bool { return strings.ContainsRune(" []|\\", r) })
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	command, _, err := root.Find(words)
	for _, word := range words {
		if name, isFlag := strings.CutPrefix(word, "--"); err == nil && isFlag && name != "help" && command.Flag(strings.Split(name, "=")[0]) == nil {
			err = fmt.Errorf("%s has no flag %s", command.CommandPath(), word)
		}
	}
	return err
}
