// Package daemon wires the engine, the queue and the API into one process.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/server"
	"actiond/internal/fix/cycle"
	"actiond/internal/fix/turn"
	"actiond/internal/heal"
	"actiond/internal/heal/watch"
	"actiond/internal/history"
	"actiond/internal/history/runreport"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/run/catalog"
	"actiond/internal/run/engine"
	"actiond/internal/run/inbox"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/heap"
	"actiond/internal/sys/home"
	"actiond/internal/sys/world"
)

const (
	// lockPatience covers another daemon that is starting or stopping.
	lockPatience = 30 * time.Second
	// endPatience bounds the winding down, which a database that has gone silent would hold up for ever.
	endPatience = 20 * time.Second
	// replyGrace lets the last replies out at shutdown.
	replyGrace    = 2 * time.Second
	headerTimeout = 10 * time.Second
)

// ErrRunning means that another daemon serves this home.
var ErrRunning = errors.New("the daemon is already running")

// Options says how to run the daemon.
type Options struct {
	Home    home.Dir
	Console io.Writer    // gets a copy of the log; nil in the background
	Service *api.Service // nil for a daemon started on demand
	Ready   func()       // if set, it is called once the daemon answers
}

type daemon struct {
	Options
	server.Services
	log        *slog.Logger
	store      *store.Store
	api        server.API
	socket     string
	startedAt  time.Time
	quit       context.CancelFunc
	token      string // the home's
	metrics    *metrics
	background background
	promoted   chan struct{} // closed once it is the service

	requests    atomic.Int64 // in flight
	lastRequest atomic.Int64 // Unix nanoseconds

	mu        sync.Mutex
	service   *service
	successor string // the binary that takes over
	draining  bool
}

// Run serves until ctx ends, it is told to stop or, if started on demand, it has been idle.
func Run(ctx context.Context, options Options) error {
	if err := options.Home.Create(); err != nil {
		return err
	}
	d := &daemon{Options: options, startedAt: time.Now(), promoted: make(chan struct{})}
	world.Current() // before other goroutines open files
	build.Current() // before the file can be replaced
	heap.Restrain()
	var err error
	if d.socket, err = d.Home.Socket(); err != nil {
		return err
	}
	lock, err := d.takeLock(ctx)
	if err != nil {
		return err
	}
	var logFile io.Closer
	d.log, logFile = daemonlog.Open(d.Home.DaemonLog(), d.Console)
	ctx, d.quit = context.WithCancel(ctx)
	defer d.quit()
	defer d.exitIfStuck(ctx)()
	err = d.run(ctx)
	logFile.Close()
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
	if d.store, err = store.Open(ctx, databaseOf(d.Home)); err != nil {
		return err
	}
	defer d.store.Close()
	disown, err := d.store.Own(ctx, func(cause error) {
		d.log.Error("stopping", "error", cause)
		d.quit()
	})
	if err != nil {
		return err
	}
	defer disown()
	d.Services = servicesOf(d.Home, d.store, d.log)
	defer d.Engine.Close()
	d.metrics = watchEngine(d.Engine)
	d.Engine.Feed.Observe(d.narrate)
	d.Watches = watch.New(ctx, d.store, d.Engine)
	d.api = server.New(d.Services, d)

	handlers := d.Engine.Handlers()
	handlers[watch.Task] = d.Watches.Poll
	handlers[heal.Task] = d.Healer.Work
	tasks, err := queue.Open(ctx, d.store, handlers, d.log)
	if err != nil {
		return err
	}
	d.Healer.UseQueue(tasks)
	if err := d.Engine.StartQueued(ctx, tasks); err != nil {
		return err
	}
	if err := d.Watches.Resume(ctx, tasks); err != nil {
		return err
	}
	if err := tasks.Start(ctx); err != nil {
		return err
	}
	defer func() {
		d.Engine.Interrupt()
		err = errors.Join(err, tasks.Stop())
	}()
	return d.serve(ctx)
}

func (d *daemon) serve(ctx context.Context) (err error) {
	if d.token, err = d.Home.Token(); err != nil {
		return err
	}
	os.Remove(d.socket) // we hold the lock, so it is a dead daemon's
	listener, err := net.Listen("unix", d.socket)
	if err != nil {
		return fmt.Errorf("%s%w", client.NoSocket, err)
	}
	var stopTasks context.CancelFunc
	d.background.ctx, stopTasks = context.WithCancel(context.WithoutCancel(ctx))
	if d.Service != nil {
		err = d.BecomeService(ctx, *d.Service)
	}
	if err == nil {
		admits := func(r *http.Request) bool { return server.HasToken(r, d.token, d.Token()) }
		d.serveOn(listener, server.Require(admits, d.admit(d.guardCallers(d.api))))
		d.background.start(d.retain)
		d.background.start(d.Turns.RunAhead)
		d.log.Info("daemon started", "pid", os.Getpid(), "version", build.Current().Version)
		if d.Ready != nil {
			d.Ready()
		}
		d.awaitEnd(ctx)
		d.log.Info("daemon stopping", "pid", os.Getpid())
	} else {
		listener.Close()
	}
	d.refuseRequests()
	d.Engine.Interrupt()
	d.Engine.Operations.Close(engine.ErrShutdown)
	stopTasks()
	d.background.tasks.Wait()
	d.endService()
	return err
}

func servicesOf(dir home.Dir, db *store.Store, log *slog.Logger) server.Services {
	e := engine.New(dir, db, log)
	events := inbox.New(e, db, log)
	return server.Services{
		Engine: e, Explainer: e.Explainer, Inbox: events, Healer: heal.New(e, db, log),
		Cycles: cycle.NewRunner(e, events), Turns: turn.New(e, db, log), Reports: runreport.New(e.Host, db),
		History: history.NewReader(dir, db, e), Sweeper: history.NewSweeper(dir, db, e), Catalog: catalog.New(e.Host),
	}
}
