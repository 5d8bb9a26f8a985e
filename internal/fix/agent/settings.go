package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
)

type object = map[string]any

// A settingsFile is written into the agent's home, from what is allowed of the user's.
type settingsFile struct {
	path string // below the home folder; JSON unless it ends in .toml
	// read returns the user's settings, if they are not simply in the same file.
	read func(a *Agent) (object, error)
	// keep has dotted paths of globs. Without keep and narrow, the file is copied as it is.
	keep []string
	// narrow drops more, by what the settings themselves say.
	narrow func(a *Agent, kept object)
	fixed  object
}

// readSettings gathers the files and variables that lead to the user's model.
func (a *Agent) readSettings() error {
	a.files, a.named, a.cloudLogins = map[string][]byte{}, nil, nil
	var problems []error
	for _, file := range a.preset.settings {
		problems = append(problems, a.prepareFile(file))
	}
	fromFiles := environ.Env{}
	for _, name := range a.preset.envFiles {
		set, err := a.readEnvFile(a.original(name))
		fromFiles, problems = fromFiles.With(set), append(problems, err)
	}
	a.variables = WithoutCredentials(fromFiles.With(a.caller.Select(a.allowedVariables()...)))
	a.secrets = append(a.secrets, redact.SecretValues(a.variables)...)
	for _, file := range a.preset.logins {
		problems = append(problems, a.prepareFile(file))
	}
	if a.command != "" { // it may well not start the agent whose file is broken
		return nil
	}
	return errors.Join(problems...)
}

func (a Agent) allowedVariables() []string {
	return slices.Concat(a.preset.variables, a.passEnv, a.named)
}

func (a *Agent) prepareFile(file settingsFile) (err error) {
	if file.keep == nil && file.narrow == nil {
		content, err := readOptional(a.original(file.path))
		if content != nil {
			whole, _ := parseSettings(file.path, content) // an encrypted login has no secrets to show
			a.files[file.path], a.secrets = content, append(a.secrets, secretsIn("", whole)...)
		}
		return err
	}
	var all object
	if file.read != nil {
		all, err = file.read(a)
	} else {
		all, err = readSettingsFile(a.original(file.path))
	}
	kept := object{}
	for _, keys := range file.keep {
		merge(kept, pick(all, strings.Split(keys, ".")))
	}
	if file.narrow != nil {
		file.narrow(a, kept)
	}
	merge(kept, file.fixed)
	if len(kept) == 0 {
		return err
	}
	encode := json.Marshal
	if path.Ext(file.path) == ".toml" {
		encode = toml.Marshal
	}
	content, encodeErr := encode(kept)
	a.files[file.path], a.secrets = content, append(a.secrets, secretsIn("", kept)...)
	return errors.Join(err, encodeErr)
}

// keepOnly drops the other providers or profiles, with their keys. A user's own command may choose any.
func (a Agent) keepOnly(choices object, name string) {
	if a.command == "" {
		maps.DeleteFunc(choices, func(other string, _ any) bool { return other != name })
	}
}

// readOptional returns nil for a file that the user does not have.
func readOptional(name string) ([]byte, error) {
	if !path.IsAbs(name) { // there is no HOME, and the working folder is the repository's
		return nil, nil
	}
	content, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return content, err
}

func readSettingsFile(name string) (object, error) {
	content, err := readOptional(name)
	if err != nil {
		return nil, err
	}
	return parseSettings(name, content)
}

// parseSettings never quotes the text in its errors, as it may hold a key.
func parseSettings(name string, content []byte) (settings object, err error) {
	content, err = usertext.Decode(content)
	switch {
	case err != nil:
		return nil, fault.New(fault.Usage, "%s: %v", name, err)
	case len(bytes.TrimSpace(content)) == 0:
		return nil, nil
	case path.Ext(name) == ".toml":
		err = toml.Unmarshal(content, &settings)
		if place, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := place.Position()
			name = fmt.Sprintf("%s:%d", name, line)
		}
	default:
		content, err = hujson.Standardize(append(slices.Clip(content), '\n')) // a last comment needs the line's end
		var line int
		if err == nil {
			err = json.Unmarshal(content, &settings)
		} else if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d", &line); scanErr == nil {
			name = fmt.Sprintf("%s:%d", name, line)
		}
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: the agent's settings cannot be read; correct their syntax", name)
	}
	return settings, nil
}

// readEnvFile reads only the lines that set an allowed variable, so that the others may have any syntax.
func (a Agent) readEnvFile(name string) (environ.Env, error) {
	content, err := readOptional(name)
	if err != nil {
		return nil, err
	}
	var allowed strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		variable, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if len(environ.Env{strings.TrimSpace(variable): ""}.Select(a.allowedVariables()...)) == 0 {
			line = "\n"
		}
		allowed.WriteString(line)
	}
	return usertext.ParseEnv(name, []byte(allowed.String()), a.caller)
}

// pick returns what the globs select, one for each level.
func pick(from object, globs []string) object {
	picked := object{}
	for key, value := range from {
		if matches, _ := path.Match(globs[0], key); !matches && globs[0] != "*" { // a key may have a slash
			continue
		}
		inner, _ := value.(object)
		if len(globs) == 1 {
			picked[key] = value
		} else if found := pick(inner, globs[1:]); len(found) > 0 {
			picked[key] = found
		}
	}
	return picked
}

// merge adds more to settings, level by level. They share no object afterwards.
func merge(settings, more object) {
	for key, value := range more {
		inner, isObject := value.(object)
		if !isObject {
			settings[key] = value
			continue
		}
		if objectAt(settings, key) == nil {
			settings[key] = object{}
		}
		merge(objectAt(settings, key), inner)
	}
}

// objectAt is nil if there is none.
func objectAt(settings object, keys ...string) object {
	for _, key := range keys {
		settings, _ = settings[key].(object)
	}
	return settings
}

// scalarText is "" for a value that is missing.
func scalarText(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	encoded, _ := json.Marshal(value) // it was decoded from text
	return string(encoded)
}

// secretsIn lists the keys and tokens in a setting.
func secretsIn(name string, setting any) (secrets []string) {
	switch setting := setting.(type) {
	case object:
		for key, value := range setting {
			secrets = append(secrets, secretsIn(key, value)...)
		}
	case string:
		isToken := slices.Contains([]string{"access", "refresh", "authorization"}, strings.ToLower(name))
		isReference := name == "env_key" || strings.HasPrefix(setting, "{")
		if !isReference && (isToken || redact.IsSecret(name, setting)) {
			secrets = append(secrets, setting)
		}
	}
	return secrets
}
