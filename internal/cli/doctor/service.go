package doctor

import (
	"context"
	"errors"
	"net"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"

	"actiond/internal/daemon"
	"actiond/internal/door/client"
	"actiond/internal/door/hook"
	"actiond/internal/door/route"
	"actiond/internal/forge/github"
	"actiond/internal/forge/lgh"
	"actiond/internal/sys/disk"
)

const startRemedy = "run `actiond start -d` for LGH, the API and the console"

func (m Machine) service(context.Context) []Finding {
	switch {
	case m.daemon.Service:
		return []Finding{ok("the service is running (pid %d, version %s)", m.daemon.PID, m.daemon.Version)}
	case m.daemonErr == nil:
		return []Finding{problem(Info, startRemedy, "the daemon is running on demand (pid %d), not as the service", m.daemon.PID)}
	case errors.Is(m.daemonErr, syscall.EPERM):
		return []Finding{problem(Info, "commands run the engine themselves here", "a sandbox forbids reaching the daemon")}
	case !errors.Is(m.daemonErr, client.ErrNotRunning):
		const remedy = "read `actiond log`, and end it with `actiond stop --force`; --no-daemon works without it"
		return []Finding{problem(Fatal, remedy, "the daemon does not answer: %v", m.daemonErr)}
	case disk.StampOf(m.Home.PIDFile()).Exists():
		return []Finding{problem(Warn, "stop ActionD if it still runs, then run `actiond start -d`, which replaces the file",
			"%s is there but our service is not, so LGH may not start it", m.Home.PIDFile())}
	}
	return []Finding{problem(Info, startRemedy, "the service is not running; commands start a daemon when they need one")}
}

func (m Machine) lgh(ctx context.Context) []Finding {
	install, err := lgh.Find(m.Env)
	if err != nil {
		return []Finding{problem(Warn, "correct that file", "%v", err)}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", install.Socket())
	if err != nil {
		return []Finding{problem(Info, "it is optional; `lgh serve -d` starts it", "LGH is not running")}
	}
	conn.Close()
	if !m.daemon.LGHConnected {
		return []Finding{problem(Warn, "run `actiond start -d` as the user that runs LGH", "LGH is running, but nothing checks what is pushed to it")}
	}
	if ping, err := route.PingLGH.Call(ctx, m.client, nil); err != nil || ping.Error != "" {
		return []Finding{problem(Warn, "set ACTIOND_LGH_URL to LGH's address, then stop and start the service", "statuses cannot reach LGH: %v", errors.Join(err, errors.New(ping.Error)))}
	}
	return []Finding{ok("LGH is connected")}
}

func (m Machine) hook(ctx context.Context) []Finding {
	hooks, err := hook.Open(ctx, m.Dir, m.Env)
	if err != nil {
		return nil // not in a repository
	}
	path, ours, err := hooks.Active(ctx)
	switch {
	case err != nil:
		return []Finding{problem(Warn, "correct the repository's git configuration", "%v", err)}
	case ours:
		return []Finding{ok("the %s hook fires in this repository", hooks.Name())}
	case hooks.Installed():
		return []Finding{problem(Warn, "run `actiond hook install` again", "our %s hook was installed but does not fire: git looks for %s", hooks.Name(), path)}
	}
	return []Finding{problem(Info, "`actiond hook install` checks each push", "this repository has no %s hook of ours", hooks.Name())}
}

func (m Machine) port(ctx context.Context) []Finding {
	if m.daemon.Service {
		if address, err := url.Parse(m.daemon.URL); err == nil && m.daemon.LGHConnected && address.Port() != daemon.DefaultPort {
			return []Finding{problem(Warn, "unset ACTIOND_PORT, then stop and start the service", "the API is at %s, but `lgh up` asks port %s only", m.daemon.URL, daemon.DefaultPort)}
		}
		return []Finding{ok("the API is at %s", m.daemon.URL)}
	}
	listener, err := daemon.Listen(ctx, m.Env)
	if err != nil {
		return []Finding{problem(Warn, "choose another with ACTIOND_PORT and ACTIOND_BIND", "the service could not open its port: %v", err)}
	}
	defer listener.Close()
	return []Finding{ok("%s is free", listener.Addr())}
}

func (m Machine) web(context.Context) []Finding {
	switch dir := m.daemon.WebDir; {
	case dir == "":
		return []Finding{ok("the console is built in; `actiond open` opens it")}
	case !disk.StampOf(filepath.Join(dir, "index.html")).Exists():
		return []Finding{problem(Warn, "build the site there, or name its output folder with --web-dir", "%s has no index.html", dir)}
	}
	return []Finding{ok("%s is served at %s", m.daemon.WebDir, m.daemon.URL)}
}

// gitHub sends nothing: the user has not asked us to talk to GitHub.
func (m Machine) gitHub(ctx context.Context) []Finding {
	source, host, err := github.CredentialSource(ctx, github.Settings{Env: m.Env.List(), GHBin: m.config.GHBin})
	if missing, is := errors.AsType[*github.Error](err); is {
		return []Finding{problem(Info, "to diagnose and watch GitHub Actions, "+missing.Remedy, "%s", missing.Cause)}
	} else if err != nil {
		return []Finding{problem(Warn, "correct that variable, or unset it", "%v", err)}
	}
	return []Finding{ok("%s is used for %s; it has not been tried", source, host)}
}

// healing asks the daemon, since the service's environment may not be this shell's.
func (m Machine) healing(ctx context.Context) (findings []Finding) {
	if m.daemonErr != nil {
		return nil
	}
	health, err := route.HealingHealth.Call(ctx, m.client, nil)
	if err != nil {
		health.Problems = []string{err.Error()}
	}
	for _, trouble := range health.Problems {
		findings = append(findings, problem(Warn, "mend that, then `actiond stop` and start the service again", "healing: %s", trouble))
	}
	if health.OK && len(health.Repos) > 0 {
		findings = append(findings, ok("the service heals %s", strings.Join(health.Repos, ", ")))
	}
	return findings
}
