package agentsetup

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"actiond/internal/core/shell"
	"actiond/internal/door/agenthook"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

//go:embed opencode.mjs
var openCodePlugin []byte

// pluginMark starts the plugin, and tells it from a user's file of the same name.
const pluginMark = "// Written by `actiond hook install"

// Hooks are those of one client, for all of the user's repositories. Where they act, agenthook.Consent says.
type Hooks struct {
	client, path string
	argv         []string
}

// HooksOf returns the hooks that start program on that state folder.
func HooksOf(client, program string, state home.Dir, env environ.Env) (Hooks, error) {
	folder, err := folderOf(client, env)
	file := map[string]string{
		"claude": "settings.json", "gemini": "settings.json", "codex": "hooks.json", "cursor": "hooks.json",
		"opencode": "plugins/actiond.js",
	}[client]
	return Hooks{client, filepath.Join(folder, file), []string{program, "hook", "agent", client, string(state)}}, err
}

// Install adds the hooks, or brings them up to date.
func (h Hooks) Install() (done Registration, err error) {
	done = Registration{Client: h.client, Path: h.path}
	if h.client == "codex" {
		done.Note = "Codex runs a new or changed hook only once you have trusted it: start codex, and type /hooks."
	}
	done.Changed, err = rewrite(h.path, 0o600, h.added)
	return done, err
}

// Uninstall removes them.
func (h Hooks) Uninstall() (done Registration, err error) {
	done = Registration{Client: h.client, Path: h.path}
	if h.client != "opencode" {
		done.Changed, err = rewrite(h.path, 0o600, h.removed)
		return done, err
	}
	content, _ := os.ReadFile(h.path) // there may be none
	if done.Changed = bytes.HasPrefix(content, []byte(pluginMark)); done.Changed {
		err = os.Remove(h.path)
	}
	return done, err
}

// Problem says why the client would not start the hooks as they should be, or returns nil.
func (h Hooks) Problem() error {
	_, content, err := readText(h.path)
	if err != nil {
		return err
	}
	wanted, err := h.added(bytes.Clone(content))
	if err != nil || !bytes.Equal(wanted, content) {
		return fmt.Errorf("%s lacks them, or has them for another program", h.path)
	}
	if h.client != "opencode" && isSet(content, map[string]string{"/disableAllHooks": "true", "/hooksConfig/enabled": "false"}) {
		return fmt.Errorf("%s switches all hooks off", h.path)
	}
	return nil
}

// command never exits with 2, which to a client means that the agent must go on.
func (h Hooks) command() string {
	words := make([]string, len(h.argv))
	for i, word := range h.argv {
		words[i] = shell.Quote(word)
	}
	return strings.Join(words, " ") + " || exit 1"
}

func (h Hooks) isOurs(entry hujson.Value) bool {
	return strings.Contains(text(entry.Find("/command")), " hook agent "+h.client+" ")
}

func (h Hooks) added(content []byte) ([]byte, error) {
	if h.client == "opencode" {
		return h.plugin(content)
	}
	root, err := parseDocument(content)
	if err != nil {
		return nil, err
	}
	if h.client == "cursor" && root.Find("/version") == nil {
		addMember(root.top, "version", root.encode(1, 1), "", root.indent)
	}
	events, err := root.section("hooks")
	if err != nil {
		return nil, err
	}
	for _, moment := range agenthook.Moments() {
		name := agenthook.EventName(h.client, moment)
		if root.Find("/hooks/"+name) == nil {
			addMember(events, name, hujson.Value{Value: &hujson.Array{}}, root.indent, root.indent)
		}
		list, isList := root.Find("/hooks/" + name).Value.(*hujson.Array)
		if !isList {
			return nil, fmt.Errorf("its hooks.%s must be a list", name)
		}
		if !h.update(list) {
			addElement(list, root.encode(h.entry(moment), 3), root.indent+root.indent, root.indent)
		}
	}
	return root.Pack(), nil
}

// update gives our entries in a list, or in its groups, the present command. It reports whether there are any.
func (h Hooks) update(list *hujson.Array) (found bool) {
	for _, entry := range list.Elements {
		if group := listIn(entry); group != nil {
			found = h.update(group) || found
		} else if h.isOurs(entry) {
			if command := entry.Find("/command"); text(command) != h.command() {
				command.Value = hujson.String(h.command())
			}
			found = true
		}
	}
	return found
}

