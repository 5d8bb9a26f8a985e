package daemon

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/server"
	"actiond/internal/forge/lgh"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

// Inline is the engine and its API inside one command, with no socket.
type Inline struct {
	store   *store.Store
	engine  *engine.Engine
	web     *http.Server
	pipes   *pipeListener
	serving sync.WaitGroup
}

// OpenInline starts an engine on the home. Close it before the command exits.
func OpenInline(ctx context.Context, dir home.Dir) (*Inline, error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, databaseOf(dir))
	if err != nil {
		return nil, err
	}
	services := servicesOf(dir, db, slog.New(slog.DiscardHandler))
	inline := &Inline{store: db, engine: services.Engine}
	if err := inline.engine.StartInline(); err != nil {
		db.Close()
		return nil, err
	}
	inline.web = &http.Server{Handler: server.New(services, noDaemon{}), ReadHeaderTimeout: headerTimeout}
	inline.pipes = &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	inline.serving.Go(func() { _ = inline.web.Serve(inline.pipes) }) // it ends when we close it
	return inline, nil
}

// Dial connects to the API.
func (i *Inline) Dial(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case i.pipes.conns <- far:
		return near, nil
	case <-i.pipes.closed:
		return nil, net.ErrClosed
	}
}

// Wait returns once no run is left.
func (i *Inline) Wait() { i.engine.AwaitAll(context.Background()) }

// Close cancels what still runs, since no process would be left to finish it.
func (i *Inline) Close() error {
	i.engine.Operations.Close(engine.ErrShutdown)
	i.engine.CancelAll(context.Background(), engine.ErrShutdown)
	i.web.Close()
	i.serving.Wait()
	i.engine.Close()
	return i.store.Close()
}

type noDaemon struct{}

func (noDaemon) Status() api.DaemonStatus { return api.DaemonStatus{} }

func (n noDaemon) BecomeService(ctx context.Context, _ api.Service) error { return n.Stop(ctx, false) }

func (n noDaemon) Restart(ctx context.Context, force bool) error { return n.Stop(ctx, force) }

func (noDaemon) Token() string { return "" }

func (noDaemon) LGH() *lgh.Client { return lgh.NewClient(environ.Parse(os.Environ())) }

func (noDaemon) WriteMetrics(io.Writer) {}

func (noDaemon) Stop(context.Context, bool) error {
	return fault.New(fault.Usage, "this command is about the daemon; leave out --no-daemon")
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
