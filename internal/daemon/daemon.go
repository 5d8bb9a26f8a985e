// Package daemon wires the engine, the queue and the API into one process.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/api"
	"actiond/internal/build"
	"actiond/internal/disk"
	"actiond/internal/engine"
	"actiond/internal/home"
	"actiond/internal/queue"
	"actiond/internal/server"
	"actiond/internal/store"
)

const (
	// lockPatience covers another daemon that is starting or stopping.
	lockPatience = 30 * time.Second
	// replyGrace lets the last replies out at shutdown.
	replyGrace    = 2 * time.Second
	headerTimeout = 10 * time.Second
)

// ErrRunning means that another daemon serves this home.
var ErrRunning = errors.New("the daemon is already running")

// Options says how to run the daemon.
type Options struct {
	Home    home.Dir
	Log     *slog.Logger
	Service *api.Service // nil for a daemon started on demand
	Ready   func()       // called once it answers
}

type daemon struct {
	Options
	store     *store.Store
	engine    *engine.Engine
	api       http.Handler
	socket    string
	startedAt time.Time
	quit      context.CancelFunc

	requests    atomic.Int64 // in flight
	lastRequest atomic.Int64 // Unix nanoseconds

	mu        sync.Mutex
	service   *api.Service
	successor string // the newer binary that takes over
	draining  bool
}

// Run serves until ctx ends, it is told to stop or, if started on demand, it has been idle.
func Run(ctx context.Context, options Options) error {
	if err := options.Home.Create(); err != nil {
		return err
	}
	d := &daemon{Options: options, startedAt: time.Now()}
	build.Current() // before the file can be replaced
	var err error
	if d.socket, err = d.Home.Socket(); err != nil {
		return err
	}
	lock, err := d.takeLock(ctx)
	if err != nil {
		return err
	}
	err = d.run(ctx)
	lock.Close()
	if err == nil && d.successor != "" && d.service != nil {
		return d.execSuccessor()
	}
	return err
}

func (d *daemon) takeLock(ctx context.Context) (*os.File, error) {
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline) && ctx.Err() == nil; {
		brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		lock, err := disk.Lock(brief, d.Home.DaemonLock())
		cancel()
		if !errors.Is(err, disk.ErrLocked) {
			return lock, err
		}
		if conn, err := net.Dial("unix", d.socket); err == nil {
			conn.Close()
			return nil, ErrRunning
		}
	}
	return nil, fmt.Errorf("another daemon holds %s but does not answer; end it, or use --no-daemon", d.Home.DaemonLock())
}

func (d *daemon) run(ctx context.Context) (err error) {
	ctx, d.quit = context.WithCancel(ctx)
	defer d.quit()
	if d.store, err = store.Open(ctx, d.Home.Database()); err != nil {
		return err
	}
	defer d.store.Close()
	d.engine = engine.New(d.Home, d.store, d.Log)
	defer d.engine.Close()
	d.api = server.New(d.engine, d)

	tasks, err := queue.Open(ctx, d.store.DB(), d.engine.Handlers(), d.Log)
	if err != nil {
		return err
	}
	if err := d.engine.StartQueued(ctx, tasks); err != nil {
		return err
	}
	if err := tasks.Start(ctx); err != nil {
		return err
	}
	defer func() {
		d.engine.Interrupt()
		err = errors.Join(err, tasks.Stop())
	}()
	return d.serve(ctx)
}

func (d *daemon) serve(ctx context.Context) error {
	token, err := d.Home.Token()
	if err != nil {
		return err
	}
	os.Remove(d.socket) // we hold the lock, so it is a dead daemon's
	listener, err := net.Listen("unix", d.socket)
	if err != nil {
		return fmt.Errorf("%w; where sockets are not allowed, use --no-daemon", err)
	}
	web := &http.Server{Handler: server.RequireToken(token, d.admit(d.api)), ReadHeaderTimeout: headerTimeout}
	var serving sync.WaitGroup
	serving.Go(func() {
		_ = web.Serve(listener) // it ends when we close it
		d.quit()
	})
	if d.Service != nil {
		err = d.BecomeService(ctx, *d.Service)
	}
	if err == nil {
		d.Log.Info("daemon started", "pid", os.Getpid(), "version", build.Current().Version)
		d.Ready()
		d.awaitEnd(ctx)
	}
	d.engine.Interrupt()
	grace, cancel := context.WithTimeout(context.Background(), replyGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		web.Close()
	}
	serving.Wait()
	d.endService()
	return err
}
