package daemon

import (
	"crypto/tls"
	"net"
	"net/http"
	"strconv"

	"actiond/internal/core/fault"
	"actiond/internal/door/server"
	"actiond/internal/run/fleet"
	"actiond/internal/sys/environ"
)

func allowsPlainWorkers(env environ.Env) bool {
	allowed, _ := strconv.ParseBool(env["ACTIOND_WORKER_INSECURE"]) // anything else is no
	return allowed
}

// workerDoor admits workers that bear a token and whose traffic nobody else can read.
func (d *daemon) workerDoor(s *service) http.Handler {
	admits := func(r *http.Request) bool { return server.HasToken(r, s.token, fleet.Token(s.token)) }
	routes := d.Engine.Fleet.Handler(d.background.ctx)
	return server.Require(admits, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peer, _, _ := net.SplitHostPort(r.RemoteAddr); r.TLS == nil && !fleet.IsLoopback(peer) && !allowsPlainWorkers(s.env) {
			http.Error(w, "workers on other machines must use TLS; set ACTIOND_WORKER_LISTEN, ACTIOND_TLS_CERT and ACTIOND_TLS_KEY for the daemon", http.StatusForbidden)
			return
		}
		routes.ServeHTTP(w, r)
	}))
}

// listenForWorkers opens the port that serves workers alone, if one is asked for.
func listenForWorkers(env environ.Env) (net.Listener, error) {
	address, certificate := env["ACTIOND_WORKER_LISTEN"], env["ACTIOND_TLS_CERT"]
	if address == "" {
		return nil, nil
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fault.New(fault.Usage, "ACTIOND_WORKER_LISTEN takes ADDRESS:PORT, such as 0.0.0.0:3001, not %q", address)
	}
	if certificate == "" && !fleet.IsLoopback(host) && !allowsPlainWorkers(env) {
		return nil, fault.New(fault.Usage, "workers on other machines need TLS: set ACTIOND_TLS_CERT and ACTIOND_TLS_KEY, or ACTIOND_WORKER_INSECURE=1 on a network that you trust")
	}
	var pair tls.Certificate
	if certificate != "" {
		if pair, err = tls.LoadX509KeyPair(certificate, env["ACTIOND_TLS_KEY"]); err != nil {
			return nil, fault.New(fault.Usage, "ACTIOND_TLS_CERT and ACTIOND_TLS_KEY must be the absolute paths of PEM files: %v", err)
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v; correct ACTIOND_WORKER_LISTEN", err)
	}
	if certificate != "" {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13})
	}
	return listener, nil
}
