package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"syscall"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/phrase"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

const (
	// IdleVariable sets how long a daemon started on demand waits for more work.
	// Staying keeps its memory of trees and tools; leaving costs the next check a start.
	IdleVariable = "ACTIOND_IDLE_TIMEOUT"
	defaultIdle  = time.Minute

	// Command is the hidden command that runs the daemon.
	Command = "daemon"
)

// awaitEnd returns when the daemon should exit.
func (d *daemon) awaitEnd(ctx context.Context) {
	idle, err := time.ParseDuration(os.Getenv(IdleVariable))
	if err != nil || idle <= 0 {
		idle = defaultIdle
	}
	socket := disk.StampOf(d.socket).Inode
	d.lastRequest.Store(time.Now().UnixNano())
	ticker := time.NewTicker(min(idle, time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if disk.StampOf(d.socket).Inode != socket || !d.store.IsPostgres() && !disk.StampOf(d.Home.Database()).Exists() {
			d.log.Warn("stopping, because the socket or the database was deleted")
			return
		}
		d.Engine.ExpireApprovals(ctx)
		quiet := time.Since(time.Unix(0, d.lastRequest.Load())) >= idle
		if quiet && !d.Status().Service && !d.awaitsAnything(ctx) && d.drain(0, "") {
			return
		}
	}
}

// exitIfStuck ends the process if it is still there long after ctx has ended. The next daemon sees a crash.
func (d *daemon) exitIfStuck(ctx context.Context) (disarm func()) {
	timer := time.AfterFunc(math.MaxInt64, func() {
		d.log.Error("exiting without winding down, which has taken too long; the database may not be answering")
		os.Exit(1)
	})
	forget := context.AfterFunc(ctx, func() { timer.Reset(endPatience) })
	return func() {
		forget()
		timer.Stop()
	}
}

// awaitsAnything reports whether unfinished work depends on this daemon staying.
func (d *daemon) awaitsAnything(ctx context.Context) bool {
	runs, _ := d.store.Runs(ctx, store.RunFilter{Unfinished: true}) // a daemon that cannot read is no use staying
	for _, run := range runs {
		if run.Owner == "" {
			return true
		}
	}
	return d.Cycles.Uncollected() || d.Turns.IsRecent()
}

// drain refuses all further requests, if there is no work and no request
// beyond the caller's own.
func (d *daemon) drain(ownRequests int64, successor string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	busy := d.Engine.LiveRuns()+d.Engine.Learning()+d.Healer.Fixing()+d.Watches.Live() > 0 ||
		d.Engine.Operations.Oldest() != ""
	if d.draining || d.requests.Load() > ownRequests || busy {
		return false
	}
	d.draining, d.successor = true, successor
	return true
}

func (d *daemon) refuseRequests() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draining = true
}

// admit counts the socket's requests, and makes way for a newer binary when there is no work.
func (d *daemon) admit(next http.Handler) http.Handler {
	next = d.refuseWhileDraining(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.requests.Add(1)
		defer func() {
			d.lastRequest.Store(time.Now().UnixNano())
			d.requests.Add(-1)
		}()
		w.Header().Set(api.HeaderBuilt, strconv.FormatInt(build.Current().Built, 10))
		caller := build.Binary{Version: r.Header.Get(api.HeaderVersion)}
		caller.Built, _ = strconv.ParseInt(r.Header.Get(api.HeaderBuilt), 10, 64) // absent is oldest
		caller.Program, _ = url.QueryUnescape(r.Header.Get(api.HeaderProgram))
		if caller.NewerThan(build.Current()) && disk.StampOf(caller.Program).IsProgram() && d.drain(1, caller.Program) {
			d.log.Info("making way for a newer binary", "program", caller.Program)
			d.quit()
		}
		if wanted := r.Header.Get(api.HeaderDatabase); wanted != "" && wanted != memo.Key(databaseOf(d.Home)) {
			if d.currentService() != nil || !d.drain(1, "") {
				http.Error(w, "the running daemon uses another database than "+home.DatabaseVariable+" names; `actiond stop` it first", http.StatusConflict)
				return
			}
			d.quit()
		}
		next.ServeHTTP(w, r)
	})
}

