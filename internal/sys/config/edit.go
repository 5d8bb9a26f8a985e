package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// Change sets the value at a path of keys. A nil value removes the key.
type Change struct {
	Keys  []string
	Value any
}

// Edit makes all the changes or none, and keeps every other key of the file.
func Edit(ctx context.Context, dir home.Dir, path string, changes ...Change) error {
	lock, err := disk.Lock(ctx, dir.Path("config.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	mode := fs.FileMode(0o600)
	if target, err := filepath.EvalSymlinks(path); err == nil { // a link into someone's dotfiles stays a link
		path, mode = target, fs.FileMode(disk.StampOf(target).Mode).Perm()
	}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var document json.RawMessage
	if len(bytes.TrimSpace(content)) > 0 {
		if err := usertext.UnmarshalJSON(path, content, &document); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if document, err = set(document, change.Keys, change.Value); err != nil {
			return fault.New(fault.Usage, "%s: cannot set %q, as something on the way is not a JSON object; correct the file", path, change.Keys)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return disk.Replace(path, document, mode)
}

func set(object json.RawMessage, keys []string, value any) (_ json.RawMessage, err error) {
	if len(keys) == 0 {
		return encode(value)
	}
	var fields map[string]json.RawMessage
	if len(object) > 0 {
		if err := json.Unmarshal(object, &fields); err != nil {
			return nil, err
		}
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if _, present := fields[keys[0]]; value == nil && (len(keys) == 1 || !present) {
		delete(fields, keys[0])
	} else if fields[keys[0]], err = set(fields[keys[0]], keys[1:], value); err != nil {
		return nil, err
	}
	return encode(fields)
}

// encode writes JSON as a person would.
func encode(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}
