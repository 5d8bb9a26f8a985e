package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"actiond/internal/core/fault"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

const reconnectDelay = 500 * time.Millisecond

// WorkerOptions says how to run a worker.
type WorkerOptions struct {
	Server   string // the daemon's URL
	Token    string
	CAFile   string // empty means the system's authorities
	Insecure bool   // allows http:// off loopback
	Name     string
	Labels   []string // beside the platform's
	Slots    int
	Home     home.Dir
	Env      environ.Env
	Log      *slog.Logger
	// Drain, once closed, ends the worker as soon as its jobs have.
	Drain <-chan struct{}
}

type worker struct {
	WorkerOptions
	hello     hello
	home      home.Dir
	env       environ.Env
	transport *http.Transport
	library   *git.Library
	planner   *plan.Planner
	executor  *executor.Executor
	links     atomic.Int64
}

func (w *worker) isConnected() bool { return w.links.Load() > 0 }

// RunWorker takes work from the daemon, through its restarts, until drained.
// When ctx ends, the jobs in hand are dropped and the daemon runs them elsewhere.
func RunWorker(ctx context.Context, options WorkerOptions) error {
	w := &worker{WorkerOptions: options, planner: plan.NewPlanner()}
	platform := []string{runtime.GOOS, runtime.GOARCH}
	w.hello = hello{Instance: uuid.NewString(), Name: w.Name, Platform: platform, Labels: slices.Concat(platform, w.Labels)}
	w.env = w.Env.Detached().Without(w.Env.Select("ACTIOND_*")) // no pass_env may reach our token
	var err error
	if w.transport, err = options.transport(); err != nil {
		return err
	}
	lock, err := w.takeHome()
	if err != nil {
		return err
	}
	defer lock.Close()
	w.library, w.executor = git.NewLibrary(w.home.Repos()), executor.New(w.home, w.Slots, w.Log)
	defer w.executor.Close()
	var retaining sync.WaitGroup
	defer retaining.Wait()
	slots, ctx := errgroup.WithContext(ctx) // ends when the slots have
	retaining.Go(func() { w.retain(ctx) })
	for number := range w.Slots {
		log := w.Log
		if number > 0 {
			log = slog.New(slog.DiscardHandler) // all slots have the same news of the daemon
		}
		slots.Go(func() error { return w.keepConnected(ctx, log) })
	}
	return slots.Wait()
}

// takeHome gives each worker of a machine a folder of its own, the same after a restart.
func (w *worker) takeHome() (*os.File, error) {
	if err := w.Home.Create(); err != nil {
		return nil, err
	}
	for number := 1; ; number++ {
		w.home = home.Dir(w.Home.Path("workers", strconv.Itoa(number)))
		if err := os.MkdirAll(string(w.home), 0o700); err != nil {
			return nil, err
		}
		if lock, err := disk.TryLock(w.home.Path("worker.lock")); !errors.Is(err, disk.ErrLocked) {
			return lock, errors.Join(err, disk.RemoveAll(w.home.Path("jobs")))
		}
	}
}

// IsLoopback reports whether a host name or address is this machine's own.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (o WorkerOptions) transport() (*http.Transport, error) {
	address, err := url.Parse(o.Server)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, fault.New(fault.Usage, "--server takes the daemon's URL, such as https://ci.example.com:3001, not %q", o.Server)
	}
	if address.Scheme == "http" && !IsLoopback(address.Hostname()) && !o.Insecure {
		return nil, fault.New(fault.Usage, "over http:// the token, the source and secrets would cross the network in the clear; use https://, or pass --insecure")
	}
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: workerPatience}).DialContext, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: workerPatience, MaxIdleConnsPerHost: 16, IdleConnTimeout: 5 * time.Second,
	}
	if o.CAFile != "" {
		certificates, err := os.ReadFile(o.CAFile)
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); err != nil || !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fault.New(fault.Usage, "--ca: cannot read a PEM certificate from %s", o.CAFile)
		}
	}
	return transport, nil
}

func (w *worker) keepConnected(ctx context.Context, log *slog.Logger) error {
	for lastComplaint := ""; ; {
		l, err := w.connect(ctx)
		if fault.KindOf(err) == fault.Usage {
			return err
		}
		if err == nil {
			log.Info("connected", "server", w.Server, "slots", w.Slots, "labels", strings.Join(w.hello.Labels, ","))
			err, lastComplaint = w.serve(ctx, l), ""
			l.close()
			w.transport.CloseIdleConnections() // they may lead to a daemon that is gone
		}
		select {
		case <-ctx.Done():
			return nil
		case <-w.Drain:
			return nil
		case <-time.After(reconnectDelay):
		}
		if err != nil && err.Error() != lastComplaint {
			lastComplaint = err.Error()
			log.Warn("no daemon; trying again", "error", err)
		}
	}
}

// connect returns a usage error where trying again cannot help.
func (w *worker) connect(ctx context.Context) (*link, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(w.Server, "/")+connectPath, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {upgradeProtocol}, "Authorization": {"Bearer " + w.Token}, versionHeader: {build.Current().Version}}
	impatient := w.transport.Clone()
	impatient.ResponseHeaderTimeout, impatient.DisableKeepAlives = workerPatience, true
	reply, err := impatient.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fault.New(fault.Usage, "%v; name the daemon's certificate authority with --ca", err)
	}
	if err != nil {
		return nil, err
	}
	if conn, upgraded := reply.Body.(io.ReadWriteCloser); upgraded && reply.StatusCode == http.StatusSwitchingProtocols {
		l := newLink(conn, workerPatience)
		l.send(message{Kind: kindHello, Hello: &w.hello})
		return l, nil
	}
	defer reply.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(reply.Body, 300)) // the status says enough
	if err = fmt.Errorf("%s answered %s: %s", w.Server, reply.Status, strings.TrimSpace(string(reason))); reply.StatusCode < http.StatusInternalServerError {
		err = fault.New(fault.Usage, "%v", err)
	}
	return nil, err
}

// serve carries out one order after another, until the link ends or we drain.
func (w *worker) serve(ctx context.Context, l *link) error {
	defer context.AfterFunc(ctx, func() { _ = l.fail("the worker is stopping") })()
	w.links.Add(1)
	context.AfterFunc(l.ctx, func() { w.links.Add(-1) })
	for {
		select {
		case <-w.Drain:
			return nil
		default:
		}
		select {
		case <-w.Drain:
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case received := <-l.inbox:
			if received.Order != nil { // anything else is a cancellation that came too late
				orderClient{w, l, received.Order}.carryOut()
			}
		}
	}
}
