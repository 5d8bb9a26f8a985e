package sandbox

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Registry is a tool's file that says where packages come from, and may hold the login for that.
type Registry struct {
	File     string // see [environ.Env.Place]
	Variable string // names another in its place
	Adds     string // lines by which the tool does with what it has downloaded before
}

// Homes returns the user's home folders, for [Policy.Hidden]: the one that HOME names, and the account's.
func Homes(env environ.Env) []string {
	homes := []string{env["HOME"]}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	// The accounts of services often have a folder of the system's as theirs.
	shared := strings.Fields("/ /tmp /var /var/tmp /usr /opt /bin /sbin /usr/sbin /dev /etc /run")
	return slices.DeleteFunc(existing(homes), func(home string) bool { return slices.Contains(shared, filepath.Clean(home)) })
}

// IsOpenable reports whether a path lies in one of the homes, and is none of the folders that all programs share there.
func IsOpenable(path string, homes []string) bool {
	return slices.ContainsFunc(homes, func(home string) bool {
		rest, isInside := strings.CutPrefix(filepath.Clean(path), filepath.Clean(home)+"/")
		return isInside && !slices.Contains([]string{".config", ".cache", ".local", ".local/share", ".local/state", "Library"}, rest)
	})
}

// InHomes lists what tools need from the homes: the installations on PATH, what variables name, and their settings.
func (p Places) InHomes(env environ.Env, homes []string) (needed []string) {
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if !filepath.IsAbs(dir) {
			continue
		}
		needed = append(needed, dir, Installation(disk.Resolved(dir), homes))
		entries, _ := os.ReadDir(dir) // many are not there
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 && (IsOpenable(dir, homes) || !strings.HasPrefix(disk.Resolved(dir), "/usr/bin")) {
				link := filepath.Join(dir, entry.Name())
				target, _ := os.Readlink(link) // which may be a further link, in another folder
				needed = append(needed, Installation(filepath.Dir(disk.Resolved(link)), homes), disk.From(dir, target))
			}
		}
	}
	for _, value := range env {
		needed = append(needed, filepath.SplitList(value)...)
	}
	for _, files := range p.Needs {
		needed = append(needed, env.Paths(files)...)
	}
	needed = append(needed, under(env["HOME"], p.Settings...)...) // Credentials hides one that holds a token
	return existing(slices.DeleteFunc(needed, func(path string) bool { return !IsOpenable(path, homes) }))
}

// Installation returns the folder with all that the programs in dir need.
func Installation(dir string, homes []string) string {
	if prefix, _, found := strings.Cut(dir+"/", "/node_modules/"); found {
		return prefix + "/node_modules"
	}
	parent := filepath.Dir(dir)
	isProject := disk.LinkStampOf(filepath.Join(parent, ".git")).Exists() && !strings.HasPrefix(filepath.Base(parent), ".")
	if slices.Contains([]string{"bin", "sbin", "shims", "libexec"}, filepath.Base(dir)) && IsOpenable(parent, homes) && !isProject {
		return parent
	}
	return dir
}

// RegistryLogins lists the user's files by which a set-up may get at private packages.
func (p Places) RegistryLogins(env environ.Env) []string {
	logins := append(under(env["HOME"], slices.Concat(p.Logins, p.Settings, []string{".netrc"})...), env["NETRC"])
	for _, registry := range p.Registries {
		logins = append(logins, env.Place(registry.File))
	}
	return slices.DeleteFunc(existing(logins), func(path string) bool {
		content, _ := os.ReadFile(path) // what cannot be read helps no set-up
		return !looksLikeLogin().Match(content)
	})
}

func looksLikeLogin() *regexp.Regexp {
	return regexp.MustCompile(`(?i)_auth|passw|token|secret|_?key\s*=|://[^/\s]*@`)
}

// WithoutLogins writes copies of the registries' settings into dir, and returns the variables that lead to them.
func (p Places) WithoutLogins(env environ.Env, dir string) (standIns environ.Env, err error) {
	standIns = environ.Env{}
	for _, registry := range p.Registries {
		content, unread := os.ReadFile(env.Place(registry.File))
		if unread != nil {
			continue // the tool goes without too
		}
		lines := slices.DeleteFunc(strings.Split(string(content), "\n"), looksLikeLogin().MatchString)
		standIns[registry.Variable] = filepath.Join(dir, registry.Variable)
		text := strings.Join(append(lines, registry.Adds), "\n")
		err = errors.Join(err, os.WriteFile(standIns[registry.Variable], []byte(text), 0o600))
	}
	return standIns, err
}
