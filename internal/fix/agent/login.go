package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
)

const maxLoginSize = 1 << 20

// Logins is the user's login files as they were before an agent got copies of them.
type Logins []login

type login struct {
	name     string // below the agent's home
	original string
	content  []byte
}

// Logins must be called before Prepare.
func (a Agent) Logins() (logins Logins) {
	for _, file := range a.preset.logins {
		original, err := filepath.EvalSymlinks(a.original(file.path))
		if err != nil {
			continue // the user has none
		}
		if content, err := os.ReadFile(original); err == nil {
			logins = append(logins, login{file.path, original, content})
		}
	}
	return logins
}

// Renew saves the tokens that an agent, which has ended, refreshed in its home: a
// refresh may revoke the old ones. Nothing else is taken from its copy, because a
// login can also name servers, and a file that has changed meanwhile is left alone.
func (logins Logins) Renew(home string) (err error) {
	for _, l := range logins {
		var theirs, ours map[string]any
		if json.Unmarshal(readOwnFile(home, l.name), &theirs) != nil || json.Unmarshal(l.content, &ours) != nil || !takeTokens(ours, theirs) {
			continue
		}
		if now, _ := os.ReadFile(l.original); bytes.Equal(now, l.content) {
			renewed, _ := json.MarshalIndent(ours, "", "  ") // it came from JSON
			err = errors.Join(err, disk.Replace(l.original, renewed, 0o600))
		}
	}
	return err
}

// readOwnFile follows no link out of home, and opens no pipe.
func readOwnFile(home, name string) []byte {
	if !disk.LinkStampOf(home).IsDir() {
		return nil
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxLoginSize {
		return nil
	}
	content, _ := root.ReadFile(name) // without it there is nothing to take
	return content
}

// takeTokens replaces the values of the OAuth fields that ours already has, and reports whether any differed.
func takeTokens(ours, theirs map[string]any) (taken bool) {
	fields := strings.Fields("access accesstoken refresh refreshtoken idtoken expires expiresat expirydate lastrefresh")
	for key, old := range ours {
		now := theirs[key]
		switch old := old.(type) {
		case map[string]any:
			inner, _ := now.(map[string]any)
			taken = takeTokens(old, inner) || taken
		case string, float64:
			if slices.Contains(fields, strings.ToLower(strings.ReplaceAll(key, "_", ""))) && reflect.TypeOf(now) == reflect.TypeOf(old) && now != old && now != "" {
				ours[key], taken = now, true
			}
		}
	}
	return taken
}