func listIn(group hujson.Value) (list *hujson.Array) {
	if hooks := group.Find("/hooks"); hooks != nil {
		list, _ = hooks.Value.(*hujson.Array)
	}
	return list
}

func (h Hooks) entry(moment agenthook.Moment) any {
	type hook struct {
		Type      string `json:"type,omitempty"`
		Command   string `json:"command"`
		Timeout   int64  `json:"timeout"`
		LoopLimit int    `json:"loop_limit,omitempty"`
	}
	ours := hook{Type: "command", Command: h.command(), Timeout: int64(moment.Timeout() / time.Second)}
	switch h.client {
	case "gemini":
		ours.Timeout = moment.Timeout().Milliseconds()
	case "cursor":
		if ours.Type = ""; moment == agenthook.Stop {
			ours.LoopLimit = 10 // above our own
		}
		return ours
	}
	return map[string][]hook{"hooks": {ours}}
}

func (h Hooks) removed(content []byte) ([]byte, error) {
	root, err := parseDocument(content)
	if err != nil || root.Find("/hooks") == nil {
		return content, err
	}
	events, err := root.section("hooks")
	if err != nil {
		return nil, err
	}
	before := len(events.Members)
	for at, event := range slices.Backward(events.Members) {
		if list, isList := event.Value.Value.(*hujson.Array); isList && h.empties(list) {
			removeMember(events, at)
		}
	}
	if before > 0 && len(events.Members) == 0 && isBlank(events.AfterExtra) {
		removeMember(root.top, slices.IndexFunc(root.top.Members, func(m hujson.ObjectMember) bool { return m.Value.Value == events }))
	}
	return root.Pack(), nil
}

// empties removes our entries from a list, and reports whether it held nothing else.
func (h Hooks) empties(list *hujson.Array) bool {
	before := len(list.Elements)
	for at, entry := range slices.Backward(list.Elements) {
		if group := listIn(entry); group != nil && h.empties(group) || h.isOurs(entry) {
			removeElement(list, at)
		}
	}
	return before > 0 && len(list.Elements) == 0 && isBlank(list.AfterExtra)
}

func isBlank(extra hujson.Extra) bool { return len(bytes.TrimSpace(extra)) == 0 }

func (h Hooks) plugin(existing []byte) ([]byte, error) {
	if len(existing) > 0 && !bytes.HasPrefix(existing, []byte(pluginMark)) {
		return nil, errors.New("it is not actiond's; move it away and try again")
	}
	argv, err := json.Marshal(h.argv)
	return bytes.Replace(openCodePlugin, []byte(`["actiond"]`), argv, 1), err
}

// Sandboxes reports whether a client, at work in that folder, may run its agent's commands in a sandbox.
func Sandboxes(client, dir string, env environ.Env) bool {
	setting := map[string]string{"claude": "/sandbox/enabled", "gemini": "/security/toolSandboxing"}[client]
	if setting == "" {
		return client != "opencode"
	}
	user, _ := folderOf(client, env) // without one there are no settings
	files := []string{
		filepath.Join(user, "settings.json"), "/etc/claude-code/managed-settings.json",
		"/Library/Application Support/ClaudeCode/managed-settings.json", "/etc/gemini-cli/settings.json",
	}
	for _, project := range []string{dir, env["CLAUDE_PROJECT_DIR"]} { // which both clients set
		files = append(files, filepath.Join(project, "."+client, "settings.json"), filepath.Join(project, "."+client, "settings.local.json"))
	}
	return slices.ContainsFunc(files, func(path string) bool {
		_, content, _ := readText(path) // most are missing
		return isSet(content, map[string]string{setting: "true"})
	})
}

// isSet reports whether any of the settings has the value given.
func isSet(content []byte, values map[string]string) bool {
	root, err := parseDocument(content)
	for pointer, value := range values {
		if err == nil && root.Find(pointer) != nil {
			if literal, isLiteral := root.Find(pointer).Value.(hujson.Literal); isLiteral && string(literal) == value {
				return true
			}
		}
	}
	return false
}
