package sandbox

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Places says where toolchains keep things outside a project.
type Places struct {
	Caches []Cache         // outer folders first
	Shared []environ.Files // the parts of those that the user's own commands may write
	// Stored return the variables that tools keep in files of their own.
	Stored   []func(environ.Env) environ.Env
	Logins   []string // files below the home folder that hold credentials
	Settings []string // and those that may
	// Needs is what else tools read in the home folder.
	Needs      []environ.Files
	Registries []Registry
}

func (p Places) withStored(env environ.Env) environ.Env {
	for _, stored := range p.Stored {
		env = stored(env).With(env)
	}
	return env
}

// Credentials lists, for [Policy.Hidden], where a user with this environment keeps
// logins and keys, and the sockets that act in their name. holdsToken judges the files of settings.
func (p Places) Credentials(env []string, holdsToken func(content []byte) bool) []string {
	e := environ.Parse(env)
	paths := []string{
		e["GH_CONFIG_DIR"], e["GH_APP_PRIVATE_KEY_FILE"], e["SSH_AUTH_SOCK"], e["GNUPGHOME"], e["NETRC"], e["XDG_RUNTIME_DIR"],
		"/run/user/" + strconv.Itoa(os.Getuid()), "/run/dbus", "/run/systemd/private",
		"/var/run/docker.sock", "/run/containerd", "/run/podman",
	}
	for _, registry := range p.Registries {
		paths = append(paths, e.Place(registry.File))
	}
	homes := []string{e["HOME"]}
	if account, err := user.Current(); err == nil { // ssh reads this home, whatever HOME says
		homes = append(homes, account.HomeDir)
	}
	settings := []string{e["GIT_CONFIG_GLOBAL"]}
	for _, home := range homes {
		paths = append(paths, under(home, ".ssh", ".git-credentials", ".git-credential-cache", ".cache/git/credential", ".netrc", ".gnupg",
			".aws", ".azure", ".kube", ".docker", ".local/share/keyrings", "Library/Keychains", ".cache/huggingface/token")...)
		// People export tokens in these, and no command of ours needs them.
		paths = append(paths, under(home, ".env", ".profile", ".bashrc", ".bash_profile", ".bash_history", ".zshrc", ".zshenv", ".zprofile", ".zsh_history",
			".config/fish", ".local/share/fish")...)
		settings = append(settings, under(home, ".gitconfig", ".config/git/config")...)
		paths, settings = append(paths, under(home, p.Logins...)...), append(settings, under(home, p.Settings...)...)
		for _, config := range []string{filepath.Join(home, ".config"), e["XDG_CONFIG_HOME"]} {
			paths = append(paths, under(config, "gh", "hub", "github-copilot", "git/credentials", "gcloud")...)
		}
	}
	for _, path := range existing(settings) { // tools need these, so only one that holds a token is hidden
		if content, err := os.ReadFile(path); err == nil && holdsToken(content) {
			paths = append(paths, path)
		}
	}
	return existing(paths)
}

func under(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

func existing(paths []string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !disk.StampOf(path).Exists() || !filepath.IsAbs(path)
	})
}
