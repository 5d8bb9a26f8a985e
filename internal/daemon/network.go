package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/door/client"
	"actiond/internal/door/console"
	"actiond/internal/door/mcp"
	"actiond/internal/door/server"
	"actiond/internal/run/fleet"
	"actiond/internal/sys/environ"
)

// DefaultPort is the only one that `lgh up` asks.
const DefaultPort = "3000"

// idleTimeout closes connections that a browser keeps without using.
const idleTimeout = 2 * time.Minute

// site is all that the service's port serves.
func (d *daemon) site(s *service) http.Handler {
	admits := func(r *http.Request) bool { return server.HasToken(r, s.token) }
	mux := http.NewServeMux()
	d.api.Mount(mux, admits)
	// Agents bring no folder and no environment over HTTP, so the service's applies.
	agents := mcp.New(mcp.Options{Home: d.Home, Client: client.Existing(d.Home), Env: s.Env})
	mux.Handle("/mcp", server.Require(admits, agents))
	mux.Handle(fleet.Route, d.workerDoor(s))
	if s.WebDir != "" {
		mux.Handle("/", server.Folder(s.WebDir))
	} else {
		mux.Handle("/", console.New(d.Services, s.token, d.Home.ConsoleSessions()))
	}
	return siteOf(s.env).Guard(d.refuseWhileDraining(mux))
}

func siteOf(env environ.Env) server.Site {
	site := server.Site{Names: []string{bindOf(env)}}
	if address := net.ParseIP(bindOf(env)); address != nil && !address.IsLoopback() {
		name, _ := os.Hostname() // without it, addresses still work
		site.Names = append(site.Names, name)
	}
	for origin := range strings.SplitSeq(env["ACTIOND_CORS_ORIGIN"], ",") {
		site.Origins = append(site.Origins, strings.TrimSuffix(strings.TrimSpace(origin), "/"))
	}
	return site
}

func bindOf(env environ.Env) string {
	return strings.Trim(cmp.Or(strings.TrimSpace(env["ACTIOND_BIND"]), "127.0.0.1"), "[]")
}

// Listen opens the port of a service with this environment.
func Listen(ctx context.Context, env environ.Env) (net.Listener, error) {
	port := cmp.Or(strings.TrimSpace(env["ACTIOND_PORT"]), DefaultPort)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fault.New(fault.Usage, "ACTIOND_PORT must be a number up to 65535, or 0 for any free port, not %q", port)
	}
	if _, _, err := net.SplitHostPort(bindOf(env)); err == nil {
		return nil, fault.New(fault.Usage, "ACTIOND_BIND takes an address without a port, not %q; the port goes in ACTIOND_PORT", bindOf(env))
	}
	address := net.JoinHostPort(bindOf(env), port)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fault.New(fault.Conflict, "another program listens on %s; stop it (`lsof -i :%s` names it), or set ACTIOND_PORT to a free port", address, port)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "%v; correct ACTIOND_BIND or ACTIOND_PORT", err)
	}
	return listener, nil
}

func urlOf(listener net.Listener) string {
	reachable := *listener.Addr().(*net.TCPAddr)
	if reachable.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + reachable.String()
}

// serveOn answers on the listener until the daemon ends. A listener that fails ends it.
func (d *daemon) serveOn(listener net.Listener, handler http.Handler) {
	web := &http.Server{
		Handler: handler, ConnContext: withPeer, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelError),
	}
	d.background.start(func(context.Context) {
		_ = web.Serve(listener) // it ends when we close it
		d.quit()
	})
	d.background.start(func(ctx context.Context) {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.Background(), replyGrace)
		defer cancel()
		if web.Shutdown(grace) != nil {
			web.Close()
		}
	})
}
