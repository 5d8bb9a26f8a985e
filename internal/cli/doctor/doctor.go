// Package doctor looks for what keeps actiond from working on this machine.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

// patience bounds each check, since what it asks may be what hangs.
const patience = 10 * time.Second

// Level says how much a finding matters.
type Level string

// The levels.
const (
	Fatal Level = "FATAL" // actiond cannot work
	Warn  Level = "WARN"  // some of it does not
	Info  Level = "INFO"  // something optional is absent
	OK    Level = "OK"
)

// Finding is one fact about the machine. Every one but an OK has a remedy.
type Finding struct {
	Category string `json:"category"`
	Level    Level  `json:"level"`
	Message  string `json:"message"`
	Remedy   string `json:"remedy,omitempty"`
}

func ok(format string, args ...any) Finding {
	return Finding{Level: OK, Message: fmt.Sprintf(format, args...)}
}

func problem(level Level, remedy, format string, args ...any) Finding {
	return Finding{Level: level, Message: fmt.Sprintf(format, args...), Remedy: remedy}
}

// Machine is what the checks look at.
type Machine struct {
	Home home.Dir
	Env  environ.Env
	Dir  string // the user's current folder

	client    *client.Client // starts no daemon
	daemon    api.DaemonStatus
	daemonErr error // client.ErrNotRunning, or why it does not answer

	configPath string
	config     config.Config
	configErr  error // has a finding of its own
}

type check struct {
	category string
	look     func(Machine, context.Context) []Finding
}

// checks are in the order of their findings.
func checks() []check {
	return []check{
		{"System", Machine.system},
		{"Dependencies", Machine.git},
		{"Dependencies", Machine.toolchains},
		{"Dependencies", Machine.agent},
		{"Service", Machine.service},
		{"Service", Machine.lgh},
		{"Service", Machine.hook},
		{"Service", Machine.agentHooks},
		{"GitHub", Machine.gitHub},
		{"GitHub", Machine.healing},
		{"Ports", Machine.port},
		{"Directories", Machine.directories},
		{"Storage", Machine.database},
		{"Storage", Machine.settings},
		{"Storage", Machine.space},
		{"Plugins", Machine.plugins},
		{"Web", Machine.web},
	}
}

// Report is all that was found.
type Report struct {
	Healthy  bool      `json:"healthy"` // nothing is fatal
	Findings []Finding `json:"findings"`
}

// Examine runs every check. It starts no daemon.
func Examine(ctx context.Context, m Machine) Report {
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m.client = client.Existing(m.Home)
	m.daemon, m.daemonErr = m.client.Status(asking)
	m.configPath = cmp.Or(m.daemon.ConfigPath, config.Path(m.Home, m.Env))
	m.config, m.configErr = config.Load(m.configPath)
	ctx, cancel = context.WithTimeout(ctx, patience)
	defer cancel()
	all := checks()
	found := make([][]Finding, len(all))
	var looking sync.WaitGroup
	for i, c := range all {
		looking.Go(func() {
			for _, finding := range c.look(m, ctx) {
				finding.Category = c.category
				found[i] = append(found[i], finding)
			}
		})
	}
	looking.Wait()
	findings := slices.Concat(found...)
	return Report{Findings: findings, Healthy: !slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Fatal })}
}
