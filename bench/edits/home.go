package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// furnishHome gives every command an empty home, but the caller's toolchains and download caches.
func (l *lab) furnishHome(ctx context.Context) error {
	const gitConfig = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
	for _, home := range []string{"home", "peers-home"} {
		if _, err := os.Stat(l.path(home, ".gitconfig")); err == nil {
			continue
		}
		err := os.MkdirAll(l.path(home), 0o700)
		if err = cmp.Or(err, os.WriteFile(l.path(home, ".gitconfig"), []byte(gitConfig), 0o600)); err != nil {
			return err
		}
	}
	personal := regexp.MustCompile(`^(ACTIOND_|XDG_|SSH_|GH_|GITHUB_|GIT_(DIR|WORK_TREE|INDEX_FILE|CONFIG_GLOBAL)=|` +
		`\w*(TOKEN|SECRET|PASSWORD|API_KEY)\w*=)`)
	inherited := slices.DeleteFunc(os.Environ(), personal.MatchString)
	l.env = slices.Concat(toolFolders(), inherited, goSettings(ctx), []string{
		"HOME=" + l.path("home"), "ACTIOND_HOME=" + l.path("actiond"), "ACTIOND_PORT=0", "ACTIOND_LGH_URL=",
		"ACTIOND_IDLE_TIMEOUT=1h", // or it would leave while the other side is timed
		"CI=true",                 // as actiond sets it for its checks
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "NX_DAEMON=false", "NX_NO_CLOUD=true",
	})
	if l.agent != "" { // whose settings and login are the caller's
		keys := slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return !strings.HasPrefix(entry, "HOME=") && (!personal.MatchString(entry) || strings.HasPrefix(entry, "ACTIOND_") || strings.HasPrefix(entry, "GIT"))
		})
		l.env = append(l.env, keys...)
	}
	if l.unobserved {
		l.env = append(l.env, "ACTIOND_OBSERVE=off")
	}
	if l.eager {
		l.env = append(l.env, "ACTIOND_LEARN=eager")
	}
	return nil
}

// toolFolders names what tools would look for in the caller's home. The caller's own variables override these.
func toolFolders() (env []string) {
	realHome, _ := os.UserHomeDir() // without one, no folder is found
	for variable, folder := range map[string]string{
		"npm_config_cache": ".npm", "COREPACK_HOME": ".cache/node/corepack", "NVM_DIR": ".nvm", "VOLTA_HOME": ".volta",
		"PYENV_ROOT": ".pyenv", "PIP_CACHE_DIR": ".cache/pip", "UV_CACHE_DIR": ".cache/uv",
		"UV_PYTHON_INSTALL_DIR": ".local/share/uv/python", "RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo",
		"ASDF_DATA_DIR": ".asdf", "MISE_DATA_DIR": ".local/share/mise", "RBENV_ROOT": ".rbenv",
	} {
		_, isSet := os.LookupEnv(strings.ToUpper(variable))
		if _, err := os.Stat(filepath.Join(realHome, folder)); err == nil && realHome != "" && !isSet {
			env = append(env, variable+"="+filepath.Join(realHome, folder))
		}
	}
	slices.Sort(env)
	return env
}

func goSettings(ctx context.Context) (env []string) {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB"}
	out, _ := exec.CommandContext(ctx, "go", append([]string{"env", "-json"}, names...)...).Output()
	var values map[string]string
	if json.Unmarshal(out, &values) != nil {
		return nil // Go is not installed
	}
	for _, name := range names {
		env = append(env, name+"="+values[name])
	}
	return env
}