func (d *daemon) refuseWhileDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		draining, restarts := d.draining, d.successor != "" && d.service != nil
		d.mu.Unlock()
		if !draining {
			next.ServeHTTP(w, r)
			return
		}
		if restarts {
			w.Header().Set(api.HeaderRestart, "self")
		}
		http.Error(w, engine.ErrShutdown.Error(), http.StatusServiceUnavailable)
	})
}

// execSuccessor turns this process into the successor's service. The
// process id stays, which is what a service manager watches.
func (d *daemon) execSuccessor() error {
	service := d.service.Service
	env := service.Env
	service.Env = nil // arguments are public
	settings, err := json.Marshal(service)
	if err != nil {
		return err
	}
	args := []string{d.successor, Command, "--service", string(settings), "--console=" + strconv.FormatBool(d.Console != nil)}
	return fmt.Errorf("starting %s: %w", d.successor, syscall.Exec(d.successor, args, env))
}

// Status implements server.Daemon.
func (d *daemon) Status() api.DaemonStatus {
	status := api.DaemonStatus{
		PID: os.Getpid(), Version: build.Current().Version, StartedAt: d.startedAt.UTC(), LiveRuns: d.Engine.LiveRuns(),
		Learning:   d.Engine.Learning(),
		ConfigPath: d.Engine.Host.ConfigPath(), Postgres: d.store.IsPostgres(), Workers: d.Engine.Fleet.Workers(),
	}
	if s := d.currentService(); s != nil {
		status.Service, status.URL, status.WebDir, status.LGHConnected = true, s.url, s.WebDir, s.bridge.Connected()
	}
	return status
}

// WriteMetrics implements server.Daemon.
func (d *daemon) WriteMetrics(w io.Writer) { d.metrics.write(w, d.Status()) }

// Stop implements server.Daemon.
func (d *daemon) Stop(ctx context.Context, force bool) error { return d.end(ctx, force, "") }

// Restart implements server.Daemon. The service keeps its settings and its process id.
func (d *daemon) Restart(ctx context.Context, force bool) error {
	program := build.Current().Program
	if d.currentService() == nil {
		return fault.New(fault.Conflict, "the daemon is not the service; `actiond start -d` makes it that")
	}
	if !disk.StampOf(program).IsProgram() {
		return fault.New(fault.Conflict, "the service's program %s is gone; use `actiond stop` and `actiond start -d`", program)
	}
	return d.end(ctx, force, program)
}

func (d *daemon) end(ctx context.Context, force bool, successor string) error {
	live := d.Engine.LiveRuns()
	if d.Healer.Fixing() > 0 && !force {
		return fault.New(fault.Conflict, "an agent is at work on a chain; wait, or give that attempt up with --force")
	}
	work := d.Engine.Operations.Oldest()
	if work == "" && live > 0 {
		work = phrase.Count(live, "run")
	}
	if work != "" && !force {
		return fault.New(fault.Conflict, "the daemon is busy with %s; wait, or cancel the work with --force", work)
	}
	if successor == "" {
		if err := d.stopWatches(ctx, force); err != nil {
			return err
		}
	}
	d.mu.Lock()
	d.draining, d.successor = true, successor
	d.mu.Unlock()
	stopped := errors.New("the daemon was stopped")
	d.Engine.Operations.Close(stopped)
	if live > 0 { // a run that has arrived since is left to the next daemon
		ctx, cancel := context.WithTimeout(ctx, endPatience)
		defer cancel()
		d.Engine.CancelAll(ctx, stopped)
	}
	d.quit()
	return nil
}

// stopWatches ends the watches of a daemon that no other follows, so that none wakes up unasked days later.
func (d *daemon) stopWatches(ctx context.Context, force bool) error {
	if !force && d.Watches.Live() > 0 {
		return fault.New(fault.Conflict, "the daemon is watching GitHub (`actiond watch list`); wait, or cancel the work with --force")
	}
	ctx, cancel := context.WithTimeout(ctx, endPatience/4)
	defer cancel()
	if err := d.Watches.CancelAll(ctx, "the daemon was stopped"); ctx.Err() == nil {
		return err
	}
	return nil // a database that does not answer must not keep the daemon from stopping
}
