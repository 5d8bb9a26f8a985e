package daemon

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/forge/lgh"
	"actiond/internal/heal"
	"actiond/internal/heal/bridge"
	"actiond/internal/run/engine"
	"actiond/internal/run/fleet"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

// TokenVariable replaces the home's token on the TCP listener.
const TokenVariable = "ACTIOND_TOKEN"

// service is what a daemon gains by `actiond start`. It does not change afterwards.
type service struct {
	api.Service
	env     environ.Env
	token   string
	url     string
	bridge  *bridge.Bridge
	healing *heal.Setup
}

// background runs the daemon's long-lived tasks, which end before the engine does.
type background struct {
	ctx   context.Context
	tasks sync.WaitGroup
}

func (b *background) start(task func(context.Context)) { b.tasks.Go(func() { task(b.ctx) }) }

// BecomeService implements server.Daemon. A service stays as it is, and a
// daemon that cannot become one stays what it was.
func (d *daemon) BecomeService(ctx context.Context, settings api.Service) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service != nil {
		return nil
	}
	if d.draining {
		return engine.ErrShutdown
	}
	if len(settings.Env) == 0 {
		return fault.New(fault.Usage, "env must hold the service's environment")
	}
	s := &service{Service: settings, env: environ.Parse(settings.Env)}
	s.token = cmp.Or(s.env[TokenVariable], d.token)
	if s.env[home.DatabaseVariable] != os.Getenv(home.DatabaseVariable) {
		return fault.New(fault.Conflict, "a daemon with another %s is running; `actiond stop` it first", home.DatabaseVariable)
	}
	for flag, dir := range map[string]string{"--repo-root": s.RepoRoot, "--web-dir": s.WebDir} {
		if dir != "" && !disk.StampOf(dir).IsDir() {
			return fault.New(fault.Usage, "%s: %s is not a folder", flag, dir)
		}
	}
	sharding, err := fleet.ParseSharding(s.env[fleet.ShardingVariable])
	if err != nil {
		return err
	}
	listener, err := Listen(ctx, s.env)
	if err != nil {
		return err
	}
	if s.healing, err = d.Healer.Prepare(s.env); err != nil {
		listener.Close()
		return err
	}
	workers, err := listenForWorkers(s.env)
	if err == nil {
		err = disk.Replace(d.Home.PIDFile(), fmt.Appendf(nil, "%d", os.Getpid()), 0o644)
	}
	if err != nil {
		s.healing.Close()
		listener.Close()
		if workers != nil {
			workers.Close()
		}
		return err
	}
	d.Engine.Host.Serve(settings.Dir, s.Env)
	d.Engine.ReadSlots()
	d.Engine.Fleet.SetSharding(sharding)
	s.bridge = bridge.New(d.Engine, d.Inbox, d.History, s.RepoRoot, d.log)
	s.url, d.service = urlOf(listener), s
	d.serveOn(listener, d.site(s))
	if workers != nil {
		d.serveOn(workers, d.workerDoor(s))
	}
	d.background.start(s.bridge.Run)
	d.background.start(d.Healer.Use(s.healing))
	if s.healing.Listener != nil {
		d.serveOn(s.healing.Listener, d.Healer.Webhook(s.healing))
	}
	close(d.promoted)
	d.log.Info("service started", "url", s.url)
	return nil
}

func (d *daemon) currentService() *service {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.service
}

// Token implements server.Daemon.
func (d *daemon) Token() string {
	if s := d.currentService(); s != nil {
		return s.token
	}
	return d.token
}

// LGH implements server.Daemon.
func (d *daemon) LGH() *lgh.Client {
	if s := d.currentService(); s != nil {
		return lgh.NewClient(s.env)
	}
	return lgh.NewClient(environ.Parse(os.Environ()))
}

func (d *daemon) endService() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service != nil && d.successor == "" {
		os.Remove(d.Home.PIDFile())
	}
}
